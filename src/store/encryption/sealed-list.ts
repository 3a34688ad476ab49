// The store's logs: lists of JSON under the store key, newest first. `place` is as `Vault.seal` takes it.

import type { Redis } from "ioredis";
import { execute } from "../redis/commands.js";
import { requireKeyInForce } from "./key-in-force.js";
import { vault } from "./vault.js";

/** Puts `items` first, in their order, and drops what is then past `most`. */
export async function prependSealed(
  redis: Redis,
  list: string,
  place: string,
  items: readonly object[],
  most: number,
): Promise<void> {
  if (items.length === 0) return;
  const sealed = items.map((item) => vault().seal(place, JSON.stringify(item)));
  await requireKeyInForce(redis);
  await execute(
    redis
      .multi()
      .lpush(list, ...sealed.reverse())
      .ltrim(list, 0, most - 1),
  );
}

/** With no `most`, all of it. */
export async function readSealed<Item>(redis: Redis, list: string, place: string, most = 0): Promise<Item[]> {
  const stored = await redis.lrange(list, 0, most - 1);
  return stored.map((text) => JSON.parse(vault().open(place, text)) as Item);
}
