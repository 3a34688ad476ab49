import type { Redis } from "ioredis";
import { vault } from "./encryption/vault.js";
import { keys } from "./keys.js";
import { readAtOneMoment } from "./redis/commands.js";
import { discardRun } from "./runs.js";
import { counted, runScript } from "./script.js";
import { manifestIdsOf, parseHeads, readManifestText, type StoredSnapshot } from "./trees.js";
import { readKeptSnapshots } from "./versions.js";

/**
 * Deletes what dead runs staged, and the manifests and blobs that no head, publish, run or operator needs. Blobs
 * are looked through only when a manifest goes, or an upload is known to have been cut short.
 */
export async function collectGarbage(
  redis: Redis,
  keptVersions: number,
  blobIdsOf: (manifest: string) => Iterable<string>,
  hasStrayBlobs = false,
): Promise<void> {
  for (const id of await redis.hkeys(keys.runs)) {
    if (!(await redis.exists(keys.run(id)))) await discardRun(redis, id);
  }

  const [, rootChanges, scopes, heads, open, manifests] = await readAtOneMoment<
    [string | null, string[], Record<string, string>, string[], string[]]
  >(redis, (reads) =>
    reads
      .hget(keys.meta, "root-changes")
      .hkeys(keys.scopes)
      .hgetall(keys.heads)
      .hvals(keys.runs)
      .hkeys(keys.manifests),
  );
  // Read after the open runs, so that a run which publishes meanwhile is seen as one or the other.
  const published = await Promise.all(scopes.map((scope) => redis.hget(keys.of(scope, "state"), "snapshot")));
  const snapshots = [...open, ...published].map((text) => JSON.parse(text ?? "{}") as StoredSnapshot);
  for (const head of parseHeads(heads).values()) snapshots.push(head.trees);
  snapshots.push(...(await readKeptSnapshots(redis, scopes, keptVersions)));

  const sealer = vault();
  const used = new Set(snapshots.flatMap(manifestIdsOf).flatMap((name) => [name, sealer.rename(name)]));
  const unused = manifests.filter((id) => !used.has(id));
  if (unused.length === 0 && !hasStrayBlobs) return;

  const unusedBlobs = new Set(await redis.hkeys(keys.blobs));
  // An old version lacks its files if `keptVersions` has been raised since.
  for (const id of manifests.filter((manifest) => used.has(manifest))) {
    for (const blobId of blobIdsOf(await readManifestText(redis, id)))
      unusedBlobs.delete(sealer.nameOf(blobId));
  }
  await runScript(redis, "sweep", [rootChanges ?? "0", ...counted(unused), ...counted([...unusedBlobs])]);
}
