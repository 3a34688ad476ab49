import type { FileChange } from "../../compile/files/reads.js";
import {
  type Fault,
  isFault,
  type Snapshot,
  type TreeRequest,
  type Worktree,
} from "../../compile/files/worktree.js";
import type { Checkout } from "../../sources/checkout/checkout.js";
import { checkoutTopOf } from "../../sources/checkout/top.js";
import type { Config } from "../../config/load.js";
import { Fetcher } from "../../sources/fetcher.js";
import { changesBetween, makeManifest } from "../../sources/manifest.js";
import { openSnapshot, withDataDir } from "../../sources/snapshot.js";
import { SourceError } from "../../sources/source-error.js";
import { UsageError } from "../../values/usage-error.js";
import {
  branchOf,
  type ConfiguredTrees,
  cloneAt,
  noSuchRevision,
  type Repository,
  repositoriesOf,
} from "./repositories.js";

export interface RevisionFlags {
  readonly from?: string;
  readonly to?: string;
  readonly source?: string;
  readonly checkout?: string;
  readonly dataDir?: string;
}

export interface Compared {
  /** A URL, or the top of a checkout. */
  readonly source: string;
  /** The configured branch that the revisions stand in for. */
  readonly ref?: string;
  readonly from: string | null;
  /** Null for the working copy. */
  readonly to: string | null;
}

export interface Sides {
  readonly from: Snapshot;
  readonly to: Snapshot;
  readonly changes: readonly FileChange[] | "all";
  readonly compared: readonly Compared[];
  /** Repositories that lack a revision, and so are as the config gives them on both sides. */
  readonly unmoved: readonly string[];
}

/** The files before and after. It throws a `SourceError` when a remote cannot be fetched. */
export function openSides(
  config: Config,
  requests: readonly TreeRequest[],
  flags: RevisionFlags,
): Promise<Sides> {
  return withDataDir(flags.dataDir, async (dataDir) => {
    const snapshot = await openSnapshot(config, requests, { dataDir });
    for (const tree of snapshot.values())
      if (isFault(tree) && tree.code === "fetch-failed") throw new SourceError(tree.message);
    return sidesOf({ config, requests, snapshot, fetcher: new Fetcher(config, dataDir) }, flags);
  });
}

async function sidesOf(sources: ConfiguredTrees, flags: RevisionFlags): Promise<Sides> {
  const repositories = repositoriesOf(sources, cloneFor(flags, sources.config), flags.source);
  const names = [flags.from, flags.to].flatMap((revision) =>
    revision === undefined ? [] : branchOf(revision),
  );
  const [from, to] = [new Map(sources.snapshot), new Map(sources.snapshot)];
  const compared: Compared[] = [];
  const unmoved: string[] = [];
  const changes: (FileChange[] | "all")[] = [];
  for (const repository of repositories) {
    const newer = flags.to === undefined ? repository.workingCopy() : await repository.find(flags.to);
    const named = flags.from === undefined ? undefined : await repository.find(flags.from);
    const requests = repository.choose(
      names,
      [named, newer].flatMap((version) => version?.commit ?? []),
    );
    const older = flags.from === undefined ? await repository.current(requests) : named;
    const [first] = requests;
    if (first === undefined) continue;
    if (older === undefined || newer === undefined) {
      unmoved.push(repository.name);
      continue;
    }
    for (const request of requests) {
      const [before, after] = [await older.open(request), await newer.open(request)];
      replace(from, request.key, before);
      replace(to, request.key, after);
      changes.push(changesIn(request.key, before, after));
    }
    const ref = first.kind === "git" ? { ref: first.ref } : {};
    compared.push({ source: repository.name, ...ref, from: older.commit ?? null, to: newer.commit ?? null });
  }
  if (compared.length === 0) throw new UsageError(await whyNothing(repositories, flags));
  return {
    from,
    to,
    compared,
    unmoved,
    changes: changes.includes("all") ? "all" : (changes as FileChange[][]).flat(),
  };
}

/** The current folder counts only for a working copy, so that a stale local branch never hides a remote's. */
function cloneFor({ checkout, to }: RevisionFlags, config: Config): Checkout | undefined {
  if (checkout !== undefined) return cloneAt(checkout, config);
  return to === undefined && checkoutTopOf(process.cwd()) ? cloneAt(".", config) : undefined;
}

type Tree = Worktree | Fault | undefined;

function replace(snapshot: Map<string, Worktree | Fault>, key: string, tree: Tree): void {
  if (tree === undefined) snapshot.delete(key);
  else snapshot.set(key, tree);
}

function changesIn(tree: string, before: Tree, after: Tree): FileChange[] | "all" {
  if (before === after) return [];
  if (before === undefined || after === undefined || isFault(before) || isFault(after)) return "all";
  const manifestOf = (files: Worktree) =>
    makeManifest(
      files.paths(),
      files.paths().map((path) => files.blobId(path)),
      files.commit,
      files.links,
    );
  const changes = changesBetween(manifestOf(before), manifestOf(after));
  return changes === "all" ? changes : changes.map((change) => ({ ...change, tree }));
}

async function whyNothing(
  repositories: readonly Repository[],
  { from, to, source }: RevisionFlags,
): Promise<string> {
  if (repositories.length === 0) {
    return source === undefined
      ? "there is nothing to compare: the config has no git remote, and none of its folders is in a git checkout"
      : `--source ${source} is not the URL or branch of a git remote in the config, nor a folder in a git checkout`;
  }
  const places = repositories.map(({ name }) => name).join(" or ");
  for (const [flag, revision] of Object.entries({ from, to })) {
    if (revision === undefined) continue;
    if ((await Promise.all(repositories.map((repository) => repository.find(revision)))).some(Boolean))
      continue;
    return `--${flag}: ${await noSuchRevision(repositories, revision)}`;
  }
  if (to === undefined && !repositories.some((repository) => repository.workingCopy()))
    return `there is no working copy of ${places} here. Give --to a revision, or --checkout the folder of a clone`;
  return `no one repository has both revisions and the pillar's files; looked in ${places}`;
}
