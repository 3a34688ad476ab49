// Whatever grows with the fleet is read in pages, so that Redis answers others in between. A reading has all
// that was there throughout, and may or may not have what came or went meanwhile.
import { chunks } from "./redis/commands.js";
import { runScript } from "./script.js";
import type { Store } from "./store.js";

const PAGE = 1000;

export async function scanPages(
  readPage: (cursor: string) => Promise<[string, string[]]>,
): Promise<string[]> {
  const pages: string[][] = [];
  let cursor = "0";
  do {
    const [next, page] = await readPage(cursor);
    pages.push(page);
    cursor = next;
  } while (cursor !== "0");
  return pages.flat();
}

export async function scanFields(store: Store, hash: string): Promise<string[]> {
  return [...new Set(await scanPages((cursor) => runScript(store, "scan-fields", [hash, cursor])))];
}

export async function scanHash({ redis }: Store, hash: string): Promise<Map<string, string>> {
  return toMap(await scanPages((cursor) => redis.hscan(hash, cursor, "COUNT", PAGE)));
}

export async function scanSet({ redis }: Store, set: string): Promise<string[]> {
  return [...new Set(await scanPages((cursor) => redis.sscan(set, cursor, "COUNT", PAGE)))];
}

/** Gives each member's score. */
export async function scanSortedSet({ redis }: Store, set: string): Promise<Map<string, string>> {
  return toMap(await scanPages((cursor) => redis.zscan(set, cursor, "COUNT", PAGE)));
}

function toMap(flat: readonly string[]): Map<string, string> {
  const map = new Map<string, string>();
  for (let at = 0; at < flat.length; at += 2) map.set(flat[at] as string, flat[at + 1] as string);
  return map;
}

/** Those of these fields that the hash has. */
export async function readFields(
  { redis }: Store,
  hash: string,
  fields: readonly string[],
  atOnce = PAGE,
): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  for (const slice of chunks(fields, atOnce))
    for (const [n, text] of (await redis.hmget(hash, ...slice)).entries())
      if (text) found.set(slice[n] as string, text);
  return found;
}
