import { resolve } from "node:path";
import type { Queue } from "bullmq";
import type { Redis } from "ioredis";
import { checkStoredFormat, connect } from "../store/connection.js";
import { seedInventory } from "../store/inventory.js";
import { finishKeyChange, startKeyChange } from "../store/key-change.js";
import { checkStoreKey } from "../store/key-in-force.js";
import { keys, scopeNamed } from "../store/keys.js";
import { restoreMinionUsers } from "../store/minion-users.js";
import { adoptConfig, expireScopes, listScopes } from "../store/scopes.js";
import { fetchersChannel, noteLocation } from "../store/signals.js";
import { promiseChecks } from "../store/status.js";
import { readHeads } from "../store/trees.js";
import { UsageError } from "../values/usage-error.js";
import { Coalescer } from "./coalesce.js";
import { SourceFetcher } from "./fetch.js";
import type { InventoryFile } from "./inventory-file.js";
import { type Role, repeat, within } from "./lifecycle.js";
import { collectUnused } from "./manifests.js";
import { Notifier } from "./notify.js";
import { openQueue, requestFetches, startWorker } from "./queues.js";
import { reconcile } from "./reconcile.js";
import { dispatchToQueue } from "./render-jobs.js";
import type { Context } from "./setup.js";
import { sourcesOf } from "./target.js";

const UPKEEP_MS = 1000;
/** The longest that a lost run or a failed fetch waits for another try. */
const REVIEW_MS = 10_000;
/** After a lost connection, the fetchers of the config in force get this long to come back. */
const RECONNECT_GRACE_MS = 10_000;
const CONCURRENT_FETCHES = 8;

export interface FetchWorkerOptions {
  readonly dataDir: string;
  readonly inventory: InventoryFile | undefined;
}

/** Takes fetch jobs, polls, and sees each run through from its plan to its publish. */
export async function startFetchWorker(context: Context, options: FetchWorkerOptions): Promise<Role> {
  const listener = await connect(context.redisUrl);
  await listener.subscribe(fetchersChannel(context.redis, context.identity));
  const worker = new FetchWorker(context, options, listener);
  await worker.start();
  return worker;
}

class FetchWorker implements Role {
  private readonly stopping = new AbortController();
  private readonly stops: (() => unknown)[] = [];
  private readonly fetches: Coalescer;
  private readonly runs: Coalescer;
  private readonly notices: Coalescer;
  /** The Redis contents and the inventory file that were last brought together. */
  private primedFor: string | undefined;
  private disconnectedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly context: Context,
    private readonly options: FetchWorkerOptions,
    listener: Redis,
  ) {
    const { signal } = this.stopping;
    const renderQueue = openQueue(context, "render");
    const dispatch = dispatchToQueue(context, renderQueue, signal);
    const fetcher = new SourceFetcher(context, options.dataDir, signal);
    const notifier = new Notifier(context, signal);
    // Apart from the runs, so that a slow receiver holds none up.
    this.notices = new Coalescer((scope) => notifier.check(scope));
    this.runs = new Coalescer(async (scope) => {
      await reconcile(context, scope, { dispatch, signal });
      this.inBackground("a notice", this.notices.run(scope));
    });
    this.fetches = new Coalescer(async (source) => {
      await fetcher.fetch(source);
      this.inBackground("a run", this.reconcileAll());
    });
    listener.on("message", () => this.inBackground("a run", this.reconcileAll()));
    listener.on("close", () => {
      this.disconnectedAt = performance.now();
      this.primedFor = undefined;
    });
    this.stops.push(
      () => listener.disconnect(),
      () => renderQueue.close(),
    );
  }

  async start(): Promise<void> {
    const { context } = this;
    const { log, config } = context;
    // So that the first request finds the config in force. A failure is logged when it repeats, below.
    await this.upkeep().catch(() => {});
    const queue = openQueue(context, "fetch");
    const jobs = startWorker(context, "fetch", CONCURRENT_FETCHES, ({ data }) =>
      this.fetches.run(data.source),
    );
    const reviewMs = Math.min(
      REVIEW_MS,
      config.settings.volatile_refresh_seconds * 500,
      config.settings.idle_environment_seconds * 500,
    );
    // A timer, because a repeating job would be lost when Redis is emptied.
    const poll = async () => requestFetches(queue, await this.sources());
    const pollTimer = setInterval(
      () => this.inBackground("the poll", poll()),
      Math.min(config.pollSeconds * 1000, 2 ** 31 - 1),
    );
    this.stops.push(
      repeat(log, "upkeep", UPKEEP_MS, () => this.upkeep()),
      repeat(log, "review", reviewMs, () => this.review(queue)),
      () => clearInterval(pollTimer),
      () => jobs.close(),
      () => queue.close(),
    );
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    const stopped = this.stops.map(async (stop) => stop());
    await within(
      3000,
      Promise.allSettled([...stopped, this.fetches.idle(), this.runs.idle(), this.notices.idle()]),
    );
  }

  /** Starts over whenever Redis is new to us: at first, once it was emptied, and after a lost connection. */
  private async upkeep(): Promise<void> {
    const { redis, identity, ahead, config } = this.context;
    const { inventory } = this.options;
    await checkStoredFormat(redis);
    await checkStoreKey(redis);
    const mayReplace = performance.now() - this.disconnectedAt > RECONNECT_GRACE_MS;
    const adoption = await adoptConfig(redis, { identity, ahead, mayReplace });
    if (adoption !== "unchanged") this.primedFor = undefined;
    if (adoption === "waiting")
      throw new Error("another config or version is in force: waiting for its fetchers to stop");

    const state = JSON.stringify([await redis.hget(keys.meta, "epoch"), inventory?.stamp()]);
    if (state === this.primedFor) return;
    await startKeyChange(redis);
    await promiseChecks(redis, (3 * config.pollSeconds + 60) * 1000);
    await noteLocation(redis, { config: this.context.configPath, dataDir: resolve(this.options.dataDir) });
    await restoreMinionUsers(redis);
    await this.seed();
    this.primedFor = state;
    // Not through the queue, where the job of a process that was just killed may still hold the place.
    for (const source of await this.sources()) this.inBackground("a fetch", this.fetches.run(source));
  }

  /** A file that has become unreadable changes nothing, and is read again when it next changes. */
  private async seed(): Promise<void> {
    const { inventory } = this.options;
    try {
      if (inventory) await seedInventory(this.context.redis, inventory.read());
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      this.context.log.error({ reason: error.message }, "reading the inventory failed");
    }
  }

  /** Does what no event asks for: retries, scheduled refreshes and tidying. */
  private async review(fetchQueue: Queue): Promise<void> {
    const { redis, log } = this.context;
    if (this.primedFor === undefined) return;
    for (const scope of await expireScopes(redis)) log.info(scopeNamed(scope), "environment expired");
    const heads = await readHeads(redis);
    const failing = (await this.sources()).filter((source) => heads.get(source)?.failure !== undefined);
    await requestFetches(fetchQueue, failing);
    this.inBackground("a run", this.reconcileAll());
    await collectUnused(this.context);
    if (await finishKeyChange(redis, this.context.identity)) log.info("the change of store key is complete");
  }

  private async sources(): Promise<string[]> {
    return sourcesOf(this.context.config, await listScopes(this.context.redis));
  }

  private async reconcileAll(): Promise<void> {
    await Promise.all((await listScopes(this.context.redis)).map((scope) => this.runs.run(scope)));
  }

  private inBackground(what: string, work: Promise<unknown>): void {
    work.catch((error: Error) => {
      if (!this.stopping.signal.aborted) this.context.log.error({ reason: error.message }, `${what} failed`);
    });
  }
}
