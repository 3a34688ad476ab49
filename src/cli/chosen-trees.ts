// `--checkout` and `--rev`: the files of a working copy or a revision, in place of those that the config names.
import { isFault, type TreeRequest, type Worktree } from "../compile/files/worktree.js";
import type { Config } from "../config/load.js";
import { byRemote, Fetcher } from "../sources/fetcher.js";
import { makeManifest } from "../sources/manifest.js";
import { fetchGitTrees, type GitTrees, openSnapshot, withDataDir } from "../sources/snapshot.js";
import { SourceError } from "../sources/source-error.js";
import { UsageError } from "../values/usage-error.js";

export interface ChosenFlags {
  readonly checkout?: string;
  readonly rev?: string;
  readonly dataDir?: string;
}

export async function fetchChosenTrees(
  config: Config,
  requests: readonly TreeRequest[],
  { checkout, rev, dataDir: given }: ChosenFlags,
): Promise<GitTrees> {
  if (checkout === undefined && rev === undefined) return fetchGitTrees(config, requests, { dataDir: given });
  const { branchOf, cloneAt, noSuchRevision, repositoriesOf } = await import("./diff/repositories.js");
  const clone = checkout === undefined ? undefined : cloneAt(checkout, config);
  // So that it works with no network and no credentials.
  const atHand = byRemote(requests).flatMap(([{ url }, group]): TreeRequest[] => {
    const hasIt = clone?.isCloneOf(url, undefined) && (rev === undefined || clone.find(rev));
    return hasIt && group.every(({ ref }) => ref === group[0]?.ref) ? group : [];
  });
  return withDataDir(given, async (dataDir) => {
    const others = requests.filter((request) => !atHand.includes(request));
    const trees = await fetchGitTrees(config, others, { dataDir });
    const snapshot = await openSnapshot(config, [], { git: trees });
    const sources = { config, requests, snapshot, fetcher: new Fetcher(config, dataDir) };
    // A folder is its own working copy.
    const repositories = repositoriesOf(sources, clone, undefined).filter(
      ({ isRemote }) => isRemote || rev !== undefined,
    );
    const names = [rev && branchOf(rev), clone?.branch()].flatMap((name) => name || []);
    let isFound = false;
    for (const repository of repositories) {
      const version =
        rev === undefined ? repository.workingCopy() : await repository.find(rev).catch(asUsageError);
      if (version === undefined) continue;
      for (const request of repository.choose(names, version.commit ? [version.commit] : [])) {
        const tree = await version.open(request);
        trees.manifests.set(
          request.key,
          tree === undefined || isFault(tree) ? tree : manifestOf(tree, trees),
        );
        isFound = true;
      }
    }
    if (isFound) return trees;
    if (rev !== undefined)
      throw new UsageError(`--rev: ${await noSuchRevision(repositories, rev).catch(asUsageError)}`);
    if (requests.some((request) => request.kind === "folder" && clone?.holds(request.path))) return trees;
    throw new UsageError(`--checkout: ${clone?.top} is not a clone of a git remote in the config`);
  });
}

function asUsageError(error: unknown): never {
  throw error instanceof SourceError ? new UsageError(error.message) : error;
}

function manifestOf(tree: Worktree, { blobs }: GitTrees) {
  const contents = tree.paths().map((path) => {
    const content = tree.read(path);
    if (isFault(content)) return content;
    blobs.set(tree.blobId(path), content);
    return tree.blobId(path);
  });
  return makeManifest(tree.paths(), contents, tree.commit, tree.links);
}
