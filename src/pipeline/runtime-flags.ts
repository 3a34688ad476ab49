import { setFlagsFromString } from "node:v8";

/**
 * Call once in a process that compiles. The first minions' data is kept in the memo, from which V8 would
 * conclude that all such data lives long, and would put every later minion's garbage in the old generation.
 */
export function tuneForCompiling(): void {
  setFlagsFromString("--no-allocation-site-pretenuring");
}
