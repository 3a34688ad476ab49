// The part of a diff that is about checks.
import { Audit, type Finding } from "../../checks/audit.js";
import { findWeakened, newFindings, type Weakening } from "../../checks/compare.js";
import { loadChecks } from "../../checks/load.js";
import { type EnvironmentRequest, Selection } from "../../compile/selection.js";
import type { Config } from "../../config/load.js";
import type { SideName } from "../../inspect/diff/comparison.js";
import type { Traced } from "../../inspect/explain/trace.js";
import type { Loss } from "../../release/losses.js";
import { findingAsJson, formatFinding } from "../check/report.js";
import type { Paint } from "../terminal/colour.js";
import { harmless, placeOf } from "../terminal/report.js";
import type { Sides } from "./sides.js";

export interface CheckChanges {
  readonly added: readonly Finding[];
  readonly mended: readonly Finding[];
  readonly weakened: readonly Weakening[];
}

export class CheckComparison {
  /** Minions for which the new side says nothing of some check, which therefore may not be mended. */
  private readonly unknown = new Set<string>();

  private constructor(readonly audits: Readonly<Record<SideName, Audit>>) {}

  static async open(
    config: Config,
    sides: Sides,
    flags: EnvironmentRequest & { readonly decrypt?: boolean },
  ): Promise<CheckComparison> {
    const selection = new Selection(config, flags);
    const terms = { config, selection, isBlind: !flags.decrypt, ignored: config.settings.ignore_warnings };
    const auditOf = async (side: SideName) =>
      new Audit(await loadChecks(selection, sides[side]), { ...terms, snapshot: sides[side] });
    return new CheckComparison({ from: await auditOf("from"), to: await auditOf("to") });
  }

  /** Gives the time that a check has lost to a limit. */
  observe(side: SideName, traced: Traced): Loss | undefined {
    const { open, lostSeconds } = this.audits[side].observe(traced).assessment;
    if (side === "to" && (!traced.result.ok || open.length > 0)) this.unknown.add(traced.minion.id);
    return lostSeconds > 0 ? { seconds: lostSeconds, places: [] } : undefined;
  }

  finish(retrace: (side: SideName, minion: string) => Traced, isWholeFleet: boolean): CheckChanges {
    const { from, to } = this.audits;
    const findingsOf = (side: SideName) =>
      this.audits[side].finish((minion) => retrace(side, minion), { isWholeFleet });
    const [before, after] = [findingsOf("from"), findingsOf("to")];
    const weakened = findWeakened(from.checks.checks, to.checks.checks);
    const mended = newFindings(before, after).flatMap((finding) => {
      const { check, diagnostic } = finding;
      if (diagnostic.code === "doubtful" || weakened.some((some) => some.check.fields.name === check))
        return [];
      const minions = finding.minions.filter((minion) => !this.unknown.has(minion));
      return minions.length > 0 || finding.minions.length === 0 ? { ...finding, minions } : [];
    });
    return { added: newFindings(after, before), mended, weakened };
  }
}

export function describeWeakening({ check: { fields, place }, how }: Weakening): string {
  return harmless(`${placeOf(place)}: "${fields.name}": ${how}`);
}

/** Those that have any lines. */
export function checkSections(
  { added, mended, weakened }: CheckChanges,
  paint?: Paint,
): { title: string; lines: string[] }[] {
  const linesOf = (findings: readonly Finding[]) =>
    findings.flatMap((finding) => formatFinding(finding, paint).split("\n"));
  return [
    { title: "New violations", lines: linesOf(added.filter(({ level }) => level === "error")) },
    { title: "Weakened checks", lines: weakened.map(describeWeakening) },
    { title: "New warnings", lines: linesOf(added.filter(({ level }) => level !== "error")) },
    { title: "Mended violations", lines: linesOf(mended) },
  ].filter(({ lines }) => lines.length > 0);
}

export function checksAsJson({ added, mended, weakened }: CheckChanges): object {
  return {
    new: added.map(findingAsJson),
    mended: mended.map(findingAsJson),
    weakened: weakened.map(({ check: { fields, place }, how }) => ({
      check: fields.name,
      file: place.file,
      line: place.line,
      how,
    })),
  };
}
