import type { Redis } from "ioredis";
import { finishKeyChange } from "../../store/encryption/key-change.js";
import { scopeNamed } from "../../store/keys.js";
import { connect } from "../../store/redis/connection.js";
import { expireScopes, listScopes } from "../../store/scopes.js";
import { fetchersChannel } from "../../store/signals.js";
import { readHeads } from "../../store/trees.js";
import { Watch } from "../../store/watch.js";
import { Alarm } from "../alarm.js";
import { type Role, repeat, within } from "../lifecycle.js";
import { collectUnused } from "../manifests.js";
import { openQueue, requestFetches, startWorker } from "../queues.js";
import { dispatchToQueue } from "../run/dispatch.js";
import { reconcile } from "../run/reconcile.js";
import { sourcesOf } from "../run/target.js";
import type { Context } from "../setup.js";
import { Backoff } from "./backoff.js";
import { Coalescer } from "./coalesce.js";
import { Notifier } from "./notify.js";
import { SourceFetcher } from "./source-fetcher.js";
import { Upkeep, type UpkeepOptions } from "./upkeep.js";

const UPKEEP_MS = 1000;
/** The longest that the run of a fetcher which died waits for another. */
const REVIEW_MS = 10_000;
/** A poll that is this late has been lost in the queue. */
const POLL_GRACE_MS = 15_000;
const CONCURRENT_FETCHES = 8;

export type FetchWorkerOptions = UpkeepOptions;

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
  private readonly upkeep: Upkeep;
  private readonly watch: Watch;
  private readonly fetches: Coalescer;
  private readonly runs: Coalescer;
  private readonly notices: Coalescer;
  private readonly alarms: Readonly<Record<"upkeep" | "runs" | "tidying", Alarm>>;
  private readonly retries = { fetches: new Backoff(), runs: new Backoff() };
  /** Sources whose last fetch could not even record its failure. */
  private readonly owed = new Set<string>();

  constructor(
    private readonly context: Context,
    options: FetchWorkerOptions,
    listener: Redis,
  ) {
    const { signal } = this.stopping;
    const renderQueue = openQueue(context, "render");
    const dispatch = dispatchToQueue(context, renderQueue, signal);
    const fetcher = new SourceFetcher(context, options.dataDir, signal);
    const notifier = new Notifier(context, signal);
    this.alarms = { upkeep: new Alarm(context), runs: new Alarm(context), tidying: new Alarm(context) };
    this.watch = new Watch(context.redis, context.identity, context.config.pollSeconds);
    this.upkeep = new Upkeep(context, options, async () => {
      await this.watch.checkIn();
      this.inBackground("a fetch", this.fetchAll());
    });
    // Apart from the runs, so that a slow receiver holds none up.
    this.notices = new Coalescer((scope) => notifier.check(scope));
    this.runs = new Coalescer(async (scope) => {
      // A pin is on the disk before it shows.
      const [isPrimed] = await Promise.all([this.upkeep.isPrimed(), this.upkeep.savePins()]);
      if (!isPrimed) return;
      await reconcile(context, scope, { dispatch, signal });
      this.inBackground("a notice", this.notices.run(scope));
    });
    this.fetches = new Coalescer(async (source) => {
      this.owed.add(source);
      await fetcher.fetch(source);
      this.owed.delete(source);
      this.inBackground("a run", this.reconcileAll());
    });
    listener.on("message", (_channel, work) =>
      this.inBackground(`a ${work}`, work === "fetch" ? this.fetchAll() : this.reconcileAll()),
    );
    // A webhook or an order may have been missed, and Redis may have lost writes.
    for (const connection of [listener, context.redis]) {
      const startOver = () => this.upkeep.noteDisconnect();
      connection.on("close", startOver).on("ready", startOver);
      this.stops.push(() => connection.off("close", startOver).off("ready", startOver));
    }
    this.stops.push(
      // A connection that only listens would never learn that its server has fallen silent.
      repeat(context.log, "listening", UPKEEP_MS, () => listener.ping()),
      () => listener.disconnect(),
      () => renderQueue.close(),
      () => this.upkeep.close(),
      ...Object.values(this.alarms).map((alarm) => () => alarm.set(undefined)),
    );
  }

  async start(): Promise<void> {
    const { context } = this;
    const { log, config } = context;
    // So that the first request finds the config in force. A failure is reported when it repeats, below.
    await this.keepUp().catch(() => {});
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
    const poll = async () =>
      (await this.upkeep.isPrimed()) && requestFetches(context, queue, await this.sources());
    const pollTimer = setInterval(
      () => this.inBackground("the poll", poll()),
      Math.min(config.pollSeconds * 1000, 2 ** 31 - 1),
    );
    this.stops.push(
      repeat(log, "upkeep", UPKEEP_MS, () => this.watched("upkeep", "the fetcher's upkeep", this.keepUp())),
      repeat(log, "review", reviewMs, () => this.review()),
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

  private async keepUp(): Promise<void> {
    const checkIn = (await this.upkeep.round()) === "in force" && (await this.watch.checkIn());
    if (!checkIn) return;
    for (const source of this.retries.fetches.due(await this.lackingFetch(checkIn.now)))
      if (!this.fetches.isBusy(source)) this.inBackground("a fetch", this.fetches.run(source));
    for (const scope of this.retries.runs.due(checkIn.staleScopes))
      if (!this.runs.isBusy(scope)) this.inBackground("a run", this.runs.run(scope));
  }

  private async lackingFetch(now: number): Promise<string[]> {
    const { redis, config } = this.context;
    const [sources, heads] = await Promise.all([this.sources(), readHeads(redis)]);
    return sources.filter((source) => {
      const head = heads.get(source);
      const isLate = !head || now - head.at > config.pollSeconds * 1000 + POLL_GRACE_MS;
      return isLate || head.failure !== undefined || this.owed.has(source);
    });
  }

  /** Does what no event asks for: scheduled refreshes, the runs of dead fetchers, and tidying. */
  private async review(): Promise<void> {
    if (!(await this.upkeep.isPrimed())) return;
    await this.watched("tidying", "tidying Redis", this.tidy());
    // A run that is lost marks its scope stale. This is for one that fails before it can.
    this.inBackground("a run", this.watched("runs", "starting a run", this.reconcileAll()));
  }

  private async tidy(): Promise<void> {
    const { redis, log, identity } = this.context;
    for (const scope of await expireScopes(redis)) log.info(scopeNamed(scope), "environment expired");
    await collectUnused(this.context);
    if (await finishKeyChange(redis, identity)) log.info("the change of store key is complete");
  }

  private async sources(): Promise<string[]> {
    return sourcesOf(this.context.config, await listScopes(this.context.redis));
  }

  /** Not through the queue, where the job of a process that was just killed may still hold the place. */
  private async fetchAll(): Promise<void> {
    await Promise.all((await this.sources()).map((source) => this.fetches.run(source)));
  }

  private async reconcileAll(): Promise<void> {
    await Promise.all((await listScopes(this.context.redis)).map((scope) => this.runs.run(scope)));
  }

  /** Work that is cut short by stopping is no problem. */
  private watched(alarm: keyof FetchWorker["alarms"], what: string, work: Promise<void>): Promise<void> {
    const unlessStopping = (error: unknown) => {
      if (!this.stopping.signal.aborted) throw error;
    };
    return this.alarms[alarm].watch(what, work.catch(unlessStopping));
  }

  private inBackground(what: string, work: Promise<unknown>): void {
    work.catch((error: Error) => {
      if (!this.stopping.signal.aborted) this.context.log.error({ reason: error.message }, `${what} failed`);
    });
  }
}
