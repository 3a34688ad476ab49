import { createContext, Script } from "node:vm";
import { unsupported } from "../errors.js";
import { meter } from "../meter.js";

/** A match that cannot take more operations than this runs unguarded. The guard itself costs about 0.1 ms. */
const CHEAP_OPERATIONS = 1e8;
/** One with at most these is over before a look at the clock would matter. */
const TRIVIAL_OPERATIONS = 1e5;
const OPERATIONS_PER_STEP = 1e6;
const OPERATIONS_PER_MILLISECOND = 1e6;

let runner: { readonly script: Script; readonly context: { work?: (() => unknown) | undefined } } | undefined;

/**
 * Runs `work`, which matches a regular expression in at most `worstCase` operations. Nothing but `vm`'s
 * time-out can stop a match that backtracks without end. That skips `finally` blocks, so `work` has none.
 */
export function guardMatch<T>(worstCase: number, work: () => T): T {
  try {
    if (!(worstCase <= TRIVIAL_OPERATIONS) && !isCheap(worstCase)) return withTimeOut(work);
    meter.step(1 + Math.floor(worstCase / OPERATIONS_PER_STEP));
    return work();
  } catch (error) {
    // V8 compiles a pattern on first use, and has a fixed amount of room for that and for backtracking.
    if (error instanceof RangeError || error instanceof SyntaxError)
      throw unsupported("a pattern match this large");
    throw error;
  }
}

function isCheap(worstCase: number): boolean {
  return worstCase <= Math.min(CHEAP_OPERATIONS, meter.millisecondsLeft * OPERATIONS_PER_MILLISECOND);
}

function withTimeOut<T>(work: () => T): T {
  meter.step(CHEAP_OPERATIONS / OPERATIONS_PER_STEP);
  meter.checkClock();
  const timeout = Math.max(
    1,
    Math.ceil(Math.min(meter.millisecondsLeft, meter.limits.seconds * 1000, 2 ** 31)),
  );
  runner ??= { script: new Script("work()"), context: createContext({}) };
  runner.context.work = work;
  try {
    return runner.script.runInContext(runner.context, { timeout }) as T;
  } catch (error) {
    if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw meter.outOfTime("the time taken to match a pattern");
  } finally {
    runner.context.work = undefined;
  }
}
