import { connect } from "../store/redis/connection.js";
import { listenAsFetcher, type Work } from "../store/signals.js";
import { Watch } from "../store/watch.js";
import { Alarm } from "./alarm.js";
import { Controller } from "./control/controller.js";
import { Upkeep, type UpkeepOptions } from "./control/upkeep.js";
import { Poller } from "./fetch/poller.js";
import { SourceFetcher } from "./fetch/source-fetcher.js";
import { Background, type Role, repeat } from "./lifecycle.js";
import type { Context } from "./setup.js";

/** A run is published with no commit to blame for its failures, sooner than wait longer for git's history. */
const HISTORY_WAIT_MS = 3000;

const UPKEEP_MS = 1000;

export type FetchWorkerOptions = UpkeepOptions;

export interface FetchWorker extends Role {
  /** Whether Redis has all that the data folder keeps for it. */
  readonly isPrimed: () => Promise<boolean>;
}

/** A fetcher: the fetch and control roles, which share a data folder. */
export async function startFetchWorker(context: Context, options: FetchWorkerOptions): Promise<FetchWorker> {
  const { store, configDigest, config, log } = context;
  const listener = await connect(context.redisUrl);
  const background = new Background(log);
  const alarm = new Alarm(context);
  const watch = new Watch(store, configDigest, config.pollSeconds);
  const upkeep = new Upkeep(context, options, async () => {
    await watch.checkIn();
    poller.fetchAll();
  });
  const fetcher = new SourceFetcher(context, options.dataDir, background.signal, HISTORY_WAIT_MS);
  const controller = new Controller(context, background, upkeep, fetcher);
  const poller: Poller = new Poller(context, background, fetcher, () => controller.lookAt());

  const works: Record<Work, (envs: readonly string[]) => void> = {
    fetch: () => poller.fetchAll(),
    run: (envs) => controller.lookAt(envs),
    backup: () => background.run("a backup", upkeep.save(["access"])),
  };
  await listenAsFetcher(listener, store, configDigest, (work, envs) => works[work]?.(envs));
  // A webhook or an order may have been missed, and Redis may have lost writes.
  for (const connection of [listener, store.redis]) {
    const startOver = () => upkeep.noteDisconnect();
    connection.on("close", startOver).on("ready", startOver);
    background.onStop(() => connection.off("close", startOver).off("ready", startOver));
  }

  const keepUp = async () => {
    const checkIn = (await upkeep.round()) === "in force" && (await watch.checkIn());
    if (!checkIn) return;
    await poller.retry(checkIn.now);
    controller.retry(checkIn.unsettled);
  };
  // So that the first request finds the config in force. A failure is reported when it repeats, below.
  await keepUp().catch(() => {});
  poller.start(() => upkeep.isPrimed());
  controller.start();
  background.onStop(
    repeat(log, "upkeep", UPKEEP_MS, () =>
      alarm.watch("the fetcher's upkeep", background.unlessStopping(keepUp())),
    ),
    // A connection that only listens would never learn that its server has fallen silent.
    repeat(log, "listening", UPKEEP_MS, () => listener.ping()),
    () => listener.disconnect(),
    () => upkeep.close(),
    () => alarm.set(undefined),
  );
  return { stop: () => background.stop(), isPrimed: () => upkeep.isPrimed() };
}
