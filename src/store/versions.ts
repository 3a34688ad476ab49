import type { Redis } from "ioredis";
import { keys } from "./keys.js";
import { milliseconds } from "./redis/commands.js";
import { counted, runScript } from "./script.js";
import { manifestIdsOf, type StoredSnapshot } from "./trees.js";

/** A snapshot, and the run that began to publish it. A run that changes no file adds no version. */
export interface Version {
  readonly run: number;
  readonly snapshot: StoredSnapshot;
}

const BORROW_MS = 10 * 60_000;

/** Newest first. */
export async function readVersions(redis: Redis, scope: string, most = 0): Promise<Version[]> {
  const texts = await redis.lrange(keys.of(scope, "versions"), 0, most - 1);
  return texts.map((text) => JSON.parse(text) as Version);
}

/** Keeps the snapshot's files for some minutes. Returns false if some have already been collected. */
export async function borrowSnapshot(redis: Redis, snapshot: StoredSnapshot): Promise<boolean> {
  const args = [JSON.stringify(snapshot), BORROW_MS, ...counted(manifestIdsOf(snapshot))];
  return (await runScript(redis, "borrow", args)) === 1;
}

/** What operators may still need: the latest `versions` of each scope, and what is pinned or borrowed. */
export async function readKeptSnapshots(
  redis: Redis,
  scopes: readonly string[],
  versions: number,
): Promise<StoredSnapshot[]> {
  await redis.zremrangebyscore(keys.borrowed, "-inf", milliseconds(await redis.time()));
  const borrowed = await redis.zrangebyscore(keys.borrowed, "-inf", "+inf");
  const pins = (await redis.hvals(keys.pins)).map((pin) => JSON.parse(pin) as Pick<Version, "snapshot">);
  const latest = await Promise.all(scopes.map((scope) => readVersions(redis, scope, versions)));
  return [
    ...borrowed.map((text) => JSON.parse(text) as StoredSnapshot),
    ...[...pins, ...latest.flat()].map(({ snapshot }) => snapshot),
  ];
}
