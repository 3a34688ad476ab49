// What it takes to give an emptied Redis an environment's route back.
import { RESTORING } from "../release/plan.js";
import type { Hold, Rollout, Routed } from "../release/release.js";
import { formatEntry, scanEntries } from "./entries.js";
import { keys } from "./keys.js";
import { otherNamesIn, planNames } from "./names.js";
import { areFilesKept } from "./pins.js";
import { chunks, type Hash, readAtOneMoment } from "./redis/commands.js";
import { putStages, readStages } from "./rollouts.js";
import { scanSet } from "./scan.js";
import { addAll, type Command, compareAndSet, type Guard, runScript, setFields } from "./script.js";
import {
  endRuns,
  holdsIn,
  rolloutIn,
  routedIn,
  isRegistered,
  NOTE_NEW_ROOT,
  type State,
  setHolds,
  setLabel,
  setRollout,
  setRouted,
  stateIs,
} from "./state.js";
import { type Outcomes, readOutcomes } from "./state-runs.js";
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
  readonly rollout?: RolloutCopy | undefined;
}

interface RolloutCopy extends Rollout {
  /** Each minion's stage, and how its state runs had ended. */
  readonly minions: readonly (readonly [minion: string, stage: number, outcomes?: Outcomes | undefined])[];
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

export async function readRoute(store: Store, env: string): Promise<RouteCopy | undefined> {
  const { redis } = store;
  const [, expiry, state, environment] = await readAtOneMoment<[string | null, State, Hash]>(redis, (reads) =>
    reads.hget(keys.environments, env).hgetall(keys.of(env, "state")).hgetall(keys.environment(env)),
  );
  const [routed, rollout] = [routedIn(state), rolloutIn(state)];
  return (
    routed && {
      env,
      // One that the config has dropped does not come back.
      isOnDemand: Number(expiry) > 0,
      claimed: Number(state.claimed),
      routed,
      holds: holdsIn(state),
      names: otherNamesIn(environment),
      rollout: rollout && (await copyRollout(store, rollout)),
    }
  );
}

async function copyRollout(store: Store, rollout: Rollout): Promise<RolloutCopy> {
  const stages = await readStages(store, rollout);
  const outcomes = await readOutcomes(store, [...stages.keys()]);
  return { ...rollout, minions: [...stages].map(([minion, stage]) => [minion, stage, outcomes.get(minion)]) };
}

/** It keeps no record, so its steps compile. Its minions have yet to be heard from. Gives the writes that end this. */
async function putRolloutBack(
  store: Store,
  env: string,
  { minions, ...rollout }: RolloutCopy,
  guards: readonly Guard[],
): Promise<Command[]> {
  const { id } = rollout;
  const elsewhere = new Set(await scanSet(store, keys.of(env, "elsewhere")));
  const watched = minions.flatMap(([minion, stage]) =>
    stage <= rollout.stage && !elsewhere.has(minion) ? [[stage, minion]] : [],
  );
  const outcomes = minions.flatMap(([minion, , known]) => (known ? [[minion, JSON.stringify(known)]] : []));
  await putStages(store, id, new Map(minions.map(([minion, stage]) => [minion, stage])), guards);
  for (const set of ["silent", "unfetched"] as const)
    await addAll(store, ["ZADD", keys.staged(id, set)], watched, guards);
  await addAll(store, ["HSET", keys.outcomes], outcomes, guards);
  return [
    ...setRollout(env, rollout),
    ["HSET", keys.run(id), "restored", 1],
    ["HSET", keys.runs, id, JSON.stringify(rollout.snapshot)],
  ];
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
  const snapshots = [
    ...(routed.lacks === "files" ? [] : [routed]),
    ...holds,
    ...(copy.rollout ? [copy.rollout] : []),
  ].map(({ snapshot }) => snapshot);
  const isRestored = await compareAndSet(
    store,
    [...guards, ...snapshots.flatMap(areFilesKept)],
    [
      ...endRuns(env),
      ...setRouted(env, routed),
      ...setHolds(env, {}, holds),
      ...(copy.rollout ? await putRolloutBack(store, env, copy.rollout, guards) : []),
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
