// Which master has which minion's key, and the minions that have none left.
import { DEPARTURE_WINDOW_MS } from "../release/departures.js";
import { keys } from "./keys.js";
import { chunks, readAtOneMoment, type Hash } from "./redis/commands.js";
import { readFields, scanHash, scanSet, scanSortedSet } from "./scan.js";
import { type Command, compareAndSet } from "./script.js";
import type { Store } from "./store.js";

export type KeyState = "accepted" | "deleted";

/** A master whose engine has been silent for this long is taken to be gone, and its keys with it. */
const SILENCE_MS = 7 * 86_400_000;
const MINIONS_AT_ONCE = 1000;
/** Shows the backup that it has more to save. */
const NOTE_CHANGE: Command = ["HINCRBY", keys.meta, "keys-changed", 1];

/** By name, when each last reported. It forgets those that are gone. */
export async function listMasters(store: Store): Promise<Map<string, number>> {
  const [now, stored] = await readAtOneMoment<[Hash]>(store.redis, (reads) => reads.hgetall(keys.masters));
  const masters = new Map<string, number>();
  for (const [master, at] of Object.entries(stored)) {
    if (now - Number(at) < SILENCE_MS) masters.set(master, Number(at));
    else
      await compareAndSet(
        store,
        [["HGET", keys.masters, master, at]],
        [["HDEL", keys.masters, master], ["UNLINK", keys.keysOf(master)], NOTE_CHANGE],
      );
  }
  return masters;
}

export async function noteMaster({ redis }: Store, master: string, at: number): Promise<void> {
  await redis.hset(keys.masters, master, at);
}

export function readKeys(store: Store, master: string): Promise<Map<string, KeyState>> {
  return scanHash(store, keys.keysOf(master)) as Promise<Map<string, KeyState>>;
}

/** Those of the minions whose key this master has. */
export async function findAccepted(
  store: Store,
  master: string,
  minions: readonly string[],
): Promise<Set<string>> {
  const states = await readFields(store, keys.keysOf(master), minions);
  return new Set(minions.filter((minion) => states.get(minion) === "accepted"));
}

/** Does nothing for a master that has no engine, since nobody would ever take its keys back. */
export async function noteKeys(
  store: Store,
  master: string,
  minions: readonly string[],
  state: KeyState,
): Promise<void> {
  for (const slice of chunks(minions, MINIONS_AT_ONCE)) {
    const write = ["HSET", keys.keysOf(master), ...slice.flatMap((minion) => [minion, state])];
    await compareAndSet(store, [["HEXISTS", keys.masters, master, "1"]], [write, NOTE_CHANGE]);
  }
}

export function listRetired(store: Store): Promise<string[]> {
  return scanSet(store, keys.retired);
}

export async function setRetired(store: Store, minions: readonly string[], are: boolean): Promise<void> {
  for (const slice of chunks(minions, MINIONS_AT_ONCE))
    await compareAndSet(store, [], [[are ? "SADD" : "SREM", keys.retired, ...slice], NOTE_CHANGE]);
}

/** With no time, they are not departing after all. */
export async function noteDepartures(store: Store, minions: readonly string[], at?: number): Promise<void> {
  for (const slice of chunks(minions, MINIONS_AT_ONCE)) {
    if (at === undefined) await store.redis.zrem(keys.departures, ...slice);
    else await store.redis.zadd(keys.departures, ...slice.flatMap((minion) => [at, minion]));
  }
}

/** How many others lost their keys shortly before the first of these did, or else before `now`. */
export async function countEarlierDepartures(
  store: Store,
  leaving: readonly string[],
  now: number,
): Promise<number> {
  const departures = await scanSortedSet(store, keys.departures);
  let first = now;
  for (const minion of leaving) {
    first = Math.min(first, Number(departures.get(minion) ?? now));
    departures.delete(minion);
  }
  const since = first - DEPARTURE_WINDOW_MS;
  const past = [...departures].flatMap(([minion, at]) => (Number(at) < since ? minion : []));
  await noteDepartures(store, past);
  return departures.size - past.length;
}
