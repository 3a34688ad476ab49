import type { Redis } from "ioredis";
import type { Fault } from "../compile/worktree.js";
import { chunks, execute, milliseconds } from "./connection.js";
import { requireKeyInForce } from "./key-in-force.js";
import { keys } from "./keys.js";
import { runScript } from "./script.js";
import { keyIdOf, vault } from "./vault.js";

export interface StoredTree {
  /** The manifest's digest, as `Vault.nameOf` gives it. Commits with the same files share one. */
  readonly manifest: string;
  readonly commit?: string | undefined;
}

/** What each tree request gave, by its key. Null is a folder that is absent. */
export type StoredSnapshot = Readonly<Record<string, StoredTree | Fault | null>>;

/** Orders fetches by when they began. */
export interface FetchStart {
  readonly tick: number;
  readonly at: number;
}

/** What the latest fetch of a source found. After a failure, `trees` is empty. */
export interface Head extends FetchStart {
  readonly trees: StoredSnapshot;
  readonly failure?: string;
}

export function isStoredTree(tree: StoredSnapshot[string] | undefined): tree is StoredTree {
  return !!tree && "manifest" in tree;
}

export function manifestIdsOf(snapshot: StoredSnapshot): string[] {
  return Object.values(snapshot).flatMap((tree) => (isStoredTree(tree) ? [tree.manifest] : []));
}

export function parseHeads(hash: Record<string, string>): Map<string, Head> {
  return new Map(Object.entries(hash).map(([source, head]) => [source, JSON.parse(head) as Head]));
}

export async function readHeads(redis: Redis): Promise<Map<string, Head>> {
  return parseHeads(await redis.hgetall(keys.heads));
}

export async function startFetch(redis: Redis): Promise<FetchStart> {
  const [tick, time] = await execute<[number, string[]]>(redis.multi().hincrby(keys.meta, "clock", 1).time());
  return { tick, at: milliseconds(time) };
}

/**
 * Runs `upload`, which stores what the head needs, then records the head. A sweep in between may have
 * taken blobs that the upload found present or had just written, so then it starts again.
 */
export async function setHead(
  redis: Redis,
  { identity, source, head }: { identity: string; source: string; head: Head },
  upload?: () => Promise<void>,
): Promise<void> {
  for (;;) {
    const sweeps = upload ? ((await redis.hget(keys.meta, "sweeps")) ?? "0") : "";
    await upload?.();
    if ((await runScript(redis, "set-head", [identity, source, JSON.stringify(head), sweeps])) !== "swept")
      return;
  }
}

const BLOBS_AT_ONCE = 200;

/** `name` is that of a `StoredTree`. */
export async function hasManifest(redis: Redis, name: string): Promise<boolean> {
  return (await redis.hexists(keys.manifests, name)) === 1;
}

/** The blobs go first, so a manifest that is present is complete. */
export async function putManifest(
  redis: Redis,
  { id, text, blobIds }: { id: string; text: string; blobIds: readonly string[] },
  load: (ids: readonly string[]) => Promise<Map<string, Uint8Array>>,
): Promise<void> {
  const sealer = vault();
  const idsByName = new Map(blobIds.map((blobId) => [sealer.nameOf(blobId), blobId]));
  const lacking = await runScript<string[]>(redis, "lacking-blobs", [...idsByName.keys()]);
  for (const piece of chunks(lacking, BLOBS_AT_ONCE)) {
    const blobs = [...(await load(piece.map((name) => idsByName.get(name) as string)))].map(
      ([blobId, content]) => [sealer.nameOf(blobId), sealer.sealBytes(`blob ${blobId}`, content)] as const,
    );
    await requireKeyInForce(redis);
    await redis.hset(keys.blobs, new Map(blobs));
  }
  await requireKeyInForce(redis);
  await redis.hset(keys.manifests, sealer.nameOf(id), sealer.sealBytes(`manifest ${id}`, Buffer.from(text)));
}

export async function readManifestText(redis: Redis, name: string): Promise<string> {
  const sealer = vault();
  // A change of key renames a manifest before it reaches the snapshots that name it.
  for (const candidate of new Set([name, sealer.rename(name)])) {
    const stored = await redis.hgetBuffer(keys.manifests, candidate);
    if (stored)
      return sealer.openBytes(`manifest ${sealer.contentIdOf(name)}`, keyIdOf(candidate), stored).toString();
  }
  throw new Error(`manifest ${name} is no longer in Redis`);
}

/** Leaves out those that are no longer there. */
export async function readBlobs(redis: Redis, ids: readonly string[]): Promise<Map<string, Uint8Array>> {
  const sealer = vault();
  const blobs = new Map<string, Uint8Array>();
  for (const piece of chunks(ids, BLOBS_AT_ONCE)) {
    const contents = await redis.hmgetBuffer(keys.blobs, ...piece.map((id) => sealer.nameOf(id)));
    piece.forEach((id, n) => {
      const content = contents[n];
      if (content) blobs.set(id, sealer.openBytes(`blob ${id}`, sealer.id, content));
    });
  }
  return blobs;
}
