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

export async function hasFetcher(redis: Redis): Promise<boolean> {
  const [, count] = await redis.pubsub(
    "NUMSUB",
    fetchersChannel(redis, (await identityInForce(redis)) ?? ""),
  );
  return Number(count) > 0;
}

/** Where the config in force is, for commands that are not told. */
export async function noteConfigPath(redis: Redis, path: string): Promise<void> {
  await redis.hset(keys.meta, "config-path", path);
}

export function readConfigPath(redis: Redis): Promise<string | null> {
  return redis.hget(keys.meta, "config-path");
}
