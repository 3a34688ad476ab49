// The repositories in which `--from`, `--to` and `--rev` can name a revision.
import { resolve } from "node:path";
import type { GitRemote } from "../../compile/config.js";
import {
  type Fault,
  isFault,
  type Snapshot,
  type TreeRequest,
  type Worktree,
} from "../../compile/files/worktree.js";
import { Checkout } from "../../sources/checkout/checkout.js";
import { checkoutTopOf, realPathOf } from "../../sources/checkout/top.js";
import type { Config } from "../../config/load.js";
import { byRemote, type Fetcher } from "../../sources/fetcher.js";
import type { GitRequest } from "../../sources/git/source.js";
import { blobsOf, type Manifest, manifestWorktree } from "../../sources/manifest.js";
import { didYouMean } from "../../values/suggest.js";
import { UsageError } from "../../values/usage-error.js";

/** One state of a repository. */
export interface Version {
  /** Absent for a working copy, and for a configured branch that is missing. */
  readonly commit: string | undefined;
  /** Gives `undefined` for a folder that is absent. */
  open(request: TreeRequest): Promise<Worktree | Fault | undefined>;
}

export interface Repository {
  /** A URL, or the top of a checkout. */
  readonly name: string;
  readonly isRemote: boolean;
  find(revision: string): Promise<Version | undefined>;
  workingCopy(): Version | undefined;
  /** What is compared from when no revision is given. */
  current(requests: readonly TreeRequest[]): Promise<Version | undefined>;
  /** Those of its trees that the two revisions stand for. */
  choose(names: readonly string[], commits: readonly string[]): readonly TreeRequest[];
  refNames(): Promise<readonly string[]>;
}

export interface ConfiguredTrees {
  readonly config: Config;
  readonly requests: readonly TreeRequest[];
  /** Every tree as the config gives it. */
  readonly snapshot: Snapshot;
  readonly fetcher: Fetcher;
}

/** @param only A URL, a configured branch or a folder, which leaves out every other source. */
export function repositoriesOf(
  sources: ConfiguredTrees,
  clone: Checkout | undefined,
  only: string | undefined,
): Repository[] {
  const isWanted = (request: TreeRequest) =>
    only === undefined ||
    (request.kind === "git"
      ? [request.remote.url, request.ref].includes(only)
      : `${realPathOf(request.path)}/`.startsWith(`${realPathOf(resolve(only))}/`));
  const requests = sources.requests.filter(isWanted);
  const folders = new Map<string, Folder[]>();
  for (const request of requests) {
    const top = request.kind === "folder" ? checkoutTopOf(request.path) : undefined;
    if (top !== undefined) folders.set(top, [...(folders.get(top) ?? []), request as Folder]);
  }
  return [
    ...[...folders].map(([top, group]) => localRepository(new Checkout(top, sources.config), group, sources)),
    ...byRemote(requests).map(([remote, group]) => remoteRepository(remote, group, sources, clone)),
  ];
}

export function cloneAt(folder: string, config: Config): Checkout {
  const top = checkoutTopOf(resolve(folder));
  if (top === undefined) throw new UsageError(`${folder} is not in a git checkout`);
  return new Checkout(top, config);
}

/** The branch that a revision such as `origin/main~2` is of. */
export function branchOf(revision: string): string {
  return revision.replace(/^origin\/|[~^].*/g, "");
}

export async function noSuchRevision(repositories: readonly Repository[], revision: string): Promise<string> {
  const places = repositories.map(({ name }) => name).join(" or ") || "any source";
  const known = await Promise.all(repositories.map((repository) => repository.refNames()));
  return `there is no branch, tag or commit "${revision}" in ${places}${didYouMean(revision, known.flat())}`;
}

type Folder = Extract<TreeRequest, { kind: "folder" }>;

function localRepository(
  checkout: Checkout,
  folders: readonly Folder[],
  { snapshot }: ConfiguredTrees,
): Repository {
  const find = async (revision: string): Promise<Version | undefined> => {
    const commit = checkout.find(revision);
    return commit
      ? { commit, open: (request) => checkout.folderAt((request as Folder).path, commit) }
      : undefined;
  };
  return {
    name: checkout.top,
    isRemote: false,
    find,
    workingCopy: () => ({ commit: undefined, open: async ({ key }) => snapshot.get(key) }),
    current: () => find("HEAD"),
    // A folder that is only on disk may be new, but a checkout that tracks none of them is not a source.
    choose: (_names, commits) =>
      folders.some(({ path }) =>
        [...commits, checkout.find("HEAD")].some((commit) => commit && checkout.tracks(path, commit)),
      )
        ? folders
        : [],
    refNames: async () => checkout.refNames(),
  };
}

function remoteRepository(
  remote: GitRemote,
  requests: readonly GitRequest[],
  { snapshot, fetcher }: ConfiguredTrees,
  candidate: Checkout | undefined,
): Repository {
  const commitOf = ({ key }: TreeRequest) => {
    const tree = snapshot.get(key);
    return tree && !isFault(tree) ? tree.commit : undefined;
  };
  const clone = requests.some((request) => candidate?.isCloneOf(remote.url, commitOf(request)))
    ? candidate
    : undefined;
  const inClone = (
    commit: string | undefined,
    open: (root: string) => ReturnType<Version["open"]>,
  ): Version => ({
    commit,
    async open(request) {
      const { root } = (request as GitRequest).remote;
      const message = `the root "${root}" is not a folder in ${clone?.top}`;
      return (await open(root)) ?? { code: "git-root-not-found", message };
    },
  });
  return {
    name: remote.url,
    isRemote: true,
    async find(revision) {
      const local = clone?.find(revision);
      if (clone && local) return inClone(local, (root) => clone.rootAt(root, local));
      const commit = (await fetcher.describeCommit(remote, revision))?.id;
      return commit ? { commit, open: (request) => fetchedTree(fetcher, request, commit) } : undefined;
    },
    workingCopy: () => clone && inClone(undefined, (root) => clone.rootOnDisk(root)),
    current: async ([first]) => ({
      commit: first && commitOf(first),
      open: async ({ key }) => snapshot.get(key),
    }),
    choose(names, commits) {
      // One repository is often listed once for each environment, and a change is meant for only one of them.
      const matches = [
        ...names.map((name) => requests.find(({ ref }) => ref === name)),
        ...commits.map((commit) => requests.find((request) => commitOf(request) === commit)),
        requests.find((request) => request.ref === request.remote.base),
        requests[0],
      ];
      return requests.filter(({ ref }) => ref === matches.find(Boolean)?.ref);
    },
    refNames: async () =>
      [...(await fetcher.fetch(remote)).keys()].map((ref) => ref.replace(/^refs\/\w+\//, "")),
  };
}

async function fetchedTree(
  fetcher: Fetcher,
  request: TreeRequest,
  commit: string,
): Promise<Worktree | Fault> {
  const manifests = await fetcher.resolve([request], { revisions: new Map([[request.key, commit]]) });
  const manifest = manifests.get(request.key) as Manifest | Fault;
  if (isFault(manifest)) return manifest;
  const blobs = await fetcher.readBlobs(request, manifest, blobsOf(manifest));
  return manifestWorktree(manifest, (id) => blobs.get(id) as Uint8Array);
}
