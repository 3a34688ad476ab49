import { openRecord, type RecordHash, sealRecord } from "./encryption/sealed-record.js";
import { NO_EXTRA, type StoredMinion, sealMinion } from "./inventory.js";
import { keys } from "./keys.js";
import type { StoredRecord } from "./record.js";
import { execute } from "./redis/commands.js";
import { firstSeen } from "./reporting/failures.js";
import { isBatchOpen, isOpen, type Run } from "./runs.js";
import { scanSet } from "./scan.js";
import { counted, fieldIs, runScript, type Step } from "./script.js";
import { configIs, markingOf, stateIs } from "./state.js";
import type { Store } from "./store.js";
import type { EnvironmentView } from "./view.js";

/** Everything that is stored about one compile. */
export interface StoredResult {
  readonly minion: string;
  readonly record: StoredRecord;
  /** See `formatEntry`. */
  readonly entry: string;
  /** The entry that the minion had when it was compiled. */
  readonly entryBefore: string | null;
  /** Masked diagnostics as JSON, by cause id. */
  readonly causes: readonly (readonly [id: string, diagnostic: string])[];
  readonly listings: readonly string[];
  /** Whether its pillar may hold a secret that was decrypted for it. */
  readonly hasSecrets: boolean;
}

function sharedArguments({ cipher }: Store, results: readonly StoredResult[]): (string | number)[] {
  const causes = new Map(results.flatMap((result) => result.causes));
  const listings = new Set(results.flatMap((result) => result.listings));
  return [
    ...counted([...causes].flatMap(([id, diagnostic]) => [id, cipher.seal("cause", diagnostic)])),
    ...counted([...listings].map((listing) => cipher.seal("listing", listing))),
  ];
}

function recordFields({ cipher }: Store, env: string, { minion, record }: StoredResult): string[] {
  return (Object.entries(sealRecord(cipher, minion, env, record)) as [string, string][]).flat();
}

/** Every directory listing that a published compile of the environment has read. */
export async function readListings(store: Store, env: string): Promise<string[]> {
  return (await scanSet(store, keys.of(env, "listings"))).map((listing) =>
    store.cipher.open("listing", listing),
  );
}

/**
 * Sets aside the results that differ from their minion's entry. Returns false if the run is closed, or another
 * worker has finished the batch: one that was frozen must not change what the gate has seen.
 */
export async function stageResults(
  store: Store,
  { run, name }: { readonly run: Run; readonly name: string },
  results: readonly StoredResult[],
): Promise<boolean> {
  const args = [run.id, ...sharedArguments(store, results)];
  for (const result of results) {
    const { minion, entry, entryBefore } = result;
    const isSameRecord = entryBefore?.startsWith(entry.slice(0, entry.indexOf(" ") + 1));
    const fields = isSameRecord ? [] : recordFields(store, run.env, result);
    args.push(minion, entry === entryBefore ? "" : entry, ...counted(fields));
  }
  return (await runScript(store, "stage", args, [isOpen(run.id), isBatchOpen(run.id, name)])) === 1;
}

/** For each minion: the last pillar that it had, and the one that the run has staged. Both are encoded. */
export async function readPillarSides(
  store: Store,
  run: Run,
  minions: readonly string[],
): Promise<[before: string | undefined, after: string | undefined][]> {
  const reads = store.redis.pipeline();
  for (const minion of minions) {
    reads.hgetall(keys.record(minion, run.env)).hgetall(keys.lastGood(minion, run.env));
    reads.hgetall(keys.staged(run.id, `record:${minion}`));
  }
  const hashes = await execute<RecordHash[]>(reads);
  return minions.map((minion, n) => {
    const pillarAt = (at: number) => {
      const record = openRecord(store.cipher, minion, run.env, hashes[3 * n + at] ?? {});
      return record?.pillar ?? record?.outline;
    };
    return [pillarAt(0) ?? pillarAt(1), pillarAt(2)];
  });
}

export function putResultStep(store: Store, view: EnvironmentView, result: StoredResult): Step {
  const { env, environment, now, rollout } = view;
  const args = [
    env,
    result.minion,
    result.entry,
    JSON.stringify(firstSeen(environment, now)),
    ...sharedArguments(store, [result]),
    ...counted(recordFields(store, env, result)),
    ...markingOf(rollout),
  ];
  return { script: "write-one", args };
}

/**
 * Stores one result of the routed release by itself, if nothing has changed since the view. An open run was
 * planned without knowing what this compile read, so then the minion stays pending.
 */
export async function writeResult(
  store: Store,
  view: EnvironmentView,
  minion: StoredMinion,
  result: StoredResult,
): Promise<void> {
  const { env } = view;
  const { grains, extra = NO_EXTRA } = sealMinion(store, minion);
  const storedExtra = await store.redis.hget(keys.extras, minion.id);
  if ((storedExtra ?? NO_EXTRA) !== extra) return;
  const { script, args } = putResultStep(store, view, result);
  await runScript(store, script, args, [
    configIs(view.configInForce),
    ...stateIs(env, view.state, "published", "snapshot", "rollout_id"),
    ...stateIs(env, {}, "latest", "switch", "lacks"),
    fieldIs(keys.inventory, minion.id, grains),
    fieldIs(keys.extras, minion.id, storedExtra),
    fieldIs(keys.of(env, "index"), minion.id, result.entryBefore),
  ]);
}
