import { isFault } from "../compile/files/worktree.js";
import type { Config } from "../config/load.js";
import { Fetcher } from "../sources/fetcher.js";
import type { GitRequest } from "../sources/git/source.js";
import { SourceError } from "../sources/source-error.js";
import { noteCommit } from "../store/reporting/commits.js";
import { isStoredTree, type StoredSnapshot, type StoredTree } from "../release/snapshot.js";
import { hasManifest } from "../store/trees.js";
import { borrowSnapshot } from "../store/versions.js";
import { toStoredTree, uploadManifest } from "./manifests.js";
import { Refusal } from "./refusal.js";
import { requestsOf } from "./fetch/sources.js";
import type { Store } from "../store/store.js";

const ATTEMPTS = 3;

export interface Clones {
  readonly config: Config;
  readonly dataDir: string;
}

/** Puts snapshots other than the latest in Redis, and keeps them there for some minutes. Make one for each request. */
export class Archive {
  private opened: { readonly requests: GitRequest[]; readonly fetcher: Fetcher } | undefined;

  /** `clones` is called only if Redis lacks something, so the usual rollback needs no config and no git host. */
  constructor(
    private readonly store: Store,
    private readonly env: string,
    private readonly clones: (() => Clones) | undefined,
  ) {}

  async restore(snapshot: StoredSnapshot): Promise<StoredSnapshot> {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      if (await borrowSnapshot(this.store, snapshot)) return snapshot;
      for (const [key, tree] of Object.entries(snapshot)) {
        if (!isStoredTree(tree) || (await hasManifest(this.store, tree.manifest))) continue;
        const request = tree.commit && this.open().requests.find((candidate) => candidate.key === key);
        if (!request || !(await this.upload(request, tree.commit))) {
          throw new Refusal(
            "missing",
            "those files are no longer kept (pillarline.kept_versions), and git does not have them",
          );
        }
      }
    }
    throw new Refusal("unavailable", "the files were collected while they were being restored: try again");
  }

  /** `base`, with the first remote that has the revision moved to it. */
  async atRevision(base: StoredSnapshot, revision: string): Promise<StoredSnapshot> {
    const { requests } = this.open();
    const found = (await this.locate(revision, false)) ?? (await this.locate(revision, true));
    if (!found)
      throw new Refusal("missing", `no remote of this environment has a branch, tag or commit "${revision}"`);
    const doubt = await this.open().fetcher.doubtAbout(found.request.remote, found.commit).catch(refuse);
    if (doubt) throw new Refusal("conflict", doubt);
    const moved = requests.filter(({ remote }) => remote.id === found.request.remote.id);
    if (moved.some(({ ref }) => ref !== found.request.ref)) {
      throw new Refusal(
        "conflict",
        `this environment uses several branches of ${found.request.remote.url}: name a pillarenv that uses one`,
      );
    }
    const snapshot = { ...base };
    for (const request of moved) {
      const tree = await this.upload(request, found.commit);
      if (!tree) throw new Refusal("missing", `"${revision}" has no folder "${request.remote.root}"`);
      snapshot[request.key] = tree;
    }
    return this.restore(snapshot);
  }

  /** Puts one tree in Redis as a commit has it. Gives undefined if neither the clone nor the remote has that. */
  async treeAt(key: string, commit: string): Promise<StoredTree | undefined> {
    const { requests, fetcher } = this.open();
    const request = requests.find((candidate) => candidate.key === key);
    if (!request) return undefined;
    const unlessRefused = (error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      return undefined;
    };
    const upload = () => this.upload(request, commit);
    return (
      (await upload().catch(unlessRefused)) ??
      (await fetcher.fetch(request.remote).catch(refuse).then(upload).catch(unlessRefused))
    );
  }

  private open(): NonNullable<Archive["opened"]> {
    if (this.opened) return this.opened;
    if (!this.clones) throw new Refusal("missing", "those files are no longer in Redis");
    const { config, dataDir } = this.clones();
    const requests = requestsOf(config, [this.env]).filter((request) => request.kind === "git");
    return (this.opened = { requests, fetcher: new Fetcher(config, dataDir) });
  }

  private async locate(
    revision: string,
    fetchFirst: boolean,
  ): Promise<{ request: GitRequest; commit: string } | undefined> {
    const { requests, fetcher } = this.open();
    for (const request of requests) {
      if (fetchFirst) await fetcher.fetch(request.remote).catch(refuse);
      const commit = await fetcher.describeCommit(request.remote, revision).catch(refuse);
      if (commit) return { request, commit: commit.id };
    }
    return undefined;
  }

  private async upload(request: GitRequest, commit: string): Promise<StoredTree | undefined> {
    const { fetcher } = this.open();
    const revisions = new Map([[request.key, commit]]);
    const manifest = (await fetcher.resolve([request], { revisions }).catch(refuse)).get(request.key);
    if (!manifest || isFault(manifest)) return undefined;
    await noteCommit(this.store, commit, () => fetcher.describeCommit(request.remote, commit).catch(refuse));
    await uploadManifest(this.store, manifest, (ids) =>
      fetcher.readBlobs(request, manifest, ids).catch(refuse),
    );
    return toStoredTree(this.store, manifest);
  }
}

function refuse(error: unknown): never {
  throw error instanceof SourceError ? new Refusal("unavailable", error.message) : error;
}
