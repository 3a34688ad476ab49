import type { Redis } from "ioredis";
import { keys } from "./keys.js";

/**
 * Fetchers listen here for "a minion is pending". Redis also counts the listeners, which shows the moment
 * that the last fetcher of a config has gone. Channels ignore the database number, so the name holds it.
 */
export function fetchersChannel(redis: Redis, identity: string): string {
  return `pillarline:fetchers:${redis.options.db ?? 0}:${identity}`;
}

export function identityInForce(redis: Redis): Promise<string | null> {
  return redis.hget(keys.meta, "identity");
}

/** Only a hint: a fetcher that misses it finds the work at its next poll. */
export async function wakeFetchers(redis: Redis): Promise<void> {
  const identity = await identityInForce(redis);
  if (identity) await redis.publish(fetchersChannel(redis, identity), "");
}
