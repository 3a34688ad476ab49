import type { Redis } from "ioredis";
import { keys } from "./keys.js";
import { milliseconds } from "./redis/commands.js";
import type { Store } from "./store.js";

/**
 * Fetchers listen here for "a minion is pending". Redis also counts the listeners, which shows the moment
 * that the last fetcher of a config has gone. Channels ignore the database number, so the name holds it.
 */
function fetchersChannel(store: Store, configDigest: string): string {
  return `pillarline:fetchers:${store.redis.options.db ?? 0}:${configDigest}`;
}

export type Work = "run" | "fetch" | "backup";

/** `listener` is a connection that does nothing else. */
export async function listenAsFetcher(
  listener: Redis,
  store: Store,
  configDigest: string,
  onWork: (work: Work, envs: readonly string[]) => void,
): Promise<void> {
  listener.on("message", (_channel, message) => {
    const [work, ...envs] = message.split(" ");
    onWork(work as Work, envs);
  });
  await listener.subscribe(fetchersChannel(store, configDigest));
}

export function configInForce(store: Store): Promise<string | null> {
  return store.redis.hget(keys.meta, "identity");
}

/** Changes whenever Redis has been emptied. It is empty until a config is in force. */
export async function readEpoch(store: Store): Promise<string> {
  return (await store.redis.hget(keys.meta, "epoch")) ?? "";
}

/**
 * Only a hint: a fetcher that misses it finds the work at its next poll. It works even when Redis is full.
 * With no `envs`, it is for them all.
 */
export async function wakeFetchers(
  store: Store,
  work: Work = "run",
  envs: readonly string[] = [],
): Promise<void> {
  const configDigest = await configInForce(store);
  if (configDigest)
    await store.redis.publish(fetchersChannel(store, configDigest), [work, ...envs].join(" "));
}

export async function countFetchers(store: Store, configDigest: string): Promise<number> {
  const [, count] = await store.redis.pubsub("NUMSUB", fetchersChannel(store, configDigest));
  return Number(count);
}

export async function hasFetcher(store: Store): Promise<boolean> {
  return (await countFetchers(store, (await configInForce(store)) ?? "")) > 0;
}

/** The epoch, and values that change whenever a release, a learned minion, or a minion's asks or keys do. */
export type Marks = Readonly<Record<"epoch" | "releases" | "learned" | "fleet", string>>;

export async function readMarks(store: Store): Promise<Marks> {
  const fields = ["epoch", "releases", "learned-at", "fleet-at", "keys-changed"];
  const [epoch, releases, learned, ...fleet] = await store.redis.hmget(keys.meta, ...fields);
  return {
    epoch: epoch ?? "",
    releases: releases ?? "",
    learned: learned ?? "",
    fleet: fleet.join(" ").trim(),
  };
}

export async function readClock(store: Store): Promise<number> {
  return milliseconds(await store.redis.time());
}

/** Where the service keeps its config and its clones, for the commands that reports suggest. */
export interface Location {
  readonly config: string | null;
  readonly dataDir: string | null;
}

export async function noteLocation(store: Store, location: Location): Promise<void> {
  await store.redis.hset(keys.meta, "location", JSON.stringify(location));
}

export async function readLocation(store: Store): Promise<Location> {
  const text = await store.redis.hget(keys.meta, "location");
  return text === null ? { config: null, dataDir: null } : (JSON.parse(text) as Location);
}
