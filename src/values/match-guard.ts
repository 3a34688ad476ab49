import { createContext, Script } from "node:vm";
import { unsupported } from "./errors.js";
import { LimitError, meter } from "./meter.js";

/** A match that cannot take more operations than this runs unguarded. The guard itself costs about 0.1 ms. */
const CHEAP_OPERATIONS = 1e8;
const OPERATIONS_PER_STEP = 1e6;

let runner: { readonly script: Script; readonly context: { work?: (() => unknown) | undefined } } | undefined;

/**
 * Runs `work`, which matches a regular expression in at most `worstCase` operations. Nothing but `vm`'s
 * time-out can stop a match that backtracks without end. That skips `finally` blocks, so `work` has none.
 */
export function guardMatch<T>(worstCase: number, work: () => T): T {
  try {
    if (!(worstCase <= CHEAP_OPERATIONS)) return withTimeOut(work);
    meter.step(1 + Math.floor(worstCase / OPERATIONS_PER_STEP));
    return work();
  } catch (error) {
    // V8 compiles a pattern on first use, and has a fixed amount of room for that and for backtracking.
    if (error instanceof RangeError || error instanceof SyntaxError)
      throw unsupported("a pattern match this large");
    throw error;
  }
}

function withTimeOut<T>(work: () => T): T {
  meter.step(CHEAP_OPERATIONS / OPERATIONS_PER_STEP);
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
    throw new LimitError("seconds", "the time taken to match a pattern");
  } finally {
    runner.context.work = undefined;
  }
}
