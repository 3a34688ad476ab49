import type { Redis } from "ioredis";
import { keys } from "../keys.js";
import { runScript } from "../script.js";

export interface Turn {
  readonly action: "broke" | "recovered";
  /** Has the next look find this turn again. */
  readonly undo: () => Promise<unknown>;
}

/**
 * Compares a scope's problems with those that the audience last heard of. A new problem counts even beside
 * old ones, so that one minion that always fails cannot hide an outage. Of several processes, one gets the turn.
 */
export async function takeTurn(
  redis: Redis,
  scope: string,
  audience: "events" | "webhook",
  problems: readonly string[],
): Promise<Turn | undefined> {
  const field = `told_${audience}`;
  const swap = async (seen: string, value: string) =>
    (await runScript(redis, "swap-state", [scope, field, seen, value])) === 1;
  const told = (await redis.hget(keys.of(scope, "state"), field)) ?? "";
  const now = problems.join(" ");
  if (now === told || !(await swap(told, now))) return undefined;
  const undo = () => swap(now, told);
  if (problems.length === 0) return { action: "recovered", undo };
  const known = new Set(told.split(" "));
  return problems.every((problem) => known.has(problem)) ? undefined : { action: "broke", undo };
}
