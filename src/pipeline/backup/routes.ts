import { abortedHold } from "../../release/route.js";
import { isStoredTree, type StoredSnapshot, type StoredTree } from "../../release/snapshot.js";
import { type Baselines, type RouteCopy, readRoute, restoreRoute } from "../../store/route-copy.js";
import { hasManifest } from "../../store/trees.js";
import { Archive } from "../archive.js";
import { lease } from "../fleet/reports.js";
import type { Context } from "../setup.js";
import type { BaselineBackup } from "./baselines.js";
import { ByEnvironment } from "./by-environment.js";
import { EpochFile } from "./epoch-file.js";
import { downloadTree, type SavedTree, uploadTree } from "./saved-tree.js";

/** A folder's tree is kept whole, by its name. One from git is in the clone. */
type Entry = { readonly route: RouteCopy } | { readonly name: string; readonly tree: SavedTree };

/** Each environment's routed release and its holds, so that an emptied Redis lets nothing out that was held. */
export class RouteBackup {
  private readonly file: EpochFile<Entry>;
  private readonly routes: ByEnvironment<RouteCopy | undefined>;
  private savedOutline: string | undefined;

  constructor(
    private readonly context: Context,
    private readonly dataDir: string,
    private readonly baselines: BaselineBackup,
  ) {
    this.file = new EpochFile(context, dataDir, "releases");
    this.routes = new ByEnvironment(context.store, readRoute);
  }

  /** Call it once the inventory is back. */
  restore(epoch: string): Promise<void> {
    return this.baselines.restore(epoch, (baselines) =>
      this.file.restore(epoch, async (entries) => {
        const trees = new Map(
          entries.flatMap((entry) => ("tree" in entry ? [[entry.name, entry.tree] as const] : [])),
        );
        for (const entry of entries)
          if ("route" in entry) await this.putBack(entry.route, trees, baselines.get(entry.route.env) ?? []);
      }),
    );
  }

  async save(): Promise<void> {
    let outline = this.savedOutline;
    await this.file.save(
      { atOnce: true },
      ({ releases }) => releases,
      async (isFirst) => {
        const routes = (await this.routes.read()).flatMap(([, route]) => route ?? []);
        // New grains and refreshes change none of this.
        outline = JSON.stringify(
          routes.map(({ env, routed, holds, names, rollout }) => [
            rollout && [rollout.run, rollout.stage, rollout.order],
            env,
            names,
            { ...routed, run: 0 },
            holds.map(({ run, released }) => [run, released]),
          ]),
        );
        if (outline === this.savedOutline && !isFirst) return undefined;
        return [...routes.map((route) => ({ route })), ...(await this.downloadFolders(routes))];
      },
    );
    this.savedOutline = outline;
  }

  private async downloadFolders(routes: readonly RouteCopy[]): Promise<Entry[]> {
    const { store } = this.context;
    const releases = routes.flatMap(({ routed, holds, rollout }) => [
      routed,
      ...holds,
      ...(rollout ? [rollout] : []),
    ]);
    const folders = releases
      .flatMap(({ snapshot }) => Object.values(snapshot).filter(isStoredTree))
      .filter(({ commit }) => !commit);
    const entries: Entry[] = [];
    for (const [name, folder] of new Map(folders.map((tree) => [tree.manifest, tree]))) {
      // A release that is being restored may lack its files.
      if (await hasManifest(store, store.cipher.rename(name)))
        entries.push({ name, tree: await downloadTree(store, folder) });
    }
    return entries;
  }

  private async putBack(
    route: RouteCopy,
    trees: ReadonlyMap<string, SavedTree>,
    baselines: Baselines,
  ): Promise<void> {
    const { store, config, log } = this.context;
    const { env, isOnDemand } = route;
    if (isOnDemand) await lease(this.context, env);
    const archive = new Archive(store, env, () => ({ config, dataDir: this.dataDir }));
    const uploadOne = async (key: string, { manifest, commit }: StoredTree) => {
      const saved = trees.get(manifest);
      return commit ? archive.treeAt(key, commit) : saved && uploadTree(store, saved);
    };
    /** Gives undefined if some of its files cannot be had. */
    const upload = async (snapshot: StoredSnapshot) => {
      const named = { ...snapshot };
      for (const [key, tree] of Object.entries(snapshot)) {
        const found = isStoredTree(tree) ? await uploadOne(key, tree) : tree;
        if (found === undefined) return undefined;
        named[key] = found;
      }
      return named;
    };

    const snapshot = await upload(route.routed.snapshot);
    const routed = snapshot
      ? { ...route.routed, snapshot, lacks: "records" as const }
      : { ...route.routed, lacks: "files" as const };
    const holds = [];
    for (const hold of route.holds) {
      const held = await upload(hold.snapshot);
      if (held) holds.push({ ...hold, snapshot: held });
    }
    const rolling = route.rollout && (await upload(route.rollout.snapshot));
    const rollout = route.rollout && rolling && { ...route.rollout, snapshot: rolling };
    // With no release to go back to, it would reach everyone at once.
    if (rollout && !snapshot)
      holds.unshift(abortedHold(routed, rollout, "as Redis was emptied and the files before it are gone"));
    if (await restoreRoute(store, { ...route, routed, holds, rollout: snapshot && rollout }, baselines))
      log.warn({ env, run: routed.run, lacks: routed.lacks }, "a release restored from the data folder");
  }
}
