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

/** Changes whenever Redis has been emptied. It is empty until a config is in force. */
export async function readEpoch(redis: Redis): Promise<string> {
  return (await redis.hget(keys.meta, "epoch")) ?? "";
}

/** Only a hint: a fetcher that misses it finds the work at its next poll. It works even when Redis is full. */
export async function wakeFetchers(redis: Redis, work: "run" | "fetch" = "run"): Promise<void> {
  const identity = await identityInForce(redis);
  if (identity) await redis.publish(fetchersChannel(redis, identity), work);
}

export async function hasFetcher(redis: Redis): Promise<boolean> {
  const [, count] = await redis.pubsub(
    "NUMSUB",
    fetchersChannel(redis, (await identityInForce(redis)) ?? ""),
  );
  return Number(count) > 0;
}

/** Where the service keeps its config and its clones, for the commands that reports suggest. */
export interface Location {
  readonly config: string | null;
  readonly dataDir: string | null;
}

export async function noteLocation(redis: Redis, location: Location): Promise<void> {
  await redis.hset(keys.meta, "location", JSON.stringify(location));
}

export async function readLocation(redis: Redis): Promise<Location> {
  const text = await redis.hget(keys.meta, "location");
  return text === null ? { config: null, dataDir: null } : (JSON.parse(text) as Location);
}
