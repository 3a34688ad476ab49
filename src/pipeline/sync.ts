import { pruneClones } from "../sources/git/prune.js";
import { syncMinionUsers } from "../store/access/minion-users.js";
import { finishKeyChange } from "../store/encryption/key-change.js";
import { adoptConfig, expireEnvironments, listEnvironments } from "../store/environments.js";
import type { StoredMinion } from "../store/inventory.js";
import { connect } from "../store/redis/connection.js";
import { removeLeavers, seedInventory } from "../store/seeding.js";
import { countFetchers, listenAsFetcher, noteLocation, readClock, readEpoch } from "../store/signals.js";
import { Watch } from "../store/watch.js";
import { UsageError } from "../values/usage-error.js";
import { type Backups, openBackups } from "./backup/backups.js";
import { Notifier } from "./control/notify.js";
import { prime } from "./control/prime.js";
import { reconcile } from "./control/reconcile.js";
import { SourceFetcher } from "./fetch/source-fetcher.js";
import { sourcesOf } from "./fetch/sources.js";
import { repeat } from "./lifecycle.js";
import { collectUnused } from "./manifests.js";
import { dispatchToPool, type OnProgress } from "./render/batches.js";
import { RenderPool } from "./render/pool.js";
import type { Context } from "./setup.js";

const CHECK_IN_MS = 1000;

export interface SyncOptions {
  readonly dataDir: string;
  /** The folder is deleted afterwards, so it holds no backup. */
  readonly isScratch: boolean;
  readonly minions: readonly StoredMinion[] | undefined;
  readonly processes: number;
  readonly signal: AbortSignal;
  readonly onProgress?: OnProgress;
}

/** Fetches, compiles and publishes once. It needs no other process, and does no harm beside one. */
export async function syncOnce(
  context: Context,
  { dataDir, isScratch, minions, processes, signal, onProgress }: SyncOptions,
): Promise<void> {
  const { store, configDigest, ahead, config, log } = context;
  const notifier = new Notifier(context, signal);
  const pool = new RenderPool(context, processes);
  signal.addEventListener("abort", () => pool.close());
  // Listening counts as being a fetcher, which keeps this config in force until we are done.
  const listener = await connect(context.redisUrl);
  const watch = new Watch(store, configDigest, config.pollSeconds);
  const backups = isScratch ? undefined : openBackups(context, dataDir);
  const isAlone = async () => (await countFetchers(store, configDigest)) === 1;
  // Beside a service, which may have the same folder, saving is left to that.
  const backUp = async () => {
    if (!backups || !(await isAlone())) return;
    await Promise.all(
      (Object.values(backups) as Backups[keyof Backups][]).map((backup) => backup.save({ atOnce: true })),
    );
  };
  const seed = async () =>
    minions && (backups ? backups.inventory.seed(minions) : seedInventory(store, minions));
  let stopWatching = () => {};
  try {
    pool.warmUp(1);
    await backups?.pins.restore();
    await listenAsFetcher(listener, store, configDigest, () => {});
    if ((await adoptConfig(store, { configDigest, ahead, mayReplace: true })) === "waiting") {
      throw new UsageError(
        "a pillarline with another config or version is running on this Redis: stop it, or use its config",
      );
    }
    // If this process dies, what it leaves behind becomes stale.
    stopWatching = repeat(log, "checking in", CHECK_IN_MS, () => watch.checkIn());
    await prime(
      context,
      await readEpoch(store),
      backups,
      async () => minions && seedInventory(store, minions),
    );
    if (await isAlone()) await noteLocation(store, { config: context.configPath, dataDir: null });
    await expireEnvironments(store);

    const envs = await listEnvironments(store);
    const fetcher = new SourceFetcher(context, dataDir, signal);
    await Promise.all(sourcesOf(config, envs).map((source) => fetcher.fetch(source)));
    // Every volatile minion is refreshed, and every hold that may pass is tried again, once.
    const clock = { now: (await readClock(store)) - 1, refreshMs: 0 };
    const options = {
      dispatch: dispatchToPool(store, pool, processes, onProgress),
      signal,
      backUp,
      clock,
      sources: fetcher,
    };
    const reconcileAll = async () => {
      for (const env of envs) while ((await reconcile(context, env, options)) === "now");
    };
    await reconcileAll();
    if (await backups?.inventory.isEditDue()) await seed().then(reconcileAll);
    signal.throwIfAborted();
    await removeLeavers(store, ahead);
    await expireEnvironments(store);
    for (const env of envs) await notifier.check(env);
    await collectUnused(context);
    await finishKeyChange(store, configDigest);
    stopWatching();
    if (!(await isAlone())) return;
    await watch.checkOut();
    await Promise.all([backUp(), pruneClones(config, dataDir)]);
    await syncMinionUsers(store);
  } finally {
    stopWatching();
    pool.close();
    listener.disconnect();
  }
}
