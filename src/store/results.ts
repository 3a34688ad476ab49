import type { Redis } from "ioredis";
import { sealRecord } from "./encryption/sealed-record.js";
import { vault } from "./encryption/vault.js";
import { haveSameRecord } from "./index-entry.js";
import { NO_EXTRA, type StoredMinion, sealMinion } from "./inventory.js";
import { keys } from "./keys.js";
import type { StoredRecord } from "./record.js";
import type { Run } from "./runs.js";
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
  const sealer = vault();
  return [
    ...counted([...causes].flatMap(([id, diagnostic]) => [id, sealer.seal("cause", diagnostic)])),
    ...counted([...listings].map((listing) => sealer.seal("listing", listing))),
  ];
}

function recordArguments(scope: string, { minion, record }: StoredResult): (string | number)[] {
  return counted((Object.entries(sealRecord(minion, scope, record)) as [string, string][]).flat());
}

/** Every directory listing that a published compile of the scope has read. */
export async function readListings(redis: Redis, scope: string): Promise<string[]> {
  return (await redis.smembers(keys.of(scope, "listings"))).map((listing) =>
    vault().open("listing", listing),
  );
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
 * Returns false if the run is no longer open, or the batch of this name is done.
 */
export async function stageResults(
  redis: Redis,
  { run, name }: { readonly run: Run; readonly name: string },
  results: readonly StoredResult[],
  entries: ReadonlyMap<string, string | null>,
): Promise<boolean> {
  const args = [run.id, name, ...sharedArguments(results)];
  for (const result of results) {
    const { minion, entry } = result;
    const published = entries.get(minion);
    args.push(minion, entry === published ? "" : entry);
    args.push(...(haveSameRecord(entry, published) ? counted([]) : recordArguments(run.scope, result)));
  }
  return (await runScript(redis, "stage", args)) === 1;
}

/** Publishes one result by itself, if its commits and its grains are still the current ones. */
export function writeResult(
  redis: Redis,
  { identity, scope, run, minion }: { identity: string; scope: string; run: number; minion: StoredMinion },
  result: StoredResult,
): Promise<"written" | "moved" | "skipped"> {
  const { grains, extra = NO_EXTRA } = sealMinion(minion);
  return runScript(redis, "write-one", [
    identity,
    scope,
    run,
    minion.id,
    grains,
    extra,
    result.entry,
    ...sharedArguments([result]),
    ...recordArguments(scope, result),
  ]);
}
