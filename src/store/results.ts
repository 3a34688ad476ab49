import type { Redis } from "ioredis";
import { haveSameRecord } from "./index-entry.js";
import { NO_EXTRA, type StoredMinion } from "./inventory.js";
import { keys } from "./keys.js";
import type { StoredRecord } from "./record.js";
import { counted, runScript } from "./script.js";

/** Everything that is stored about one compile. */
export interface StoredResult {
  readonly minion: string;
  readonly record: StoredRecord;
  /** See `formatEntry`. */
  readonly entry: string;
  /** Masked diagnostics as JSON, by cause id. */
  readonly causes: readonly (readonly [id: string, diagnostic: string])[];
  readonly listings: readonly string[];
}

function sharedArguments(results: readonly StoredResult[]): (string | number)[] {
  const causes = new Map(results.flatMap((result) => result.causes));
  const listings = new Set(results.flatMap((result) => result.listings));
  return [...counted([...causes].flat()), ...counted([...listings])];
}

function recordArguments(record: StoredRecord): (string | number)[] {
  return counted((Object.entries(record) as [string, string][]).flat());
}

export function readEntries(
  redis: Redis,
  scope: string,
  minions: readonly string[],
): Promise<(string | null)[]> {
  return minions.length === 0 ? Promise.resolve([]) : redis.hmget(keys.of(scope, "index"), ...minions);
}

/**
 * Sets aside the results that differ from their minion's published entry.
 * Returns false if the run is no longer open.
 */
export async function stageResults(
  redis: Redis,
  runId: string,
  results: readonly StoredResult[],
  entries: ReadonlyMap<string, string | null>,
): Promise<boolean> {
  const args = [runId, ...sharedArguments(results)];
  for (const { minion, record, entry } of results) {
    const published = entries.get(minion);
    args.push(minion, entry === published ? "" : entry);
    args.push(...(haveSameRecord(entry, published) ? counted([]) : recordArguments(record)));
  }
  return (await runScript(redis, "stage", args)) === 1;
}

/** Publishes one result by itself, if its commits and its grains are still the current ones. */
export function writeResult(
  redis: Redis,
  { identity, scope, run, minion }: { identity: string; scope: string; run: number; minion: StoredMinion },
  result: StoredResult,
): Promise<"written" | "moved" | "skipped"> {
  return runScript(redis, "write-one", [
    identity,
    scope,
    run,
    minion.id,
    minion.grains,
    minion.extra ?? NO_EXTRA,
    result.entry,
    ...sharedArguments([result]),
    ...recordArguments(result.record),
  ]);
}
