// A release on its way through the stages. A minion's record and entry are always those of the release that it
// reads. What it has in the other one waits under the staged keys of the rollout's run, and a step swaps the two.
import type { Rollout } from "../release/release.js";
import { EVERYONE } from "../release/stages.js";
import { keys } from "./keys.js";
import { chunks } from "./redis/commands.js";
import type { Run } from "./runs.js";
import { scanSet, scanSortedSet } from "./scan.js";
import { addAll, type Command, compareAndSet, type Guard, runScript } from "./script.js";
import { endRuns, noteRelease, setRollout, stateIs } from "./state.js";
import type { Store } from "./store.js";
import type { EnvironmentView } from "./view.js";

export type StageOf = ReadonlyMap<string, number>;

const MEMBERS_AT_ONCE = 1000;
const TAKEN_AT_ONCE = 250;

export function putStages(
  store: Store,
  id: string,
  stageOf: StageOf,
  guards: readonly Guard[],
): Promise<boolean> {
  const members = [...stageOf].map(([minion, stage]) => [stage, minion]);
  return addAll(store, ["ZADD", keys.staged(id, "stages")], members, guards);
}

/** Keeps what the run has staged. `writes` go in the same step. Returns false if the run can no longer go out. */
export async function beginRollout(
  store: Store,
  run: Run,
  rollout: Rollout,
  stageOf: StageOf,
  writes: readonly Command[],
): Promise<boolean> {
  const { id, env, guards } = run;
  const listings = (await scanSet(store, keys.staged(id, "listings"))).map((listing) => [listing]);
  return (
    (await putStages(store, id, stageOf, guards)) &&
    (await addAll(store, ["SADD", keys.of(env, "listings")], listings, guards)) &&
    compareAndSet(store, guards, [
      ...endRuns(env),
      ...setRollout(env, rollout),
      ["PERSIST", keys.run(id)],
      ...writes,
      ...noteRelease(env),
    ])
  );
}

/** The next look at each environment acts on it. Returns false if a rollout has changed since its view. */
export function orderRollouts(
  store: Store,
  views: readonly EnvironmentView[],
  order: NonNullable<Rollout["order"]>,
): Promise<boolean> {
  return compareAndSet(
    store,
    views.flatMap(({ env, state }) => stateIs(env, state, "rollout")),
    views.flatMap(({ env, rollout }) => [
      ...endRuns(env),
      ...setRollout(env, { ...(rollout as Rollout), order }),
      ...noteRelease(env),
    ]),
  );
}

/** It has the minions whose pillar changes, each with its stage. */
export async function readStages(store: Store, { id }: Rollout): Promise<Map<string, number>> {
  const scores = [...(await scanSortedSet(store, keys.staged(id, "stages")))];
  return new Map(scores.map(([minion, stage]) => [minion, Number(stage)]));
}

/** By minion, its stage. Any that is not staged comes last. */
export async function stagesOf(
  store: Store,
  { id }: Rollout,
  minions: readonly string[],
): Promise<Map<string, number>> {
  const found = new Map<string, number>();
  for (const slice of chunks(minions, MEMBERS_AT_ONCE)) {
    const scores = await store.redis.zmscore(keys.staged(id, "stages"), ...slice);
    for (const [n, minion] of slice.entries()) found.set(minion, Number(scores[n] ?? EVERYONE));
  }
  return found;
}

/** Those of these minions that read the rollout's release. */
export async function findReached(
  store: Store,
  rollout: Rollout | undefined,
  minions: readonly string[],
): Promise<Set<string>> {
  const stages = rollout ? [...(await stagesOf(store, rollout, minions))] : [];
  return new Set(stages.flatMap(([minion, stage]) => (stage <= (rollout?.stage ?? 0) ? minion : [])));
}

/** The release that a minion reads. */
export async function releaseOf<View extends EnvironmentView>(
  store: Store,
  view: View,
  minion: string,
): Promise<Rollout | View["routed"]> {
  return (await findReached(store, view.rollout, [minion])).has(minion) ? view.rollout : view.routed;
}

/** They have been compiled again in one release, so what they have in the other may be for older grains. */
export function markOutdated(
  store: Store,
  { id }: Rollout,
  run: Run,
  minions: readonly string[],
): Promise<boolean> {
  const members = minions.map((minion) => [minion]);
  return addAll(store, ["SADD", keys.staged(id, "outdated")], members, run.guards);
}

export function listOutdated(store: Store, { id }: Rollout): Promise<string[]> {
  return scanSet(store, keys.staged(id, "outdated"));
}

/**
 * Stages for a step what the rollout keeps of these minions. Gives those that must be compiled instead, or
 * undefined if the run is closed.
 * @param isWatched They are to be heard from.
 */
export async function takeKept(
  store: Store,
  run: Run,
  { id }: Rollout,
  minions: readonly string[],
  isWatched: boolean,
): Promise<string[] | undefined> {
  const lacking: string[] = [];
  for (const slice of chunks(minions, TAKEN_AT_ONCE)) {
    const args = [run.env, run.id, id, Number(isWatched), ...slice];
    const found = await runScript<string[] | null>(store, "take-kept", args, run.guards);
    if (!found) return undefined;
    lacking.push(...found);
  }
  return lacking;
}
