import type { Redis } from "ioredis";
import type { Fault } from "../compile/files/worktree.js";
import { blobsOf, type Manifest } from "../sources/manifest.js";
import { collectGarbage } from "../store/collect.js";
import { vault } from "../store/encryption/vault.js";
import {
  hasManifest,
  isStoredTree,
  putManifest,
  readManifestText,
  type StoredSnapshot,
  type StoredTree,
} from "../store/trees.js";
import type { Context } from "./setup.js";

export function toStoredTree({ digest, commit }: Manifest): StoredTree {
  return { manifest: vault().nameOf(digest), commit };
}

/** The commit is left out, so that commits with the same files share one stored manifest. */
export async function uploadManifest(
  redis: Redis,
  manifest: Manifest,
  load: (ids: readonly string[]) => Promise<Map<string, Uint8Array>>,
): Promise<void> {
  if (await hasManifest(redis, toStoredTree(manifest).manifest)) return;
  const text = JSON.stringify({ ...manifest, commit: undefined });
  await putManifest(redis, { id: manifest.digest, text, blobIds: blobsOf(manifest) }, load);
}

export async function downloadManifest(redis: Redis, tree: StoredTree): Promise<Manifest> {
  return { ...(JSON.parse(await readManifestText(redis, tree.manifest)) as Manifest), commit: tree.commit };
}

export async function downloadManifests(
  redis: Redis,
  snapshot: StoredSnapshot,
): Promise<Map<string, Manifest | Fault>> {
  const manifests = new Map<string, Manifest | Fault>();
  for (const [key, tree] of Object.entries(snapshot)) {
    if (tree) manifests.set(key, isStoredTree(tree) ? await downloadManifest(redis, tree) : tree);
  }
  return manifests;
}

export function collectUnused({ redis, config }: Context, hasStrayBlobs = false): Promise<void> {
  const blobIdsOf = (text: string) => blobsOf(JSON.parse(text) as Manifest);
  return collectGarbage(redis, config.settings.kept_versions, blobIdsOf, hasStrayBlobs);
}
