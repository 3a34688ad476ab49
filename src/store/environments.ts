// Which environments there are: those that the config in force names, and those that minions have asked for.
import { randomUUID } from "node:crypto";
import { DEFAULT_ENVIRONMENT, ENVIRONMENT_PARTS, FORMAT, keys } from "./keys.js";
import { planNames } from "./names.js";
import { chunks, type Hash, readAtOneMoment } from "./redis/commands.js";
import { scanFields } from "./scan.js";
import { type Command, compareAndSet, fieldIs, type Guard, runScript, setFields } from "./script.js";
import { countFetchers } from "./signals.js";
import { configIs, endRuns, noteRelease } from "./state.js";
import type { Store } from "./store.js";
import { viewEnvironment } from "./view.js";

export type Adoption = "unchanged" | "adopted" | "waiting";

const FIRST_CHECK_IN_MS = 60_000;
/** The expiry of an environment that the config has dropped. */
const DROPPED = "0";
const FORGOTTEN_AT_ONCE = 150;

/**
 * Only the config in force may publish. Another takes its place once the fetchers of the first have all
 * stopped, and only if `mayReplace`.
 */
export async function adoptConfig(
  store: Store,
  {
    configDigest,
    ahead,
    mayReplace,
  }: { configDigest: string; ahead: readonly string[]; mayReplace: boolean },
): Promise<Adoption> {
  for (;;) {
    const [now, [previous = null, watchedUntil, format], environments] = await readAtOneMoment<
      [(string | null)[], Hash]
    >(store.redis, (reads) =>
      reads.hmget(keys.meta, "identity", "watched-until", "format").hgetall(keys.environments),
    );
    if (previous === configDigest && Number(format) === FORMAT) return "unchanged";
    const isAnother = previous !== null && previous !== configDigest;
    // A fetcher that is frozen, or whose machine has gone, still counts as a listener for a long time.
    const isWatched = isAnother && now <= Number(watchedUntil) && (await countFetchers(store, previous)) > 0;
    if (isAnother && (!mayReplace || isWatched)) return "waiting";

    const dropped = Object.keys(environments).filter((env) => environments[env] === "ahead");
    const writes: Command[] = [
      ...setFields(keys.meta, {
        format: FORMAT,
        identity: configDigest,
        "watched-until": now + FIRST_CHECK_IN_MS,
        "check-within": null,
      }),
      ["HSETNX", keys.meta, "epoch", randomUUID()],
      ["UNLINK", keys.heads],
      ...Object.keys(environments).flatMap(endRuns),
      ...dropped.map((env) => ["HSET", keys.environments, env, DROPPED]),
      ...ahead.flatMap((env) => [
        ["HSET", keys.environments, env, "ahead"],
        ["HDEL", keys.environment(env), "renew_at"],
        ["UNLINK", keys.of(env, "members")],
      ]),
    ];
    if (!(await compareAndSet(store, [configIs(previous), countIs(environments)], writes))) continue;
    if (isAnother) await deleteQueues(store, previous);
    return "adopted";
  }
}

async function deleteQueues({ redis }: Store, configDigest: string): Promise<void> {
  for await (const found of redis.scanStream({ match: `${keys.queues(configDigest)}:*`, count: 2000 })) {
    if ((found as string[]).length > 0) await redis.unlink(found as string[]);
  }
}

function countIs(environments: Hash): Guard {
  return ["HLEN", keys.environments, String(Object.keys(environments).length)];
}

/** The default environment comes first. */
export async function listEnvironments(store: Store): Promise<string[]> {
  const isDefault = (env: string) => Number(env === DEFAULT_ENVIRONMENT);
  return (await store.redis.hkeys(keys.environments)).sort(
    (a, b) => isDefault(b) - isDefault(a) || a.localeCompare(b),
  );
}

/** Registers an environment that a request names, or keeps it for longer. At most `limit` are on demand. */
export async function leaseEnvironment(
  store: Store,
  env: string,
  { seconds, limit }: { seconds: number; limit: number },
): Promise<"ahead" | "renewed" | "new" | "full"> {
  for (;;) {
    const [now, environments] = await readAtOneMoment<[Hash]>(store.redis, (reads) =>
      reads.hgetall(keys.environments),
    );
    const expiry = environments[env];
    if (expiry === "ahead") return "ahead";
    if (!expiry && Object.values(environments).filter((other) => other !== "ahead").length >= limit)
      return "full";
    const lifetime = Math.ceil(seconds * 1000);
    const writes = [
      ["HSET", keys.environments, env, now + lifetime],
      ...setFields(keys.environment(env), { format: FORMAT, renew_at: now + Math.floor(lifetime / 2) }),
    ];
    const guards = [fieldIs(keys.environments, env, expiry), ...(expiry ? [] : [countIs(environments)])];
    // Losing to another request for the same environment is as good as winning.
    if (await compareAndSet(store, guards, writes)) return expiry ? "renewed" : "new";
    if (Number(await store.redis.hget(keys.environments, env)) > Number(expiry)) return "renewed";
  }
}

/**
 * Removes the environments that nobody has asked for in time and that have no pin, with their records. Those
 * that the config has dropped go once it has passed the gate, and only they go if `keepsIdle`. Returns their names.
 */
export async function expireEnvironments(store: Store, { keepsIdle = false } = {}): Promise<string[]> {
  const [now, environments, inForce, routedConfig] = await readAtOneMoment<
    [Hash, string | null, string | null]
  >(store.redis, (reads) =>
    reads
      .hgetall(keys.environments)
      .hget(keys.meta, "identity")
      .hget(keys.of(DEFAULT_ENVIRONMENT, "state"), "identity"),
  );
  const expired: string[] = [];
  for (const [env, expiry] of Object.entries(environments)) {
    const isDue = expiry === DROPPED ? routedConfig === inForce : !keepsIdle && Number(expiry) <= now;
    if (isDue && (await removeEnvironment(store, env, expiry))) expired.push(env);
  }
  return expired;
}

/** The records go first. If a request comes meanwhile, the environment stays, and compiles them on demand. */
export async function removeEnvironment(store: Store, env: string, expiry: string): Promise<boolean> {
  const guards = [
    fieldIs(keys.environments, env, expiry),
    fieldIs(keys.pins, env, null),
    fieldIs(keys.of(env, "state"), "switch", null),
  ];
  if (!(await compareAndSet(store, guards, endRuns(env)))) return false;
  if (!(await forgetMinions(store, env, await scanFields(store, keys.of(env, "index")), guards)))
    return false;
  const view = await viewEnvironment(store, env);
  const naming = await planNames(store, view, []);
  // Its name may now be served by another environment.
  const { same_as: other } = view.environment;
  return compareAndSet(
    store,
    [
      ...guards,
      ...naming.guards,
      fieldIs(keys.environment(env), "same_as", other),
      ["HLEN", keys.of(env, "index"), "0"],
    ],
    [
      ...naming.writes,
      ["UNLINK", keys.environment(env), ...ENVIRONMENT_PARTS.map((part) => keys.of(env, part))],
      ...(other ? setFields(keys.environment(env), { format: FORMAT, same_as: other }) : []),
      ...(view.rollout ? [["UNLINK", keys.run(view.rollout.id)]] : []),
      ["HDEL", keys.environments, env],
      ...noteRelease(env),
      ["HDEL", keys.changes, env],
    ],
  );
}

/** Removes them from the environment, with their records. Returns false, with that partly done, if a guard ceases to hold. */
export async function forgetMinions(
  store: Store,
  env: string,
  minions: readonly string[],
  guards: readonly Guard[],
): Promise<boolean> {
  for (const slice of chunks(minions, FORGOTTEN_AT_ONCE)) {
    if (!(await runScript(store, "forget", [env, ...slice], guards))) return false;
  }
  return true;
}
