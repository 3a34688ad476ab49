import type { Minion } from "../compile/result.js";
import type { Dict } from "../values/dict.js";
import { decodeValue } from "../values/json/codec.js";
import { decodeLazily } from "../values/json/lazy-dict.js";
import { UsageError } from "../values/usage-error.js";
import { revokeMinions } from "./access/tokens.js";
import { requireKeyInForce } from "./encryption/key-in-force.js";
import { listEnvironments } from "./environments.js";
import { keys } from "./keys.js";
import { chunks, execute } from "./redis/commands.js";
import { scanFields, scanSet } from "./scan.js";
import { runScript, type Step } from "./script.js";
import { wakeFetchers } from "./signals.js";
import type { Store } from "./store.js";

export interface StoredMinion {
  readonly id: string;
  /** An encoded mapping. */
  readonly grains: string;
  /** `extra_minion_data`, encoded. */
  readonly extra?: string | undefined;
}

export const NO_EXTRA = "{}";
const READ_AT_ONCE = 500;
/** A change to a minion costs about five steps, and one more for each environment. */
const STEPS_AT_ONCE = 750;

export function decodeMinion({ id, grains, extra = NO_EXTRA }: StoredMinion): Minion {
  const extraMinionData = extra === NO_EXTRA ? undefined : (decodeValue(extra) as Dict);
  return { id, grains: decodeLazily(grains), extraMinionData };
}

/** As the inventory holds it. The scripts know `NO_EXTRA` by sight. */
export function sealMinion({ cipher }: Store, { id, grains, extra }: StoredMinion): StoredMinion {
  return {
    id,
    grains: cipher.seal(`grains ${id}`, grains),
    extra: extra === undefined || extra === NO_EXTRA ? extra : cipher.seal(`extra ${id}`, extra),
  };
}

/** As an inventory file. */
export function printInventory(minions: readonly StoredMinion[]): string {
  return `{${minions.map(({ id, grains }) => `\n${JSON.stringify(id)}: ${grains}`).join(",")}\n}`;
}

/** Whether the text can name a minion or an environment: it has a UTF-8 form, and fits in a key. */
export function isValidName(text: string): boolean {
  return text.length > 0 && text.length <= 1024 && text.isWellFormed();
}

/** Splits a change that reaches into every environment. */
export async function slicesOf<T>(store: Store, minions: readonly T[]): Promise<T[][]> {
  const environments = minions.length > 1 ? await store.redis.hlen(keys.environments) : 0;
  return chunks(minions, Math.ceil(STEPS_AT_ONCE / (environments + 5)));
}

/** No run starts while `edit` changes minions, so that the gate judges all of it together. */
export async function asOneEdit<T>(store: Store, edit: () => Promise<T>): Promise<T> {
  const result = await edit();
  await store.redis.hdel(keys.meta, "editing-until");
  return result;
}

/** Adds or updates minions, and has a running service compile them. Returns how many changed. */
export async function putMinions(store: Store, minions: readonly StoredMinion[]): Promise<number> {
  const isEdit = minions.length > 1;
  const write = () => writeMinions(store, minions, { isEdit });
  const changed = await (isEdit ? asOneEdit(store, write) : write());
  if (changed > 0) await wakeFetchers(store);
  return changed;
}

type SeededMinion = StoredMinion & { readonly seed?: string };

interface WriteTerms {
  readonly isEdit: boolean;
  /** An on-demand environment that is to have them from now on. */
  readonly joins?: string | undefined;
}

export async function writeMinions(
  store: Store,
  minions: readonly SeededMinion[],
  terms: WriteTerms,
): Promise<number> {
  const invalid = minions.find(({ id }) => !isValidName(id));
  if (invalid) throw new UsageError(`${JSON.stringify(invalid.id.slice(0, 80))} cannot be a minion id`);
  let changed = 0;
  for (const slice of await slicesOf(store, minions)) {
    const { script, args } = putMinionsStep(store, slice, terms);
    await requireKeyInForce(store);
    changed += await runScript<number>(store, script, args);
  }
  return changed;
}

export function putMinionsStep(
  store: Store,
  minions: readonly SeededMinion[],
  { isEdit, joins = "" }: WriteTerms,
): Step {
  const args = minions.flatMap(({ seed, ...minion }) => {
    const { id, grains, extra = "" } = sealMinion(store, minion);
    return [id, grains, extra, seed === undefined ? "" : store.cipher.seal(`seed ${id}`, seed)];
  });
  return { script: "put-minions", args: [Number(isEdit), joins, ...args] };
}

/** Removes minions with their records, tokens and Redis users. Returns the ids that were in the inventory. */
export async function removeMinions(store: Store, ids: readonly string[]): Promise<string[]> {
  // Access goes first: a minion that still had its token could add itself back.
  await revokeMinions(store, ids);
  const removed: string[] = [];
  for (const slice of await slicesOf(store, ids))
    removed.push(...(await runScript<string[]>(store, "remove-minions", slice)));
  return removed;
}

export async function markPending(store: Store, env: string, minion: string): Promise<void> {
  await runScript(store, "mark-pending", [0, env, minion], [["HEXISTS", keys.environments, env, "1"]]);
}

/** Has every minion compiled again if this machine's gpg keys have changed. Digests differ between machines. */
export async function noteKeyring(store: Store, machine: string, keyringId: string): Promise<void> {
  const previous = await store.redis.hget(keys.keyrings, machine);
  if (previous === keyringId) return;
  await asOneEdit(store, async () => {
    for (const env of previous === null ? [] : await listEnvironments(store)) {
      for (const slice of chunks(await scanFields(store, keys.of(env, "index")), STEPS_AT_ONCE))
        await runScript(store, "mark-pending", [1, env, ...slice]);
    }
  });
  await store.redis.hset(keys.keyrings, machine, keyringId);
}

export async function listMinions(store: Store): Promise<string[]> {
  return (await scanFields(store, keys.inventory)).sort();
}

/** Those of the ids that are in the inventory. */
export async function findListed(store: Store, ids: readonly string[]): Promise<string[]> {
  const lacking = new Set<string>();
  for (const slice of chunks(ids, STEPS_AT_ONCE))
    for (const id of await runScript<string[]>(store, "find-lacking", [keys.inventory, ...slice]))
      lacking.add(id);
  return ids.filter((id) => !lacking.has(id));
}

/** The minions whose grains no inventory file has. */
export function listLearned(store: Store): Promise<string[]> {
  return scanSet(store, keys.learned);
}

/** Leaves out the ids that are not in the inventory. */
export async function readMinions(store: Store, ids: readonly string[]): Promise<StoredMinion[]> {
  const { cipher } = store;
  const minions: StoredMinion[] = [];
  for (const piece of chunks(ids, READ_AT_ONCE)) {
    const [grains, extras] = await execute<[(string | null)[], (string | null)[]]>(
      store.redis
        .multi()
        .hmget(keys.inventory, ...piece)
        .hmget(keys.extras, ...piece),
    );
    piece.forEach((id, n) => {
      const found = grains[n];
      if (!found) return;
      const extra = cipher.open(`extra ${id}`, extras[n] ?? NO_EXTRA);
      minions.push({ id, grains: cipher.open(`grains ${id}`, found), extra });
    });
  }
  return minions;
}

/** Those of these minions whose grains are not the inventory file's. */
export async function findLearned({ redis }: Store, minions: readonly string[]): Promise<Set<string>> {
  const learned = new Set<string>();
  for (const slice of chunks(minions, 1000)) {
    const found = await redis.smismember(keys.learned, ...slice);
    for (const [n, minion] of slice.entries()) if (found[n]) learned.add(minion);
  }
  return learned;
}
