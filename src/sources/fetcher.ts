import type { GitRemote } from "../compile/config.js";
import type { Fault, TreeRequest } from "../compile/files/worktree.js";
import type { Config } from "../config/load.js";
import { FolderSource } from "./folder-source.js";
import type { GitHistory } from "./git/blame.js";
import { pathInRepository } from "./git/paths.js";
import type { FetchOptions } from "./git/repository.js";
import type { CommitInfo, GitRequest, GitSource, ResolveOptions } from "./git/source.js";
import type { Manifest } from "./manifest.js";
import { SourceError } from "./source-error.js";

/** As an explanation gives it. `file` is what templates call it, and `commit` the one that its tree is at. */
export interface SourceLine {
  readonly treeId?: string | undefined;
  readonly commit?: string | undefined;
  readonly file: string | null;
  readonly line: number | null;
}

export interface FetcherOptions {
  /** Hears of upkeep that failed and left every result right. */
  readonly warn?: (message: string) => void;
  /** How long `withHistory` waits for history to be fetched, before it throws. The fetch goes on. */
  readonly historyWaitMs?: number | undefined;
}

/**
 * Turns requests into manifests and blobs, for git remotes and folders alike. Keep one for the life of
 * the process, since it remembers what it has read. Several processes may share a data folder. A method
 * that cannot reach or read its source throws a `SourceError`, whose message holds no secret.
 *
 *     await fetcher.fetch(remote);
 *     const manifest = (await fetcher.resolve([request])).get(request.key);
 *     const blobs = await fetcher.readBlobs(request, manifest, blobsOf(manifest));
 */
export class Fetcher {
  private readonly remotes = new Map<string, GitSource>();
  private readonly folders = new Map<string, FolderSource>();

  constructor(
    private readonly config: Config,
    private readonly dataDir: string,
    private readonly options: FetcherOptions = {},
  ) {}

  /** Brings the clone up to date, and gives its refs by full name. Remotes with one `id` need one fetch. */
  async fetch(remote: GitRemote, options: FetchOptions = {}): Promise<ReadonlyMap<string, string>> {
    return (await this.gitSource(remote)).fetch(options);
  }

  /**
   * By request key. A remote is read as this fetcher last fetched it, or else as it is on disk; only one
   * with no sound clone is fetched, or its history if a commit is not there. A folder is scanned now, and has no entry if it is absent.
   */
  async resolve(
    requests: readonly TreeRequest[],
    options: ResolveOptions = {},
  ): Promise<Map<string, Manifest | Fault>> {
    const manifests = new Map<string, Manifest | Fault>();
    for (const [remote, group] of byRemote(requests)) {
      for (const [key, manifest] of await (await this.gitSource(remote)).resolve(group, options))
        manifests.set(key, manifest);
    }
    for (const request of requests) {
      const manifest = request.kind === "folder" ? await this.folderSource(request.path).scan() : undefined;
      if (manifest !== undefined) manifests.set(request.key, manifest);
    }
    return manifests;
  }

  /** The content of some of `blobsOf(manifest)`, by id. If a folder has changed since, resolve it again. */
  async readBlobs(
    request: TreeRequest,
    manifest: Manifest,
    ids: readonly string[],
    options: FetchOptions = {},
  ): Promise<Map<string, Uint8Array>> {
    if (request.kind === "folder") return this.folderSource(request.path).readBlobs(manifest, ids);
    return (await this.gitSource(request.remote)).readBlobs(ids, options);
  }

  /** `revision` is a branch, a tag, `HEAD` or a commit id, and may end in `~N` or `^N`. */
  async describeCommit(
    remote: GitRemote,
    revision: string,
    options: FetchOptions = {},
  ): Promise<CommitInfo | undefined> {
    return (await this.gitSource(remote)).describe(remote, revision, options);
  }

  /** Gives undefined if one of the commits cannot be had. `work` starts again if it turns out to need earlier ones. */
  async withHistory<T>(
    remote: GitRemote,
    commits: readonly (string | undefined)[],
    work: (history: GitHistory) => Promise<T>,
  ): Promise<T | undefined> {
    return (await this.gitSource(remote)).withHistory(
      commits.flatMap((commit) => commit ?? []),
      work,
      { historyWaitMs: this.options.historyWaitMs },
    );
  }

  /** The commit that wrote a line in one of these trees. Null if it is not known, as for a folder. */
  async authorOf(
    requests: readonly TreeRequest[],
    { treeId, commit, file, line }: SourceLine,
  ): Promise<Omit<CommitInfo, "parents"> | null> {
    const request = requests.find(({ key }) => key === treeId);
    if (request?.kind !== "git" || !commit || !file || !line) return null;
    const { remote } = request;
    try {
      const id = await this.withHistory(remote, [commit], (history) =>
        history.authorOf(commit, pathInRepository(remote, file), line),
      );
      const found = id && (await this.describeCommit(remote, id));
      if (!found) return null;
      const { parents: _parents, ...author } = found;
      return author;
    } catch (error) {
      if (error instanceof SourceError) return null;
      throw error;
    }
  }

  /** Why the commit is not to be trusted, if the config asks for signatures and it has no good one. */
  async doubtAbout(
    remote: GitRemote,
    commit: string,
    options: FetchOptions = {},
  ): Promise<string | undefined> {
    const { allowed_signers, signing_keys } = this.config.settings.git;
    if (allowed_signers === undefined && signing_keys === undefined) return undefined;
    return (await this.gitSource(remote)).doubtAbout(remote, commit, options);
  }

  /** isomorphic-git takes longer to load than a small compile takes to run, so it waits for a remote. */
  private async gitSource(remote: GitRemote): Promise<GitSource> {
    const loaded = await import("./git/source.js");
    const source =
      this.remotes.get(remote.id) ??
      new loaded.GitSource(remote, this.config, this.dataDir, this.options.warn ?? console.error);
    this.remotes.set(remote.id, source);
    return source;
  }

  private folderSource(path: string): FolderSource {
    const source = this.folders.get(path) ?? new FolderSource(path, this.config, this.dataDir);
    this.folders.set(path, source);
    return source;
  }
}

/** The git requests, grouped by repository. */
export function byRemote(requests: readonly TreeRequest[]): [GitRemote, GitRequest[]][] {
  const groups = new Map<string, [GitRemote, GitRequest[]]>();
  for (const request of requests) {
    if (request.kind !== "git") continue;
    const group = groups.get(request.remote.id) ?? [request.remote, []];
    group[1].push(request);
    groups.set(request.remote.id, group);
  }
  return [...groups.values()];
}
