import type { Audit, Finding } from "../../checks/audit.js";
import type { Diagnostic } from "../../compile/result.js";
import { maskQuote } from "../../inspect/mask/mask.js";
import type { Annotations } from "../terminal/annotations.js";
import { type Paint, PLAIN } from "../terminal/colour.js";
import { counted, describeMinions, formatDiagnostic, harmless } from "../terminal/report.js";

/** A message of a check holds no value, and that of a failed compile is masked already. */
function shown({ check, diagnostic }: Finding): Diagnostic {
  const { code, source } = diagnostic;
  const isOfChecks = code === "check-failed" || code === "doubtful";
  return {
    ...diagnostic,
    ...(isOfChecks && source !== undefined && { source: maskQuote(diagnostic) }),
    // Its name is what turns it off.
    ...(code === "doubtful" && { code: check as Diagnostic["code"] }),
  };
}

export function formatFinding(finding: Finding, paint: Paint = PLAIN): string {
  return formatDiagnostic(shown(finding), finding.minions, finding.level, paint);
}

export function findingAsJson({ check, level, diagnostic, minions }: Finding): object {
  const { code, message, file, line, check: written } = diagnostic;
  return {
    check,
    level,
    message,
    file,
    line,
    minions,
    code,
    checkFile: written?.file,
    checkLine: written?.line,
  };
}

export function printFinding(finding: Finding): string {
  return JSON.stringify(findingAsJson(finding));
}

export function annotate(annotations: Annotations, findings: readonly Finding[]): void {
  for (const finding of findings) {
    const diagnostic = {
      ...shown(finding),
      ...(finding.diagnostic.source && { source: finding.diagnostic.source }),
    };
    annotations.add(finding.minions, finding.level, diagnostic);
  }
}

export function summaryOf(findings: readonly Finding[], checks: number, minions: number): string {
  const errors = findings.filter(({ level }) => level === "error").length;
  const found = `${counted(errors, "error")}, ${counted(findings.length - errors, "warning")}`;
  return `${counted(checks, "check")} on ${counted(minions, "minion")}: ${found}.`;
}

export function uncheckedNotes({ open, notCompiled }: Pick<Audit, "open" | "notCompiled">): string[] {
  const notes = [...open].map(
    ([name, minions]) =>
      `Not fully checked: "${name}" for ${counted(minions, "minion")}, where it meets a stand-in or an undecrypted secret.`,
  );
  if (notCompiled.length > 0)
    notes.push(`Not checked, for lack of --answers or --decrypt: ${describeMinions(notCompiled)}.`);
  return notes.map(harmless);
}
