import { pruneClones } from "../sources/git/prune.js";
import { finishKeyChange, startKeyChange } from "../store/encryption/key-change.js";
import { type StoredMinion, seedInventory } from "../store/inventory.js";
import { connect } from "../store/redis/connection.js";
import { adoptConfig, expireScopes, listScopes } from "../store/scopes.js";
import { fetchersChannel, noteLocation, readEpoch } from "../store/signals.js";
import { Watch } from "../store/watch.js";
import { UsageError } from "../values/usage-error.js";
import { LearnedBackup } from "./backup/learned.js";
import { PinBackup } from "./backup/pins.js";
import { Notifier } from "./fetch/notify.js";
import { SourceFetcher } from "./fetch/source-fetcher.js";
import { repeat } from "./lifecycle.js";
import { collectUnused } from "./manifests.js";
import { RenderPool } from "./render/pool.js";
import { dispatchToPool, type OnProgress } from "./run/batches.js";
import { reconcile } from "./run/reconcile.js";
import { sourcesOf } from "./run/target.js";
import type { Context } from "./setup.js";

const CHECK_IN_MS = 1000;

export interface SyncOptions {
  readonly dataDir: string;
  readonly minions: readonly StoredMinion[] | undefined;
  readonly processes: number;
  readonly signal: AbortSignal;
  readonly onProgress?: OnProgress;
}

/** Fetches, compiles and publishes once. It needs no other process, and does no harm beside one. */
export async function syncOnce(
  context: Context,
  { dataDir, minions, processes, signal, onProgress }: SyncOptions,
): Promise<void> {
  const { redis, identity, ahead, config, log } = context;
  const notifier = new Notifier(context, signal);
  const pool = new RenderPool(context, processes);
  signal.addEventListener("abort", () => pool.close());
  // Listening counts as being a fetcher, which keeps this config in force until we are done.
  const listener = await connect(context.redisUrl);
  const watch = new Watch(redis, identity, config.pollSeconds);
  const [pins, learned] = [new PinBackup(context, dataDir), new LearnedBackup(context, dataDir)];
  let stopWatching = () => {};
  try {
    pool.warmUp(1);
    await pins.restore();
    const channel = fetchersChannel(redis, identity);
    await listener.subscribe(channel);
    if ((await adoptConfig(redis, { identity, ahead, mayReplace: true })) === "waiting") {
      throw new UsageError(
        "a pillarline with another config or version is running on this Redis: stop it, or use its config",
      );
    }
    await startKeyChange(redis);
    await pins.restore();
    // If this process dies, what it leaves behind becomes stale.
    stopWatching = repeat(log, "checking in", CHECK_IN_MS, () => watch.checkIn());
    const isAlone = async () => (await redis.pubsub("NUMSUB", channel))[1] === 1;
    if (await isAlone()) await noteLocation(redis, { config: context.configPath, dataDir: null });
    if (minions) await seedInventory(redis, minions);
    await learned.restore(await readEpoch(redis));
    await expireScopes(redis);

    const scopes = await listScopes(redis);
    const fetcher = new SourceFetcher(context, dataDir, signal);
    await Promise.all(sourcesOf(config, scopes).map((source) => fetcher.fetch(source)));
    const options = { dispatch: dispatchToPool(redis, pool, onProgress), signal, refreshVolatile: true };
    for (const scope of scopes) await reconcile(context, scope, options);
    signal.throwIfAborted();
    for (const scope of scopes) await notifier.check(scope);
    await collectUnused(context);
    await finishKeyChange(redis, identity);
    stopWatching();
    if (!(await isAlone())) return;
    await watch.checkOut();
    await Promise.all([pins.save(), learned.save({ atOnce: true }), pruneClones(config, dataDir)]);
  } finally {
    stopWatching();
    pool.close();
    listener.disconnect();
  }
}
