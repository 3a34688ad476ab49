// What the service keeps of a request.
import { askedNames } from "../release/asks.js";
import { hasOtherClaims } from "../release/checks.js";
import { readAsks } from "../store/asks.js";
import { parseEntry } from "../store/entries.js";
import { type KnownInputs, noteConfirmed, readKnownInputs, rememberInputs } from "../store/inputs.js";
import { markPending, type StoredMinion, writeMinions } from "../store/inventory.js";
import { parseInputs } from "../store/record-inputs.js";
import { keepFormerGrains } from "../store/reporting/run-changes.js";
import { writeResult } from "../store/results.js";
import { wakeFetchers } from "../store/signals.js";
import type { Store } from "../store/store.js";
import type { EnvironmentView } from "../store/view.js";
import { changeAsks, serveName, withAsk } from "./fleet/asking.js";
import { noteKeysInUse } from "./fleet/masters.js";
import type { Answered } from "./render/asked.js";
import type { Context } from "./setup.js";

export interface Lesson extends Answered {
  readonly minion: StoredMinion;
  /** As the request had it. */
  readonly name: string;
  readonly master: string | undefined;
  /** The request had an override, so its incoming pillar is not the usual one. */
  readonly isOneOff: boolean;
  readonly isWary: boolean;
}

/** A minion with new grains whose result is not stored here stays pending, and so meets the gate. */
export async function learn(context: Context, view: EnvironmentView, lesson: Lesson): Promise<void> {
  const { store, ahead, names } = context;
  const { env, kind, now } = view;
  const { minion, name, master, stored } = lesson;
  // First, or a run could count a new minion where it does not ask.
  const asks = (await readAsks(store, [minion.id])).get(minion.id);
  await changeAsks(context, [minion.id], (known) => withAsk(known, name, now), { areComing: true });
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

/** Only a run compiles under every name, and sees whether a value is unique. */
function needsRun({ isForEveryName, stored: { entry, entryBefore } }: Lesson): boolean {
  return !isForEveryName || hasOtherClaims({ before: parseEntry(entryBefore), after: parseEntry(entry) });
}

async function keepResult(
  { store, mayStoreSecrets }: Context,
  view: EnvironmentView,
  lesson: Lesson,
  hasNewGrains: boolean,
): Promise<void> {
  const { env } = view;
  const { minion, stored, inputs, reads, isOneOff, isWary } = lesson;
  if (reads.outsideFault || (isOneOff && inputs.incoming)) return;
  const [before, after] = [parseEntry(stored.entryBefore), parseEntry(stored.entry)];
  // A source that stays on the master may well be Vault's.
  const hasIncoming = inputs.incoming !== undefined && inputs.incoming.values !== "{}";
  const harmless = { ...inputs, answers: [], incoming: hasIncoming ? undefined : inputs.incoming };
  await remember(store, env, lesson, mayStoreSecrets ? inputs : harmless);

  const isSecret = !mayStoreSecrets && (stored.hasSecrets || reads.answered || hasIncoming);
  // Such a record is read only while the service is down. The timed refresh renews it, through the gate.
  const isFallback = reads.opaque && !!before?.pillarDigest && !before.awaits && !hasNewGrains;
  const isStored = !isSecret && !isFallback && !(isWary && after?.volatile);
  if (isStored && hasNewGrains && before && before.pillarDigest !== after?.pillarDigest)
    await keepFormerGrains(store, env, [minion.id]);
  if (isStored && !needsRun(lesson)) await writeResult(store, view, minion, stored);
  else if (isStored) await markPending(store, env, minion.id);
  const id = parseInputs(stored.record)?.id;
  if (id && (isStored || before?.recordDigest === after?.recordDigest))
    await noteConfirmed(store, env, [[minion.id, id]]);
}

/** Where the compile depends on the name, so may the calls that it makes. */
async function remember(store: Store, env: string, lesson: Lesson, inputs: KnownInputs): Promise<void> {
  const { minion, name, isForEveryName } = lesson;
  const known = isForEveryName ? undefined : (await readKnownInputs(store, env, [minion.id])).get(minion.id);
  const under = isForEveryName ? undefined : { ...known?.under, [name]: inputs };
  await rememberInputs(store, env, minion.id, { ...inputs, under });
}
