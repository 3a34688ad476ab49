// What it takes to give an emptied Redis an environment's route back.
import { RESTORING } from "../release/plan.js";
import type { Hold, Routed } from "../release/release.js";
import { formatEntry, scanEntries } from "./entries.js";
import { keys } from "./keys.js";
import { otherNamesIn, planNames } from "./names.js";
import { areFilesKept } from "./pins.js";
import { chunks, type Hash, readAtOneMoment } from "./redis/commands.js";
import { compareAndSet, runScript, setFields } from "./script.js";
import {
  endRuns,
  holdsIn,
  routedIn,
  isRegistered,
  NOTE_NEW_ROOT,
  type State,
  setHolds,
  setLabel,
  setRouted,
  stateIs,
} from "./state.js";
import type { Store } from "./store.js";
import { viewEnvironment } from "./view.js";

export interface RouteCopy {
  readonly env: string;
  readonly isOnDemand: boolean;
  /** So that no run's number is used twice. */
  readonly claimed: number;
  readonly routed: Routed;
  readonly holds: readonly Hold[];
  readonly names?: readonly string[] | undefined;
}

/** Each minion's entry, less its record and its reads: what the gate compares with. */
export type Baselines = readonly (readonly [minion: string, entry: string])[];

const BASELINES_AT_ONCE = 500;

/** By environment, a value that changes whenever its route or its baselines may have. */
export async function readChangeMarks({ redis }: Store): Promise<[env: string, mark: string][]> {
  const [, epoch, environments, changes] = await readAtOneMoment<[string | null, Hash, Hash]>(
    redis,
    (reads) => reads.hget(keys.meta, "epoch").hgetall(keys.environments).hgetall(keys.changes),
  );
  return Object.keys(environments)
    .sort()
    .map((env) => [env, `${epoch} ${Number(environments[env]) > 0} ${changes[env]}`]);
}

export async function readRoute({ redis }: Store, env: string): Promise<RouteCopy | undefined> {
  const [, expiry, state, environment] = await readAtOneMoment<[string | null, State, Hash]>(redis, (reads) =>
    reads.hget(keys.environments, env).hgetall(keys.of(env, "state")).hgetall(keys.environment(env)),
  );
  const routed = routedIn(state);
  return (
    routed && {
      env,
      // One that the config has dropped does not come back.
      isOnDemand: Number(expiry) > 0,
      claimed: Number(state.claimed),
      routed,
      holds: holdsIn(state),
      names: otherNamesIn(environment),
    }
  );
}

export async function readBaselines(store: Store, env: string): Promise<Baselines> {
  return [...(await scanEntries(store, keys.of(env, "index")))].map(([minion, [entry]]) => {
    const baseline = { ...entry, recordDigest: "", errors: "", warnings: "" };
    return [minion, formatEntry(store.cipher, baseline, [])] as const;
  });
}

/** Upload the files first. Returns false if the environment has a route already, or is not registered. */
export async function restoreRoute(store: Store, copy: RouteCopy, baselines: Baselines): Promise<boolean> {
  const { env, routed } = copy;
  const guards = [isRegistered(env), ...stateIs(env, {}, "published", "switch")];
  for (const slice of chunks(baselines, BASELINES_AT_ONCE)) {
    if (!(await runScript(store, "put-baselines", [env, ...slice.flat()], guards))) return false;
  }

  const view = await viewEnvironment(store, env);
  // Filling the inventory again counted as an edit, and must not void a verdict.
  const inventoryEdits = Number(view.inventoryEdits);
  const holds = copy.holds.map((hold) => ({
    ...hold,
    basis: hold.basis && { ...hold.basis, inventoryEdits },
  }));
  const snapshots = [...(routed.lacks === "files" ? [] : [routed]), ...holds].map(({ snapshot }) => snapshot);
  const isRestored = await compareAndSet(
    store,
    [...guards, ...snapshots.flatMap(areFilesKept)],
    [
      ...endRuns(env),
      ...setRouted(env, routed),
      ...setHolds(env, {}, holds),
      ...setFields(keys.of(env, "state"), {
        claimed: Math.max(copy.claimed, Number(view.state.claimed ?? 0)),
      }),
      ...(await planNames(store, view, copy.names ?? [])).writes,
      ["HSET", keys.changes, env, "restored"],
      ...setLabel(view, { stale: RESTORING, checkedAt: undefined }),
      NOTE_NEW_ROOT,
    ],
  );
  if (isRestored || !(await compareAndSet(store, guards, []))) return isRestored;
  throw new Error("the files of a release were collected while it was being restored");
}
