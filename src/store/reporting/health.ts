import { keys } from "../keys.js";
import { compareAndSet, fieldIs } from "../script.js";
import { isRegistered } from "../state.js";
import type { Store } from "../store.js";
import type { EnvironmentView } from "../view.js";

export interface Turn {
  readonly action: "broke" | "recovered";
  /** Has the next look find this turn again. */
  readonly undo: () => Promise<unknown>;
}

/**
 * Compares an environment's problems with those that the audience last heard of. A new problem counts even beside
 * old ones, so that one minion that always fails cannot hide an outage. Of several processes, one gets the turn.
 */
export async function takeTurn(
  store: Store,
  env: string,
  audience: "events" | "webhook",
  problems: readonly string[],
): Promise<Turn | undefined> {
  const field = `told_${audience}`;
  const swap = swapper(store, env, field);
  const told = (await store.redis.hget(keys.of(env, "state"), field)) ?? "";
  const now = problems.join(" ");
  if (now === told || !(await swap(told, now))) return undefined;
  const undo = () => swap(now, told);
  if (problems.length === 0) return { action: "recovered", undo };
  const known = new Set(told.split(" "));
  return problems.every((problem) => known.has(problem)) ? undefined : { action: "broke", undo };
}

/** Likewise, if a rollout has moved or ended since. `run` is the rollout's. */
export async function takeRolloutTurn(
  store: Store,
  { env, state, rollout }: EnvironmentView,
  audience: "events" | "webhook",
): Promise<(Pick<Turn, "undo"> & { readonly run: number }) | undefined> {
  const field = `told_rollout_${audience}`;
  const swap = swapper(store, env, field);
  const [told, now] = [state[field] ?? "", rollout ? `${rollout.run} ${rollout.stage}` : ""];
  if (now === told || !(await swap(told, now))) return undefined;
  return { run: rollout?.run ?? Number.parseInt(told), undo: () => swap(now, told) };
}

function swapper(
  store: Store,
  env: string,
  field: string,
): (seen: string, value: string) => Promise<boolean> {
  const state = keys.of(env, "state");
  return (seen, value) =>
    compareAndSet(store, [isRegistered(env), fieldIs(state, field, seen)], [["HSET", state, field, value]]);
}
