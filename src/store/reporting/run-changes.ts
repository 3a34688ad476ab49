// What each run did, recorded as it did it: its files, and a digest of each changed pillar before and after. No
// value is kept. A diff is compiled again on request, and counts only if it gives those digests.
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { digest } from "../digest.js";
import type { StoredSnapshot } from "../../release/snapshot.js";
import { keys } from "../keys.js";
import { readRecords } from "../read-records.js";
import type { GrainFields } from "../record.js";
import { chunks } from "../redis/commands.js";
import { readFields, scanFields } from "../scan.js";
import { type Command, compareAndSet, type Guard } from "../script.js";
import type { Store } from "../store.js";

export interface RunFiles {
  /** Null for a first run. */
  readonly from: StoredSnapshot | null;
  readonly to: StoredSnapshot;
  /** What some minions read in place of both, as a rollout was under way. */
  readonly ahead?: StoredSnapshot | undefined;
  readonly configDigests: readonly [from: string | null, to: string];
}

/** A digest is empty for a failure, and null where the minion was not there. */
export type PillarChange = readonly [
  minion: string,
  before: string | null,
  after: string | null,
  hasNewGrains: 0 | 1,
];

/** So that one minion's history reads little, and no command grows large. */
const SHARDS = 16;
const MOST_FORMER_GRAINS = 5;
const AT_ONCE = 200;

const shardOf = (minion: string): number => digest(minion, 1).charCodeAt(0) % SHARDS;

export function packText(content: unknown): string {
  return deflateRawSync(JSON.stringify(content), { level: 1 }).toString("base64");
}

export function unpackText<T>(text: string): T {
  return JSON.parse(inflateRawSync(Buffer.from(text, "base64")).toString()) as T;
}

const pack = ({ cipher }: Store, content: unknown): string => cipher.seal("changes", packText(content));
const unpack = <T>({ cipher }: Store, stored: string): T => unpackText(cipher.open("changes", stored));

/** It drops those of the runs before `oldest`. Returns false if a guard ceases to hold. */
export async function recordChanges(
  store: Store,
  { env, run, oldest }: { readonly env: string; readonly run: number; readonly oldest: number },
  files: RunFiles,
  changes: readonly PillarChange[],
  guards: readonly Guard[],
): Promise<boolean> {
  const hash = keys.of(env, "run-changes");
  const shards = Array.from({ length: SHARDS }, (): PillarChange[] => []);
  for (const change of changes) shards[shardOf(change[0])]?.push(change);
  const unwanted = (await scanFields(store, hash)).filter(
    (field) => Number.parseInt(field) === run || Number.parseInt(field) < oldest,
  );
  const writes: Command[] = [
    ...chunks(unwanted, AT_ONCE).map((fields) => ["HDEL", hash, ...fields]),
    ...shards.flatMap((shard, n) =>
      shard.length > 0 ? [["HSET", hash, `${run} ${n}`, pack(store, shard)]] : [],
    ),
    ["HSET", hash, run, pack(store, files)],
  ];
  for (const slice of chunks(writes, changes.length > 5000 ? 1 : writes.length))
    if (!(await compareAndSet(store, guards, slice))) return false;
  return true;
}

/** Undefined if nothing is recorded of the run. With a minion, it has only that one's change. */
export async function readChanges(
  store: Store,
  env: string,
  run: number,
  minion?: string,
): Promise<(RunFiles & { readonly changes: readonly PillarChange[] }) | undefined> {
  const shards = minion === undefined ? [...Array(SHARDS).keys()] : [shardOf(minion)];
  const [files, ...parts] = await store.redis.hmget(
    keys.of(env, "run-changes"),
    String(run),
    ...shards.map((n) => `${run} ${n}`),
  );
  if (!files) return undefined;
  const changes = parts.flatMap((part) => (part ? unpack<PillarChange[]>(store, part) : []));
  return { ...unpack<RunFiles>(store, files), changes: changes.filter(([id]) => id === (minion ?? id)) };
}

/** The grains that each minion's earlier pillars were compiled from, the latest first. */
export async function readFormerGrains(
  store: Store,
  env: string,
  minions: readonly string[],
): Promise<Map<string, GrainFields[]>> {
  const found = await readFields(store, keys.of(env, "former-grains"), minions, AT_ONCE);
  return new Map([...found].map(([minion, stored]) => [minion, unpack<GrainFields[]>(store, stored)]));
}

/** Call it before new grains replace these minions' records. */
export async function keepFormerGrains(store: Store, env: string, minions: readonly string[]): Promise<void> {
  for (const slice of chunks(minions, AT_ONCE)) {
    const [{ records }, known] = await Promise.all([
      readRecords(store, env, slice),
      readFormerGrains(store, env, slice),
    ]);
    const fields = slice.flatMap((minion, n) => {
      const { grains, absent_grains } = records[n] ?? {};
      const earlier = (known.get(minion) ?? []).filter(
        (some) => some.grains !== grains || some.absent_grains !== absent_grains,
      );
      return grains === undefined
        ? []
        : [minion, pack(store, [{ grains, absent_grains }, ...earlier].slice(0, MOST_FORMER_GRAINS))];
    });
    if (fields.length > 0)
      await compareAndSet(
        store,
        [["HEXISTS", keys.environments, env, "1"]],
        [["HSET", keys.of(env, "former-grains"), ...fields]],
      );
  }
}
