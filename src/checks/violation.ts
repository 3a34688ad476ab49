import type { Diagnostic } from "../compile/result.js";
import type { Check, Notice } from "./check.js";

export interface Violation extends Notice {
  readonly id: string;
}

/** As much of a check as a report needs. It is plain data. */
export interface CheckOutline extends Pick<Check, "id" | "place"> {
  readonly fields: Pick<Check["fields"], "name" | "level" | "unique">;
}

export type Place = Pick<Diagnostic, "file" | "line" | "source" | "commit">;

export function outlineOf({ id, place, fields: { name, level, unique } }: Check): CheckOutline {
  return { id, place, fields: { name, level, unique } };
}

export function violationOf(
  { id, fields: { name, level }, place }: CheckOutline,
  problem: string,
  where: Place = place,
): Violation {
  const message = `the check "${name}" fails: ${problem}`;
  const check = { name, file: place.file, line: place.line };
  return { id, check: name, level, diagnostic: { code: "check-failed", message, ...where, check } };
}

export function sameValueAt(key: string | undefined): string {
  return `these minions have the same ${key}`;
}
