// The inventory file's part in the inventory.
import { digest } from "./digest.js";
import { readPending } from "./fleet.js";
import {
  asOneEdit,
  readMinions,
  removeMinions,
  type StoredMinion,
  slicesOf,
  writeMinions,
} from "./inventory.js";
import { keys } from "./keys.js";
import { listRetired, setRetired } from "./masters.js";
import { scanHash, scanSet } from "./scan.js";
import { runScript } from "./script.js";
import type { Store } from "./store.js";

/**
 * Applies what has changed in the file since it was last applied, so that a restart does not undo what
 * requests have taught, or bring back a minion whose key is gone. One that left the file is to leave, unless it
 * was updated since.
 * `beforeEdit` gets the minions that are about to change or leave, as they are.
 */
export async function seedInventory(
  store: Store,
  listed: readonly StoredMinion[],
  beforeEdit?: (edited: StoredMinion[]) => Promise<void>,
): Promise<void> {
  const retired = new Set(await listRetired(store));
  const minions = listed.filter(({ id }) => !retired.delete(id));
  const stored = [...(await scanHash(store, keys.seeded))];
  const seeded = new Map(stored.map(([id, seed]) => [id, store.cipher.open(`seed ${id}`, seed)]));
  const leaving = new Set(await listLeaving(store));
  await setRetired(
    store,
    [...retired].filter((id) => !leaving.has(id)),
    false,
  );
  const seeds = minions.map((minion) => ({ ...minion, seed: digest(minion.grains) }));
  const changed = seeds.filter(({ id, seed }) => seeded.get(id) !== seed || leaving.has(id));

  for (const id of [...minions.map((minion) => minion.id), ...leaving]) seeded.delete(id);
  const dropped = await readMinions(store, [...seeded.keys()]);
  const untouched = dropped.filter(({ id, grains }) => digest(grains) === seeded.get(id));
  await beforeEdit?.([
    ...untouched,
    ...(await readMinions(
      store,
      changed.map(({ id }) => id),
    )),
  ]);
  await asOneEdit(store, async () => {
    await writeMinions(store, changed, { isEdit: true });
    await markLeaving(
      store,
      untouched.map(({ id }) => id),
    );
  });
}

/** Call it as part of an edit. They leave once that has passed the gate. */
export async function markLeaving(store: Store, minions: readonly string[]): Promise<void> {
  for (const slice of await slicesOf(store, minions)) await runScript(store, "mark-leaving", slice);
}

export function listLeaving(store: Store): Promise<string[]> {
  return scanSet(store, keys.leaving);
}

/** Removes the minions whose leaving has passed the gate of every one of these environments. */
export async function removeLeavers(store: Store, ahead: readonly string[]): Promise<void> {
  let leaving = await listLeaving(store);
  for (const env of leaving.length > 0 ? ahead : []) {
    const { minions } = await readPending(store, env);
    leaving = leaving.filter((minion) => !minions.has(minion));
  }
  await removeMinions(store, leaving);
}
