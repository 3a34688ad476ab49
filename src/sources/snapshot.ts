import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { GitRemote } from "../compile/config.js";
import {
  type Fault,
  isFault,
  type Snapshot,
  type TreeRequest,
  type Worktree,
} from "../compile/files/worktree.js";
import type { Config } from "../config/load.js";
import { prepareDataDir } from "./data-folder.js";
import { byRemote, Fetcher } from "./fetcher.js";
import { openFolder } from "./folder.js";
import type { ResolveOptions } from "./git/source.js";
import { blobsOf, type Manifest, manifestWorktree } from "./manifest.js";
import { SourceError } from "./source-error.js";

/** Git trees with their content. It survives a structured clone, so other processes can have the same commits. */
export interface GitTrees {
  /** It may also have a folder as of some commit, which is undefined if it was absent then. */
  readonly manifests: Map<string, Manifest | Fault | undefined>;
  readonly blobs: Map<string, Uint8Array>;
}

export interface SnapshotOptions extends ResolveOptions {
  /** Where clones are kept. Without it they go in a temporary folder, which is gone on return. */
  readonly dataDir?: string | undefined;
  /** From `fetchGitTrees`. With it, nothing is fetched. */
  readonly git?: GitTrees | undefined;
}

/** sshd starts to drop connections when ten are signing in together. */
const FETCHES_AT_ONCE = 6;

/** The files for a compile that runs once. A source that cannot be had is a fault in the result. */
export async function openSnapshot(
  config: Config,
  requests: readonly TreeRequest[],
  options: SnapshotOptions = {},
): Promise<Snapshot> {
  const { manifests, blobs } = options.git ?? (await fetchGitTrees(config, requests, options));
  const snapshot = new Map<string, Worktree | Fault>();
  for (const [key, manifest] of manifests)
    if (manifest)
      snapshot.set(
        key,
        isFault(manifest) ? manifest : manifestWorktree(manifest, (id) => blobs.get(id) as Uint8Array),
      );
  for (const request of requests) {
    if (request.kind !== "folder" || manifests.has(request.key)) continue;
    const worktree = await openFolder(request.path, config, options.dataDir);
    if (worktree !== undefined) snapshot.set(request.key, worktree);
  }
  return snapshot;
}

/** Fetches each remote among `requests` once, and reads its trees whole. Folder requests are left out. */
export async function fetchGitTrees(
  config: Config,
  requests: readonly TreeRequest[],
  options: SnapshotOptions = {},
): Promise<GitTrees> {
  const trees: GitTrees = { manifests: new Map(), blobs: new Map() };
  const groups = byRemote(requests);
  if (groups.length === 0) return trees;
  if (options.dataDir !== undefined) prepareDataDir(options.dataDir);
  return withDataDir(options.dataDir, async (dataDir) => {
    const fetcher = new Fetcher(config, dataDir);
    const waiting = groups.values();
    const takeTurns = async (): Promise<void> => {
      for (const [remote, group] of waiting) await addTrees(trees, fetcher, remote, group, options);
    };
    await Promise.all(Array.from({ length: FETCHES_AT_ONCE }, takeTurns));
    return trees;
  });
}

/** With none given, it lends a temporary one. */
export async function withDataDir<T>(
  given: string | undefined,
  work: (dataDir: string) => Promise<T>,
): Promise<T> {
  const dataDir = given ?? (await mkdtemp(join(tmpdir(), "pillarline-")));
  try {
    return await work(dataDir);
  } finally {
    if (given === undefined) await rm(dataDir, { recursive: true, force: true });
  }
}

async function addTrees(
  trees: GitTrees,
  fetcher: Fetcher,
  remote: GitRemote,
  requests: readonly TreeRequest[],
  options: ResolveOptions,
): Promise<void> {
  try {
    await fetcher.fetch(remote, options);
    const manifests = await fetcher.resolve(requests, options);
    for (const request of requests) {
      const manifest = manifests.get(request.key) as Manifest | Fault;
      trees.manifests.set(request.key, manifest);
      if (isFault(manifest)) continue;
      const lacking = blobsOf(manifest).filter((id) => !trees.blobs.has(id));
      for (const [id, blob] of await fetcher.readBlobs(request, manifest, lacking, options))
        trees.blobs.set(id, blob);
    }
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    for (const { key } of requests)
      trees.manifests.set(key, { code: "fetch-failed", message: error.message });
  }
}
