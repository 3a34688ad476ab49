// Lists of an environment's minions.
import { keys } from "./keys.js";
import { scanFields, scanSet, scanSortedSet } from "./scan.js";
import { type Switch, switchIn } from "./state.js";
import type { Store } from "./store.js";
import type { EnvironmentView } from "./view.js";

/** The routed release, for as long as the index and the lists that follow from it have yet to catch up. */
export async function readFolding(store: Store, env: string): Promise<Switch | undefined> {
  const current = switchIn(await store.redis.hgetall(keys.of(env, "state")));
  return current?.isRouted ? current : undefined;
}

/** Those that have a record. */
export async function listPublished(store: Store, env: string): Promise<string[]> {
  if (!(await store.redis.hexists(keys.environment(env), "run"))) return [];
  const folding = await readFolding(store, env);
  // In this order, since folding moves a minion from the first to the second.
  const unfolded = folding ? await scanFields(store, keys.staged(folding.id, "entries")) : [];
  return [...new Set([...unfolded, ...(await scanFields(store, keys.of(env, "index")))])];
}

/** Those that a release for everyone compiles. */
export async function listEveryone(store: Store, { env, kind }: EnvironmentView): Promise<string[]> {
  if (kind === "ahead") return scanFields(store, keys.inventory);
  // It may once have been compiled ahead.
  return [
    ...(await scanSet(store, keys.of(env, "members"))),
    ...(await scanFields(store, keys.of(env, "index"))),
  ];
}

/** Those whose record is a failure, whether or not they ask here. */
export async function listFailing(store: Store, env: string): Promise<string[]> {
  return [
    ...(await scanFields(store, keys.of(env, "failed"))),
    ...(await scanSet(store, keys.of(env, "excused"))),
  ];
}

export function listVolatile(store: Store, env: string): Promise<string[]> {
  return scanSet(store, keys.of(env, "volatile"));
}

/** Those that wait for a run, and the tick up to which that is complete. */
export async function readPending(
  store: Store,
  env: string,
): Promise<{ minions: Set<string>; asOf: number }> {
  const [clock, folding] = await Promise.all([store.redis.hget(keys.meta, "clock"), readFolding(store, env)]);
  const ticks = [...(await scanSortedSet(store, keys.of(env, "pending")))];
  const waiting = ticks.filter(([, tick]) => Number(tick) > (folding?.asOf ?? 0));
  return { minions: new Set(waiting.map(([minion]) => minion)), asOf: Number(clock) };
}

export async function isPending(store: Store, env: string, minion: string): Promise<boolean> {
  const tick = await store.redis.zscore(keys.of(env, "pending"), minion);
  if (tick === null) return false;
  const folding = await readFolding(store, env);
  if (folding) return Number(tick) > folding.asOf;
  return (await store.redis.zscore(keys.of(env, "pending"), minion)) !== null;
}
