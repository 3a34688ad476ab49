import { listEnvironments } from "../../store/environments.js";
import { readHeads } from "../../store/trees.js";
import { Backoff } from "../backoff.js";
import { Coalescer } from "../coalesce.js";
import type { Background } from "../lifecycle.js";
import { openQueue, requestFetches, startWorker } from "../queues.js";
import type { Context } from "../setup.js";
import type { SourceFetcher } from "./source-fetcher.js";
import { sourcesOf } from "./sources.js";

/** A poll that is this late has been lost in the queue. */
const POLL_GRACE_MS = 15_000;
const CONCURRENT_FETCHES = 8;

/** The fetch role: it takes fetch jobs, polls, and tries again what has failed. */
export class Poller {
  private readonly fetches: Coalescer;
  private readonly retries = new Backoff();
  /** Sources whose last fetch could not even record its failure. */
  private readonly owed = new Set<string>();

  constructor(
    private readonly context: Context,
    private readonly background: Background,
    fetcher: SourceFetcher,
    onFetched: () => void,
  ) {
    this.fetches = new Coalescer(async (source) => {
      this.owed.add(source);
      await fetcher.fetch(source);
      this.owed.delete(source);
      onFetched();
    });
    background.onStop(() => this.fetches.idle());
  }

  start(isReady: () => Promise<boolean>): void {
    const { context, background } = this;
    const queue = openQueue(context, "fetch");
    const jobs = startWorker(context, "fetch", CONCURRENT_FETCHES, ({ data }) =>
      this.fetches.run(data.source),
    );
    // A timer, because a repeating job would be lost when Redis is emptied.
    const poll = async () => (await isReady()) && requestFetches(context, queue, await this.sources());
    const timer = setInterval(
      () => background.run("the poll", poll()),
      Math.min(context.config.pollSeconds * 1000, 2 ** 31 - 1),
    );
    background.onStop(
      () => clearInterval(timer),
      () => jobs.close(),
      () => queue.close(),
    );
  }

  /** Not through the queue, where the job of a process that was just killed may still hold the place. */
  fetchAll(): void {
    const fetchEach = (sources: string[]) => Promise.all(sources.map((source) => this.fetches.run(source)));
    this.background.run("a fetch", this.sources().then(fetchEach));
  }

  async retry(now: number): Promise<void> {
    const { store, config } = this.context;
    const [sources, heads] = await Promise.all([this.sources(), readHeads(store)]);
    const lacking = sources.filter((source) => {
      const head = heads.get(source);
      const isLate = !head || now - head.at > config.pollSeconds * 1000 + POLL_GRACE_MS;
      return isLate || head.failure !== undefined || this.owed.has(source);
    });
    for (const source of this.retries.due(lacking))
      if (!this.fetches.isBusy(source)) this.background.run("a fetch", this.fetches.run(source));
  }

  private async sources(): Promise<string[]> {
    return sourcesOf(this.context.config, await listEnvironments(this.context.store));
  }
}
