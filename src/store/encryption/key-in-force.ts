import type { Redis } from "ioredis";
import { UsageError } from "../../values/usage-error.js";
import { checkStoredFormat } from "../format.js";
import { keys } from "../keys.js";
import { execute } from "../redis/commands.js";
import { isForbidden } from "../redis/errors.js";
import { NO_KEY, vault } from "./vault.js";

/** Key ids. Nothing has been stored while `inForce` is null. */
export interface KeysInUse {
  readonly inForce: string | null;
  /** The keys that some data is still under, until a change of key is complete. */
  readonly former: readonly string[];
}

export async function readKeysInUse(redis: Redis): Promise<KeysInUse> {
  const [inForce = null, former] = await redis.hmget(keys.meta, "key", "former-keys");
  return { inForce, former: former?.split(" ") ?? [] };
}

/** Refuses a store that this process could not read all of. */
export async function checkStoreKey(redis: Redis, sealer = vault()): Promise<KeysInUse> {
  const inUse = await readKeysInUse(redis);
  if (inUse.inForce !== null) sealer.require(inUse.inForce, "the data in Redis");
  for (const id of inUse.former) sealer.require(id, "some of the data in Redis");
  return inUse;
}

/** A minion's user cannot read the store's format or key, and goes by those of its record. */
export async function checkReadable(redis: Redis, sealer = vault()): Promise<void> {
  try {
    await checkStoredFormat(redis);
    await checkStoreKey(redis, sealer);
  } catch (error) {
    if (!isForbidden(error)) throw error;
  }
}

/** Whether `requireKeyInForce` would pass. */
export async function mayWrite(redis: Redis): Promise<boolean> {
  return [null, vault().id].includes((await readKeysInUse(redis)).inForce);
}

/** Call it before storing anything sealed, so that all processes can read what any has written. */
export async function requireKeyInForce(redis: Redis): Promise<void> {
  const sealer = vault();
  const [, inForce] = await execute<[number, string]>(
    redis.multi().hsetnx(keys.meta, "key", sealer.id).hget(keys.meta, "key"),
  );
  if (inForce === sealer.id) return;
  sealer.require(inForce, "the data in Redis");
  const wanted = inForce === NO_KEY ? `"${NO_KEY}"` : `the key ${inForce}`;
  throw new UsageError(
    `to write to this Redis, PILLARLINE_STORE_KEY must start with ${wanted}, as the service's does`,
  );
}
