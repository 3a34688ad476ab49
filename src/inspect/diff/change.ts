import { printValue } from "../../values/json/print.js";
import { showValue } from "../../values/json/show.js";
import { keyText } from "../../values/key-path.js";
import type { Value } from "../../values/value.js";
import { maskDiagnostic, maskValue, pillarType } from "../mask/mask.js";
import type { PrintableResult } from "../../compile/print.js";
import type { Diagnostic } from "../../compile/result.js";
import { type Difference, differencesBetween } from "./differences.js";

/** In the order that a report shows them. */
export const STATUSES = ["newly-failed", "fails-differently", "not-compared", "changed", "fixed"] as const;

export type Status = (typeof STATUSES)[number];

/** What happens to a minion. It does not name the minion, so equal changes compare equal. */
export interface Change {
  readonly status: Status;
  /** Empty unless the status is `changed`. */
  readonly differences: readonly Difference[];
  /** The new errors, the ones that went away, or what kept the minion from being compared. */
  readonly errors: readonly Diagnostic[];
  /** Only the new ones. */
  readonly warnings: readonly Diagnostic[];
}

/** Undefined when the pillar is the same, or the minion fails for the same reasons. */
export function changeBetween(before: PrintableResult, after: PrintableResult): Change | undefined {
  const rest = { differences: [], errors: [], warnings: newAmong(after.warnings, before.warnings) };
  if (!after.ok) {
    if (before.ok) return { ...rest, status: "newly-failed", errors: after.errors };
    const errors = newAmong(after.errors, before.errors);
    return errors.length > 0 ? { ...rest, status: "fails-differently", errors } : undefined;
  }
  if (!before.ok) return { ...rest, status: "fixed", errors: before.errors };
  const differences = differencesBetween(before.pillar, after.pillar);
  return differences.length > 0 ? { ...rest, status: "changed", differences } : undefined;
}

/** A fault that only moved to another line is not new. */
export function newAmong(now: readonly Diagnostic[], earlier: readonly Diagnostic[]): Diagnostic[] {
  return now.filter(
    ({ code, message, file }) =>
      !earlier.some((old) => old.code === code && old.message === message && old.file === file),
  );
}

/** The members of a change's JSON object, without the braces. Values print as in `compile`. */
export function printChange(change: Change, reveal: boolean, { forPage = false } = {}): string {
  const diagnostics = (list: readonly Diagnostic[]) =>
    JSON.stringify(reveal ? list : list.map(maskDiagnostic));
  const changes = change.differences.map((difference) => printDifference(difference, reveal, forPage));
  let text = `"status": "${change.status}", "changes": [${changes.join(", ")}]`;
  if (change.errors.length > 0) text += `, "errors": ${diagnostics(change.errors)}`;
  if (change.warnings.length > 0) text += `, "warnings": ${diagnostics(change.warnings)}`;
  return text;
}

function printDifference(
  { kind, path, before, after }: Difference,
  reveal: boolean,
  forPage: boolean,
): string {
  const side = (name: string, value: Value | undefined): string => {
    if (value === undefined) return "";
    const shown = reveal || kind === "reordered" ? value : maskValue(value);
    const type = kind === "reordered" ? "" : `, "${name}Type": "${pillarType(value)}"`;
    return `, "${name}": ${printValue(shown)}${type}${forPage ? `, "${name}Text": ${JSON.stringify(showValue(shown))}` : ""}`;
  };
  const place = `"key": ${printValue(keyText(path))}, "path": ${printValue([...path])}`;
  return `{"kind": "${kind}", ${place}${side("before", before)}${side("after", after)}}`;
}
