// Follows the masters' keys: a minion leaves the inventory with the last of its own.
import { needsNoVerdict } from "../../release/departures.js";
import { asOneEdit, findListed, putMinions, readMinions, removeMinions } from "../../store/inventory.js";
import {
  countEarlierDepartures,
  findAccepted,
  listMasters,
  listRetired,
  noteDepartures,
  noteKeys,
  noteMaster,
  readKeys,
  setRetired,
} from "../../store/masters.js";
import { listLeaving, markLeaving } from "../../store/seeding.js";
import { readClock, wakeFetchers } from "../../store/signals.js";
import type { Store } from "../../store/store.js";
import type { Context } from "../setup.js";
import { noteHome } from "./reports.js";

export interface MasterReport {
  readonly master: string;
  readonly accepted: readonly string[];
  /** Those whose key it had, and has just seen to be gone. */
  readonly deleted: readonly string[];
  /** By name, the minions whose own config has it. */
  readonly homes: ReadonlyMap<string, readonly string[]>;
}

/**
 * Returns the minions whose key this master had, and which the report does not mention. One may have been accepted
 * since the list was made, so only the master can say that it is deleted.
 */
export async function hearMaster(context: Context, report: MasterReport): Promise<string[]> {
  const { store, log } = context;
  const { master, accepted, homes } = report;
  const now = await readClock(store);
  await noteMaster(store, master, now);
  const known = await readKeys(store, master);
  const listed = new Set(accepted);
  const added = accepted.filter((minion) => known.get(minion) !== "accepted");
  const deleted = report.deleted.filter((minion) => !listed.has(minion) && known.get(minion) !== "deleted");
  await noteKeys(store, master, added, "accepted");
  await noteKeys(store, master, deleted, "deleted");
  await reinstate(store, listed);

  for (const minion of deleted) known.set(minion, "deleted");
  const unlisted = [...known.keys()].filter((minion) => !listed.has(minion));
  let gone = unlisted.filter((minion) => known.get(minion) === "deleted");
  for (const other of gone.length > 0 ? (await listMasters(store)).keys() : []) {
    const kept = await findAccepted(store, other, gone);
    gone = gone.filter((minion) => !kept.has(minion));
  }
  const minions = await retire(store, gone, now);
  if (minions > 0) log.warn({ master, minions }, "minions have no key left, and leave the inventory");

  for (const [name, some] of homes) {
    const present = await findListed(store, some);
    if (present.length > 0) await noteHome(context, name, present);
  }
  return unlisted.filter((minion) => known.get(minion) === "accepted");
}

/** A request through a master shows that it has the key, even if its engine is down until that is deleted. */
export async function noteKeysInUse(store: Store, master: string, minions: readonly string[]): Promise<void> {
  const known = await findAccepted(store, master, minions);
  const unknown = minions.filter((minion) => !known.has(minion));
  await noteKeys(store, master, await findListed(store, unknown), "accepted");
}

/** Returns how many have newly begun to leave. */
async function retire(store: Store, gone: readonly string[], now: number): Promise<number> {
  if (gone.length === 0) return 0;
  const [leaving, present] = [new Set(await listLeaving(store)), new Set(await findListed(store, gone))];
  // Such a minion may still have credentials.
  await removeMinions(
    store,
    gone.filter((minion) => !present.has(minion)),
  );
  const minions = [...present].filter((minion) => !leaving.has(minion));
  if (minions.length === 0) return 0;
  const earlier = await countEarlierDepartures(store, [...leaving, ...minions], now);
  await noteDepartures(store, minions, now);
  await setRetired(store, minions, true);
  if (needsNoVerdict(minions.length + leaving.size, earlier)) await removeMinions(store, minions);
  else await asOneEdit(store, () => markLeaving(store, minions));
  await wakeFetchers(store);
  return minions.length;
}

/** A minion whose key is back no longer leaves. */
async function reinstate(store: Store, accepted: ReadonlySet<string>): Promise<void> {
  const back = (await listRetired(store)).filter((minion) => accepted.has(minion));
  if (back.length === 0) return;
  await putMinions(store, await readMinions(store, back));
  await noteDepartures(store, back);
  await setRetired(store, back, false);
}
