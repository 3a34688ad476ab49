import type { Redis } from "ioredis";
import type { Fault } from "../compile/files/worktree.js";
import { requireKeyInForce } from "./encryption/key-in-force.js";
import { keyIdOf, vault } from "./encryption/vault.js";
import { keys } from "./keys.js";
import { chunks } from "./redis/commands.js";
import { counted, runScript } from "./script.js";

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
  const [tick, at] = await runScript<[number, number]>(redis, "start-fetch", []);
  return { tick, at };
}

/** Runs `upload`, which stores what the head needs, then records the head. If a sweep came between, it starts again. */
export async function setHead(
  redis: Redis,
  { identity, source, head }: { identity: string; source: string; head: Head },
  upload?: () => Promise<void>,
): Promise<void> {
  const args = [identity, source, JSON.stringify(head), ...counted(manifestIdsOf(head.trees))];
  do await upload?.();
  while ((await runScript(redis, "set-head", args)) === "swept");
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
  const args = [
    sealer.nameOf(id),
    sealer.sealBytes(`manifest ${id}`, Buffer.from(text)),
    ...idsByName.keys(),
  ];
  for (;;) {
    await requireKeyInForce(redis);
    const lacking = await runScript<string[]>(redis, "put-manifest", args);
    if (lacking.length === 0) return;
    for (const piece of chunks(lacking, BLOBS_AT_ONCE)) {
      const blobs = [...(await load(piece.map((name) => idsByName.get(name) as string)))].map(
        ([blobId, content]) => [sealer.nameOf(blobId), sealer.sealBytes(`blob ${blobId}`, content)] as const,
      );
      if (blobs.length < piece.length) throw new Error(`some files of manifest ${id} are missing`);
      await requireKeyInForce(redis);
      await redis.hset(keys.blobs, new Map(blobs));
    }
  }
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
