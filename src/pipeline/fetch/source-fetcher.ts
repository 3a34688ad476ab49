import { hostname } from "node:os";
import { createBridges } from "../../bridges/index.js";
import type { Bridges } from "../../compile/bridges.js";
import { isFault, type TreeRequest } from "../../compile/files/worktree.js";
import { haveSameTrees, isStoredTree, type StoredSnapshot } from "../../release/snapshot.js";
import { Fetcher } from "../../sources/fetcher.js";
import { SourceError } from "../../sources/source-error.js";
import { isFull, reasonFor } from "../../store/redis/errors.js";
import { noteCommit } from "../../store/reporting/commits.js";
import { listEnvironments } from "../../store/environments.js";
import { noteKeyring } from "../../store/inventory.js";
import { type FetchStart, parseHeads, setHead, startFetch } from "../../store/trees.js";
import type { EnvironmentView } from "../../store/view.js";
import { collectUnused, toStoredTree, uploadManifest } from "../manifests.js";
import { FOLDERS, requestsOf, sourceOf } from "./sources.js";
import type { Context } from "../setup.js";

/** A file can change between a folder's scan and its upload, which is worth another try at once. */
const FOLDER_ATTEMPTS = 3;

/** Looks at a source, puts its files in Redis, and records its head or the reason that it has none. */
export class SourceFetcher {
  readonly fetcher: Fetcher;
  private readonly bridges: Bridges;

  constructor(
    private readonly context: Context,
    dataDir: string,
    private readonly signal: AbortSignal,
    historyWaitMs?: number,
  ) {
    this.fetcher = new Fetcher(context.config, dataDir, {
      warn: (message) => context.log.warn(message),
      historyWaitMs,
    });
    this.bridges = createBridges(context.config);
  }

  async fetch(source: string): Promise<void> {
    const { store, config, configDigest, log } = this.context;
    // Before the environments are read, so that a fetch which began later never knows of fewer.
    const start = await startFetch(store);
    const requests = requestsOf(config, await listEnvironments(store)).filter(
      (request) => sourceOf(request) === source,
    );
    if (source === FOLDERS) await noteKeyring(store, hostname(), this.bridges.keyringId());

    for (let attempt = 1; ; attempt++) {
      try {
        return await this.upload(source, start, requests);
      } catch (error) {
        this.signal.throwIfAborted();
        if (source === FOLDERS && attempt < FOLDER_ATTEMPTS) continue;
        const failure = reasonFor(error);
        log.error({ source, reason: failure }, "fetch failed");
        await setHead(store, { configDigest, source, head: { ...start, trees: {}, failure } });
        // Half of a push that does not fit would keep Redis full, even once the push is reverted.
        if (isFull(error)) await collectUnused(this.context, true);
        return;
      }
    }
  }

  /** For a commit that no fetch has just vouched for: that of a pin or a rollout, or of a hold from before signatures were asked for. */
  async vouchFor({ env, routed, heads }: EnvironmentView, snapshot: StoredSnapshot): Promise<void> {
    const { config } = this.context;
    if (config.settings.git.allowed_signers === undefined && config.settings.git.signing_keys === undefined)
      return;
    const vouched = [routed?.snapshot, ...[...parseHeads(heads).values()].map(({ trees }) => trees)];
    const options = { signal: this.signal };
    for (const request of requestsOf(config, [env])) {
      const tree = snapshot[request.key];
      if (request.kind !== "git" || !isStoredTree(tree) || !tree.commit) continue;
      if (vouched.some((trees) => haveSameTrees(trees?.[request.key], tree))) continue;
      const doubt = await this.fetcher.doubtAbout(request.remote, tree.commit, options);
      if (doubt) throw new SourceError(doubt);
    }
  }

  private async upload(source: string, start: FetchStart, requests: readonly TreeRequest[]): Promise<void> {
    const { store, configDigest } = this.context;
    const options = { signal: this.signal };
    if (requests[0]?.kind === "git") await this.fetcher.fetch(requests[0].remote, options);
    const manifests = await this.fetcher.resolve(requests, options);

    const trees: Record<string, StoredSnapshot[string]> = {};
    const refused: Record<string, string> = {};
    for (const request of requests) {
      const { key } = request;
      const found = manifests.get(key);
      const commit = found && !isFault(found) ? found.commit : undefined;
      const doubt =
        commit && request.kind === "git" && (await this.fetcher.doubtAbout(request.remote, commit, options));
      if (doubt) {
        refused[key] = doubt;
        manifests.delete(key);
      } else trees[key] = !found || isFault(found) ? (found ?? null) : toStoredTree(store, found);
    }
    await setHead(store, { configDigest, source, head: { ...start, trees, refused } }, async () => {
      for (const request of requests) {
        const manifest = manifests.get(request.key);
        if (!manifest || isFault(manifest)) continue;
        const { commit } = manifest;
        if (commit && request.kind === "git")
          await noteCommit(store, commit, () => this.fetcher.describeCommit(request.remote, commit, options));
        await uploadManifest(store, manifest, (ids) =>
          this.fetcher.readBlobs(request, manifest, ids, options),
        );
      }
    });
  }
}
