import { digest } from "./digest.js";
import { vault } from "./encryption/vault.js";

/**
 * What the service knows of a published minion without opening its record. It is stored as one line of
 * space-separated fields, which lua/prelude.lua takes apart.
 */
export interface IndexEntry {
  readonly recordDigest: string;
  /** Empty if the minion failed. */
  readonly pillarDigest: string;
  readonly volatile: boolean;
  readonly errorIds: readonly string[];
  readonly warningIds: readonly string[];
  readonly reads: Iterable<string>;
}

/** Two reads with one hash only cost a needless compile, so 48 bits are plenty. */
const READ_HASH_LENGTH = 8;
const MOST_REMEMBERED = 50_000;
const readHashes = new Map<string, string>();

/** The same under every key, so that the brake knows an empty pillar from before a change of key. */
export const EMPTY_PILLAR = digest("{}");

export function digestPillar(encoded: string): string {
  return encoded === "{}" ? EMPTY_PILLAR : vault().digest(encoded);
}

export function hashRead(read: string): string {
  let hashed = readHashes.get(read);
  if (hashed === undefined) {
    if (readHashes.size >= MOST_REMEMBERED) readHashes.clear();
    readHashes.set(read, (hashed = vault().digest(read, READ_HASH_LENGTH)));
  }
  return hashed;
}

export function formatEntry(entry: IndexEntry): string {
  return [
    entry.recordDigest,
    entry.pillarDigest,
    entry.volatile ? "volatile" : "",
    entry.errorIds.join(","),
    entry.warningIds.join(","),
    Array.from(entry.reads, hashRead).join(""),
  ].join(" ");
}

export function haveSameRecord(entry: string, other: string | null | undefined): boolean {
  return other?.startsWith(entry.slice(0, entry.indexOf(" ") + 1)) ?? false;
}

export function pillarDigestOf(entry: string | null): string | undefined {
  return entry?.split(" ", 2)[1];
}
