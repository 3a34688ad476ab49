import { RenderError } from "../../values/errors.js";
import { meter } from "../../values/meter.js";
import type { Source } from "../source.js";

// Kept for the process, since a Salt function may start a render inside a render.
let depth = 0;

/** Runs a macro, a block, a recursive loop or another template, one level further down. */
export function descend<T>(work: () => T): T {
  meter.checkDepth(depth + 1);
  meter.step();
  depth++;
  try {
    return work();
  } finally {
    depth--;
  }
}

/** Deep expressions inside deep macros can fill the stack while each is within the limit. */
export function guardStack<T>(source: Source, work: () => T): T {
  try {
    return work();
  } catch (caught) {
    const overflowed = caught instanceof RangeError && caught.message.includes("call stack");
    const error = overflowed ? new RenderError("limit-exceeded", "the template nests too deeply") : caught;
    if (error instanceof RenderError) error.span ??= source.span(0, 0);
    throw error;
  }
}
