// Requests that cannot differ, such as with no saltenv and with `base`, are names of one environment. Its hash lists
// the other names, and changes with its route. Each name's own hash only says where to look.
import { DEFAULT_ENVIRONMENT, FORMAT, keys } from "./keys.js";
import { parseList, type StoredEnvironment } from "./record.js";
import { type Command, compareAndSet, fieldIs, type Guard, setFields } from "./script.js";
import { noteRelease, stateIs } from "./state.js";
import type { Store } from "./store.js";
import type { EnvironmentView } from "./view.js";

export function otherNamesIn({ names }: StoredEnvironment): string[] {
  return parseList(names);
}

/** The environment that serves a name. A minion's own user can ask this. */
export async function resolveName({ redis }: Store, name: string): Promise<string> {
  if (name === DEFAULT_ENVIRONMENT) return name;
  const { same_as: env } = await redis.hgetall(keys.environment(name));
  return env && otherNamesIn(await redis.hgetall(keys.environment(env))).includes(name) ? env : name;
}

/** What makes `names` the environment's other names. */
export async function planNames(
  { redis }: Store,
  { env, environment, registered }: Pick<EnvironmentView, "env" | "environment" | "registered">,
  names: readonly string[],
): Promise<{ guards: Guard[]; writes: Command[] }> {
  const guards = [fieldIs(keys.environment(env), "names", environment.names)];
  const writes = [
    ...setFields(keys.environment(env), { names: names.length > 0 ? JSON.stringify(names) : null }),
    ...names.map((name) => ["HSET", keys.environment(name), "format", FORMAT, "same_as", env]),
  ];
  for (const name of otherNamesIn(environment).filter((old) => !names.includes(old))) {
    const key = keys.environment(name);
    if ((await redis.hget(key, "same_as")) !== env) continue;
    const isReal = name in registered;
    guards.push(fieldIs(key, "same_as", env), ["HEXISTS", keys.environments, name, String(Number(isReal))]);
    writes.push(isReal ? ["HDEL", key, "same_as"] : ["UNLINK", key]);
  }
  return { guards, writes };
}

/** The names must suit the config of the view's route. Returns false if the view is out of date. */
export async function setNames(
  store: Store,
  view: EnvironmentView,
  names: readonly string[],
): Promise<boolean> {
  const { env, state } = view;
  const { guards, writes } = await planNames(store, view, names);
  return compareAndSet(
    store,
    [...guards, ...stateIs(env, state, "identity")],
    [...writes, ...noteRelease(env)],
  );
}
