// GitHub Actions shows a line of the form `::error file=…,line=…::message` beside that line of a pull request.

import type { Snapshot, TreeRequest } from "../../compile/files/worktree.js";
import type { PrintableResult } from "../../compile/print.js";
import type { Diagnostic } from "../../compile/result.js";
import { pathInRepository } from "../tree-files.js";
import { describeMinions, harmless, placeOf } from "./report.js";

type Severity = "error" | "warning";
type Finding = readonly [minions: readonly string[], severity: Severity, diagnostic: Diagnostic];

/** For `Annotations.addPrinted`, which may be in another process. */
export function printFindings(result: PrintableResult): string {
  const findings = [
    ...(result.ok ? [] : result.errors).map((error): Finding => [[result.minion], "error", error]),
    ...result.warnings.map((warning): Finding => [[result.minion], "warning", warning]),
  ];
  return findings.map((finding) => `${JSON.stringify(finding)}\n`).join("");
}

/** One annotation for each cause, however many minions it hits. None quotes source, since CI logs are widely read. */
export class Annotations {
  private readonly causes = new Map<
    string,
    { severity: Severity; diagnostic: Diagnostic; minions: Set<string> }
  >();

  add(minions: readonly string[], severity: Severity, diagnostic: Diagnostic): void {
    const { code, message, file, line, column, commit, source } = diagnostic;
    const key = JSON.stringify([severity, code, message, file, line, column, commit, source]);
    const cause = this.causes.get(key) ?? { severity, diagnostic, minions: new Set<string>() };
    for (const minion of minions) cause.minions.add(minion);
    this.causes.set(key, cause);
  }

  addPrinted(output: Uint8Array): void {
    for (const line of Buffer.from(output).toString().split("\n"))
      if (line) this.add(...(JSON.parse(line) as Finding));
  }

  /** GitHub shows only the first few, so those that hit the most minions go first. */
  print(requests: readonly TreeRequest[], snapshot: Snapshot): string {
    const causes = [...this.causes.values()].sort(
      (a, b) =>
        Number(a.severity > b.severity) - Number(a.severity < b.severity) || b.minions.size - a.minions.size,
    );
    const lines = causes.map(({ severity, diagnostic, minions }) => {
      const { code, message, line, column, didYouMean, check, includedFrom = [] } = diagnostic;
      const file = pathInRepository(diagnostic, requests, snapshot);
      return annotation(severity, { file, line: line ?? undefined, col: column, title: code }, [
        minions.size > 0 ? `${message} (${describeMinions([...minions])})` : message,
        ...(didYouMean === undefined ? [] : [`did you mean "${didYouMean}"?`]),
        ...includedFrom.map((span) => `included from ${placeOf(span)}`),
        ...(check ? [`the check is at ${placeOf(check)}`] : []),
      ]);
    });
    return lines.join("");
  }
}

export function annotation(
  severity: Severity | "notice",
  properties: Readonly<Record<string, string | number | undefined>>,
  lines: readonly string[],
): string {
  const escaped = (text: string, special: RegExp) => harmless(text).replace(special, encodeURIComponent);
  const pairs = Object.entries(properties).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${escaped(String(value), /[%:,]/g)}`,
  );
  return `::${severity} ${pairs.join(",")}::${lines.map((line) => escaped(line, /%/g)).join("%0A")}\n`;
}
