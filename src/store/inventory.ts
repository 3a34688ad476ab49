import type { Redis } from "ioredis";
import type { Minion } from "../compile/result.js";
import type { Dict } from "../values/dict.js";
import { decodeValue } from "../values/json/codec.js";
import { decodeLazily } from "../values/json/lazy-dict.js";
import { UsageError } from "../values/usage-error.js";
import { revokeMinions } from "./access/tokens.js";
import { digest } from "./digest.js";
import { requireKeyInForce } from "./encryption/key-in-force.js";
import { vault } from "./encryption/vault.js";
import { keys } from "./keys.js";
import { chunks, execute } from "./redis/commands.js";
import { runScript } from "./script.js";
import { wakeFetchers } from "./signals.js";

export interface StoredMinion {
  readonly id: string;
  /** An encoded mapping. */
  readonly grains: string;
  /** `extra_minion_data`, encoded. */
  readonly extra?: string | undefined;
}

export const NO_EXTRA = "{}";
const MINIONS_AT_ONCE = 500;

export function decodeMinion({ id, grains, extra = NO_EXTRA }: StoredMinion): Minion {
  const extraMinionData = extra === NO_EXTRA ? undefined : (decodeValue(extra) as Dict);
  return { id, grains: decodeLazily(grains), extraMinionData };
}

/** As the inventory holds it. The scripts know `NO_EXTRA` by sight. */
export function sealMinion({ id, grains, extra }: StoredMinion): StoredMinion {
  return {
    id,
    grains: vault().seal(`grains ${id}`, grains),
    extra: extra === undefined || extra === NO_EXTRA ? extra : vault().seal(`extra ${id}`, extra),
  };
}

/** Whether the text can name a minion or an environment: it has a UTF-8 form, and fits in a key. */
export function isValidName(text: string): boolean {
  return text.length > 0 && text.length <= 1024 && text.isWellFormed();
}

/** Adds or updates minions, and has a running service compile them. Returns how many changed. */
export async function putMinions(redis: Redis, minions: readonly StoredMinion[]): Promise<number> {
  const changed = await storeMinions(redis, minions);
  if (changed > 0) await wakeFetchers(redis);
  return changed;
}

/** As `putMinions`, for a caller that wakes the service itself. */
export async function storeMinions(
  redis: Redis,
  minions: readonly (StoredMinion & { readonly seed?: string })[],
): Promise<number> {
  const invalid = minions.find(({ id }) => !isValidName(id));
  if (invalid) throw new UsageError(`${JSON.stringify(invalid.id.slice(0, 80))} cannot be a minion id`);
  let changed = 0;
  for (const piece of chunks(minions, MINIONS_AT_ONCE)) {
    const args = piece.flatMap(({ seed, ...minion }) => {
      const { id, grains, extra = "" } = sealMinion(minion);
      return [id, grains, extra, seed === undefined ? "" : vault().seal(`seed ${id}`, seed)];
    });
    await requireKeyInForce(redis);
    changed += await runScript<number>(redis, "put-minions", args);
  }
  return changed;
}

/**
 * Applies what has changed in the inventory file since it was last applied, so that a restart does not
 * undo what requests have taught. A minion that left the file is removed, unless it was updated since.
 */
export async function seedInventory(redis: Redis, minions: readonly StoredMinion[]): Promise<void> {
  const stored = Object.entries(await redis.hgetall(keys.seeded));
  const seeded = new Map(stored.map(([id, seed]) => [id, vault().open(`seed ${id}`, seed)]));
  const seeds = minions.map((minion) => ({ ...minion, seed: digest(minion.grains) }));
  await storeMinions(
    redis,
    seeds.filter(({ id, seed }) => seeded.get(id) !== seed),
  );

  for (const { id } of minions) seeded.delete(id);
  const dropped = await readMinions(redis, [...seeded.keys()]);
  const untouched = dropped.filter(({ id, grains }) => digest(grains) === seeded.get(id));
  await removeMinions(
    redis,
    untouched.map(({ id }) => id),
  );
}

/** Removes minions with their records, tokens and Redis users. Returns the ids that were in the inventory. */
export async function removeMinions(redis: Redis, ids: readonly string[]): Promise<string[]> {
  // Access goes first: a minion that still had its token could add itself back.
  await revokeMinions(redis, ids);
  const removed: string[] = [];
  for (const piece of chunks(ids, MINIONS_AT_ONCE)) {
    removed.push(...(await runScript<string[]>(redis, "remove-minions", piece)));
  }
  return removed;
}

export async function listMinions(redis: Redis): Promise<string[]> {
  return (await redis.hkeys(keys.inventory)).sort();
}

/** Leaves out the ids that are not in the inventory. */
export async function readMinions(redis: Redis, ids: readonly string[]): Promise<StoredMinion[]> {
  const sealer = vault();
  const minions: StoredMinion[] = [];
  for (const piece of chunks(ids, MINIONS_AT_ONCE)) {
    const [grains, extras] = await execute<[(string | null)[], (string | null)[]]>(
      redis
        .multi()
        .hmget(keys.inventory, ...piece)
        .hmget(keys.extras, ...piece),
    );
    piece.forEach((id, n) => {
      const found = grains[n];
      if (!found) return;
      const extra = sealer.open(`extra ${id}`, extras[n] ?? NO_EXTRA);
      minions.push({ id, grains: sealer.open(`grains ${id}`, found), extra });
    });
  }
  return minions;
}
