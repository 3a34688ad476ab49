// A minion that the inventory lacks is in no open run, so its first result can be stored beside one.
import type { Asks } from "../release/asks.js";
import type { StoredSnapshot } from "../release/snapshot.js";
import { asksAre, putAsksStep } from "./asks.js";
import { type KnownInputs, setInputs } from "./inputs.js";
import { putMinionsStep, type StoredMinion } from "./inventory.js";
import { keys } from "./keys.js";
import { putResultStep, type StoredResult } from "./results.js";
import { counted, fieldIs, runTogether, type Step } from "./script.js";
import { configIs, isRegistered, stateIs } from "./state.js";
import type { Store } from "./store.js";
import type { EnvironmentView } from "./view.js";

export interface Newcomer {
  readonly minion: StoredMinion;
  readonly asks: Asks;
  readonly inputs: KnownInputs;
  readonly result: StoredResult;
}

/** While these stay the same, no release can be routed but those that a view shows. */
const RELEASE_FIELDS = ["claimed", "open_snapshot", "snapshot", "identity", "lacks", "rollout_id"];

export function showSameReleases(one: EnvironmentView, other: EnvironmentView): boolean {
  return RELEASE_FIELDS.every((field) => one.state[field] === other.state[field]);
}

/** The files of the run that is open or being switched to: null with none, and undefined if they are not known. */
export function comingSnapshotOf({ state }: EnvironmentView): StoredSnapshot | null | undefined {
  if (state.latest === undefined && state.switch === undefined) return null;
  return state.open_snapshot === undefined ? undefined : (JSON.parse(state.open_snapshot) as StoredSnapshot);
}

/**
 * Adds the minion and its result in one step, so that no run finds it pending. The result must hold for each
 * release that the view shows. Returns false, with nothing stored, if there is another or the minion is known.
 */
export function writeNewcomer(store: Store, view: EnvironmentView, newcomer: Newcomer): Promise<boolean> {
  const { env, kind, state } = view;
  const { minion, asks, inputs, result } = newcomer;
  const { id } = minion;
  const firstAsk = { minion: id, before: undefined, after: asks, isNews: true, pendingIn: [], joins: [] };
  const steps: Step[] = [
    putAsksStep([firstAsk], { areComing: true }),
    putMinionsStep(store, [minion], { isEdit: false, joins: kind === "ahead" ? undefined : env }),
    { script: "compare-and-set", args: counted(setInputs(store, env, id, inputs)) },
    putResultStep(store, view, result),
  ];
  return runTogether(store, steps, [
    configIs(view.configInForce),
    fieldIs(keys.meta, "key", store.cipher.id),
    isRegistered(env),
    ...stateIs(env, state, ...RELEASE_FIELDS),
    fieldIs(keys.inventory, id, null),
    fieldIs(keys.of(env, "index"), id, null),
    asksAre(id, undefined),
  ]);
}
