import { LimitError, type Limits } from "../values/meter.js";
import type { Diagnostic } from "./result.js";

/** The limits that count a whole minion, where the others measure one value. */
const ALLOWANCES: readonly (keyof Limits)[] = ["steps", "seconds", "memory_bytes"];

export function isOutOfAllowance(error: unknown): error is LimitError {
  return error instanceof LimitError && ALLOWANCES.includes(error.limit);
}

/** The minion has used up its steps, time or memory, so no more of its files are tried. */
export class Exhausted extends Error {
  constructor(
    public diagnostic: Diagnostic,
    readonly limit: keyof Limits,
  ) {
    super(diagnostic.message);
  }
}
