// What the service knows of a minion's result without opening its record. It is stored as one line of
// space-separated fields, which lua/prelude.lua takes apart, and which ends with a tag for each read.
// A tag may have `=` and a digest of the renders that made the read, or `~` and one of what the top files selected.
import type { Uses } from "../compile/result.js";
import type { Summary } from "../release/gate.js";
import { digest } from "./digest.js";
import { type Cipher, TAG_LENGTH } from "./encryption/cipher.js";
import { keys } from "./keys.js";
import { chunks } from "./redis/commands.js";
import { readFields, scanPages } from "./scan.js";
import { runScript } from "./script.js";
import type { Store } from "./store.js";

export interface Entry extends Summary {
  /** Empty if the record was lost with Redis. */
  readonly recordDigest: string;
  /** Whether it failed at a limit. */
  readonly limited: boolean;
  /** Whether the compile read the pillarenv or the saltenv. */
  readonly isNamed?: boolean | undefined;
  /** Cause ids, with commas between them. */
  readonly errors: string;
  readonly warnings: string;
}

/** The same under every key, so that the gate knows an empty pillar from before a change of key. */
const EMPTY_PILLAR = digest("{}");
const NO_SHAPE = "-";
/** Each pass looks for this many, since the script is given them anew for every page. */
const READS_AT_ONCE = 5000;

export function digestPillar(cipher: Cipher, encoded: string): string {
  return encoded === "{}" ? EMPTY_PILLAR : cipher.digest(encoded);
}

export function isExcused(entry: Summary | undefined): boolean {
  return entry?.isElsewhere === true && entry.pillarDigest === "";
}

/** Two reads with one tag only cost a needless compile. */
export function formatEntry(cipher: Cipher, entry: Entry, reads: Iterable<string> | Uses): string {
  const { recordDigest, pillarDigest, volatile, limited, awaits, errors, warnings, lastGood } = entry;
  const flags = [
    volatile && "volatile",
    limited && "+limited",
    awaits && `+${awaits}`,
    entry.isNamed && "+named",
    entry.isElsewhere && "+elsewhere",
    isExcused(entry) && "+excused",
    ...(entry.violations ?? []).map((id) => `+!${id}`),
    ...(entry.claims ?? []).map((claim) => `+=${claim}`),
  ]
    .filter(Boolean)
    .join("");
  const shape = lastGood ? `${lastGood.keys}:${lastGood.digest}` : NO_SHAPE;
  const tags =
    "files" in reads ? tagUses(cipher, reads) : Array.from(reads, (read) => cipher.tag(read)).join("");
  return [recordDigest, pillarDigest, flags, errors, warnings, shape, tags].join(" ");
}

function tagUses(cipher: Cipher, { files, selection }: Uses): string {
  const selected = selection === undefined ? "" : markOfSelection(cipher, selection);
  let tags = "";
  files.forEach((use, read) => {
    tags += cipher.tag(read);
    if (use !== undefined) tags += use === "selection" ? selected : `=${cipher.tag(use.digest())}`;
  });
  return tags;
}

function markOfSelection(cipher: Cipher, selection: string): string {
  return `~${cipher.digest(selection, TAG_LENGTH)}`;
}

export function hasSelection(cipher: Cipher, entry: string, selection: string | undefined): boolean {
  return selection !== undefined && entry.includes(markOfSelection(cipher, selection));
}

/** Whether the entry has each of a reader's `renders`. */
export function hasRenders(entry: string, renders: string): boolean {
  return renders.split(" ").every((render) => entry.includes(render));
}

export function parseEntry(text: string | null | undefined): Entry | undefined {
  if (!text) return undefined;
  const [recordDigest = "", pillarDigest = "", flags = "", errors = "", warnings = "", ...rest] =
    text.split(" ");
  // Format 1 has no shape, so it tells only whether the pillar has any key.
  const guess = pillarDigest === "" ? NO_SHAPE : `${Number(pillarDigest !== EMPTY_PILLAR)}:`;
  const [count, shapeDigest] = (rest.length > 1 ? (rest[0] as string) : guess).split(":");
  return {
    recordDigest,
    pillarDigest,
    volatile: flags.includes("volatile"),
    limited: flags.includes("limited"),
    awaits: /\+(judged|unjudged)/.exec(flags)?.[1] as Entry["awaits"],
    isNamed: flags.includes("named"),
    isElsewhere: flags.includes("elsewhere"),
    violations: flags.match(/(?<=\+!)\w+/g) ?? undefined,
    claims: flags.match(/(?<=\+=)\w+/g) ?? undefined,
    errors,
    warnings,
    lastGood: shapeDigest === undefined ? undefined : { keys: Number(count), digest: shapeDigest },
  };
}

export async function readEntries(
  { redis }: Store,
  env: string,
  minions: readonly string[],
): Promise<(string | null)[]> {
  return minions.length === 0 ? [] : redis.hmget(keys.of(env, "index"), ...minions);
}

/** As they would be if the run went out. */
export async function readStagedEntries(
  store: Store,
  { id, env }: { readonly id: string; readonly env: string },
  minions: readonly string[],
): Promise<Map<string, string>> {
  const hashes = [keys.of(env, "index"), keys.staged(id, "entries")];
  const found = await Promise.all(hashes.map((hash) => readFields(store, hash, minions)));
  return new Map(found.flatMap((entries) => [...entries]));
}

/** By minion: its entry in `hash`, then those that it has in `others`. */
export async function scanEntries(
  store: Store,
  hash: string,
  ...others: readonly string[]
): Promise<Map<string, [Entry, ...(Entry | undefined)[]]>> {
  const flat = await scanPages((cursor) => runScript(store, "scan-entries", [cursor, hash, ...others]));
  const rows = new Map<string, [Entry, ...(Entry | undefined)[]]>();
  for (let at = 0, width = others.length + 2; at < flat.length; at += width)
    rows.set(flat[at] as string, flat.slice(at + 1, at + width).map(parseEntry) as [Entry]);
  return rows;
}

/** How a minion used some files. */
export interface Reader {
  /** Equal for minions that shared every render of them. */
  readonly renders: string;
  /** One is a top file, or is read by one. */
  readonly selects: boolean;
}

/** Undefined is for a minion that may have taken anything from them. */
export async function findUses(
  store: Store,
  env: string,
  reads: readonly string[],
): Promise<Map<string, Reader | undefined>> {
  const readers = new Map<string, Reader | undefined>();
  for (const slice of chunks(reads, READS_AT_ONCE)) {
    const tags = slice.map((read) => store.cipher.tag(read));
    const groups = await scanPages((cursor) => runScript(store, "find-readers", [env, cursor, ...tags]));
    for (const group of groups) {
      const [use, ...minions] = JSON.parse(group) as [string, ...string[]];
      const isKnown = !use.includes("?") && reads.length <= READS_AT_ONCE;
      const reader = { renders: use.replaceAll("~", "").trim(), selects: use.includes("~") };
      for (const minion of minions) readers.set(minion, isKnown ? reader : undefined);
    }
  }
  return readers;
}

export async function findReaders(store: Store, env: string, reads: readonly string[]): Promise<string[]> {
  return [...(await findUses(store, env, reads)).keys()];
}
