// What the service keeps of a request.
import { type Asks, askedNames } from "../release/asks.js";
import { hasOtherClaims } from "../release/checks.js";
import type { StoredSnapshot } from "../release/snapshot.js";
import { parseEntry } from "../store/entries.js";
import { type KnownInputs, noteConfirmed, readKnownInputs, rememberInputs } from "../store/inputs.js";
import { markPending, type StoredMinion, writeMinions } from "../store/inventory.js";
import { noteKeys } from "../store/masters.js";
import { otherNamesIn } from "../store/names.js";
import { comingSnapshotOf, showSameReleases, writeNewcomer } from "../store/newcomers.js";
import { parseInputs } from "../store/record-inputs.js";
import { keepFormerGrains } from "../store/reporting/run-changes.js";
import { type StoredResult, writeResult } from "../store/results.js";
import { wakeFetchers } from "../store/signals.js";
import type { Store } from "../store/store.js";
import { type EnvironmentView, viewEnvironment } from "../store/view.js";
import { changeAsks, serveName, withAsk } from "./fleet/asking.js";
import { noteKeysInUse } from "./fleet/masters.js";
import type { Answered } from "./render/asked.js";
import type { Context } from "./setup.js";
import type { SnapshotChanges } from "./snapshot-changes.js";

export interface Lesson extends Answered {
  readonly minion: StoredMinion;
  /** As the request had it. */
  readonly name: string;
  readonly master: string | undefined;
  /** Where it had asked before. */
  readonly asks: Asks | undefined;
  /** What it was compiled from. */
  readonly snapshot: StoredSnapshot;
  /** The request had an override, so its incoming pillar is not the usual one. */
  readonly isOneOff: boolean;
  readonly isWary: boolean;
}

/** A minion with new grains whose result is not stored here stays pending, and so meets the gate. */
export async function learn(
  context: Context,
  changes: SnapshotChanges,
  view: EnvironmentView,
  lesson: Lesson,
): Promise<void> {
  if (await admitNewcomer(context, changes, view, lesson)) return welcome(context, view, lesson);
  const { store, ahead, names } = context;
  const { env, kind, now } = view;
  const { minion, name, master, asks, stored } = lesson;
  // First, or a run could count a new minion where it does not ask.
  const seen = new Map(asks && [[minion.id, asks]]);
  await changeAsks(context, [minion.id], (known) => withAsk(known, name, now), { areComing: true, seen });
  const changed = await writeMinions(store, [minion], {
    isEdit: false,
    joins: kind === "ahead" ? undefined : env,
  });
  if (master !== undefined) await noteKeysInUse(store, master, [minion.id]);
  await serveName(context, view, name);
  await keepResult(context, view, lesson, changed > 0);

  const others =
    changed > 0 || !asks ? [...ahead, ...askedNames(asks).map((some) => names.environmentOf(some))] : [];
  const isNews = !askedNames(asks).includes(name) || stored.entryBefore === null || needsRun(lesson);
  if (others.length > 0 || isNews) await wakeFetchers(store, "run", [...new Set([env, ...others])]);
}

/** Stores an unknown minion with its result, if that is right for the routed release and for any that is coming. */
async function admitNewcomer(
  context: Context,
  changes: SnapshotChanges,
  first: EnvironmentView,
  lesson: Lesson,
): Promise<boolean> {
  const { store } = context;
  const { minion, name, asks, stored } = lesson;
  const keeping = keepingOf(context, lesson, true);
  if (asks || stored.entryBefore !== null || !keeping?.isStored || needsRun(lesson)) return false;
  const newcomer = { minion, asks: withAsk(asks, name, first.now), inputs: keeping.inputs, result: stored };
  for (let view = first; await holdsFor(context, changes, view, lesson); ) {
    if (await writeNewcomer(store, view, newcomer)) return true;
    const later = await viewEnvironment(store, view.env);
    if (showSameReleases(view, later) || parseEntry(stored.entry)?.volatile) break;
    view = later;
  }
  return false;
}

async function holdsFor(
  { configDigest }: Context,
  changes: SnapshotChanges,
  view: EnvironmentView,
  { files, snapshot, stored }: Lesson,
): Promise<boolean> {
  const { routed, rollout, configInForce } = view;
  if (configInForce !== configDigest || routed?.configDigest !== configDigest || routed.lacks) return false;
  if (await changes.touch(files, snapshot, routed.snapshot)) return false;
  const coming = comingSnapshotOf(view);
  if (coming === null) return true;
  // A step has listed whom it moves. A refresh may be about to find that the outside is at fault.
  if (coming === undefined || rollout || parseEntry(stored.entry)?.volatile) return false;
  return !(await changes.touch(files, snapshot, coming));
}

async function welcome(context: Context, view: EnvironmentView, lesson: Lesson): Promise<void> {
  const { store, ahead } = context;
  const { env } = view;
  const { minion, name, master, stored } = lesson;
  if (master !== undefined) await noteKeys(store, master, [minion.id], "accepted");
  if (!otherNamesIn(view.environment).includes(name)) await serveName(context, view, name);
  await confirm(store, env, stored);
  // Here it needs no run, but a failure is to be notified.
  const envs = [...ahead.filter((other) => other !== env), ...(stored.causes.length > 0 ? [env] : [])];
  if (envs.length > 0) await wakeFetchers(store, "run", envs);
}

/** Only a run compiles under every name, and sees whether a value is unique. */
function needsRun({ isForEveryName, stored: { entry, entryBefore } }: Lesson): boolean {
  return !isForEveryName || hasOtherClaims({ before: parseEntry(entryBefore), after: parseEntry(entry) });
}

/** What may be kept of a compile. Undefined if nothing may. */
function keepingOf(
  { mayStoreSecrets }: Context,
  { stored, inputs, reads, isOneOff, isWary }: Lesson,
  hasNewGrains: boolean,
): { readonly inputs: KnownInputs; readonly isStored: boolean } | undefined {
  if (reads.outsideFault || (isOneOff && inputs.incoming)) return undefined;
  const [before, after] = [parseEntry(stored.entryBefore), parseEntry(stored.entry)];
  // A source that stays on the master may well be Vault's.
  const hasIncoming = inputs.incoming !== undefined && inputs.incoming.values !== "{}";
  const harmless = { ...inputs, answers: [], incoming: hasIncoming ? undefined : inputs.incoming };
  const isSecret = !mayStoreSecrets && (stored.hasSecrets || reads.answered || hasIncoming);
  // Such a record is read only while the service is down. The timed refresh renews it, through the gate.
  const isFallback = reads.opaque && !!before?.pillarDigest && !before.awaits && !hasNewGrains;
  return {
    inputs: mayStoreSecrets ? inputs : harmless,
    isStored: !isSecret && !isFallback && !(isWary && after?.volatile),
  };
}

async function keepResult(
  context: Context,
  view: EnvironmentView,
  lesson: Lesson,
  hasNewGrains: boolean,
): Promise<void> {
  const keeping = keepingOf(context, lesson, hasNewGrains);
  if (!keeping) return;
  const { store } = context;
  const { env } = view;
  const { minion, stored } = lesson;
  const { inputs, isStored } = keeping;
  const [before, after] = [parseEntry(stored.entryBefore), parseEntry(stored.entry)];
  await remember(store, env, lesson, inputs);
  if (isStored && hasNewGrains && before && before.pillarDigest !== after?.pillarDigest)
    await keepFormerGrains(store, env, [minion.id]);
  if (isStored && !needsRun(lesson)) await writeResult(store, view, minion, stored);
  else if (isStored) await markPending(store, env, minion.id);
  if (isStored || before?.recordDigest === after?.recordDigest) await confirm(store, env, stored);
}

async function confirm(store: Store, env: string, { minion, record }: StoredResult): Promise<void> {
  const id = parseInputs(record)?.id;
  if (id) await noteConfirmed(store, env, [[minion, id]]);
}

/** Where the compile depends on the name, so may the calls that it makes. */
async function remember(store: Store, env: string, lesson: Lesson, inputs: KnownInputs): Promise<void> {
  const { minion, name, isForEveryName } = lesson;
  const known = isForEveryName ? undefined : (await readKnownInputs(store, env, [minion.id])).get(minion.id);
  const under = isForEveryName ? undefined : { ...known?.under, [name]: inputs };
  await rememberInputs(store, env, minion.id, { ...inputs, under });
}
