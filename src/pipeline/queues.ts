import { type Processor, Queue, type QueueOptions, Worker } from "bullmq";
import { redisOptions } from "../store/connection.js";
import { keys } from "../store/keys.js";
import type { Batch } from "./batches.js";
import type { Context } from "./setup.js";

interface Payloads {
  /** It names a source and never a commit, so a job that runs late still finds the newest. */
  readonly fetch: { readonly source: string };
  readonly render: Batch;
}

/** Each config has its own queues, so a worker with another config or version is never given a job. */
function optionsFor({ redisUrl, identity }: Context, maxRetriesPerRequest: number | null): QueueOptions {
  const retryStrategy = (attempt: number) => Math.min(attempt * 100, 1000);
  const reconnectOnError = (error: Error) => error.message.startsWith("READONLY");
  return {
    prefix: keys.queues(identity),
    connection: {
      ...redisOptions(redisUrl),
      maxRetriesPerRequest,
      retryStrategy,
      reconnectOnError,
      disconnectTimeout: 0,
    },
  };
}

export function openQueue<Name extends keyof Payloads>(context: Context, name: Name): Queue {
  const queue = new Queue(name, {
    ...optionsFor(context, 2),
    streams: { events: { maxLen: 10 } },
    defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
  });
  return queue.on("error", (error) =>
    context.log.debug({ queue: name, reason: error.message }, "queue error"),
  );
}

export function startWorker<Name extends keyof Payloads>(
  context: Context,
  name: Name,
  concurrency: number,
  processor: Processor<Payloads[Name]>,
): Worker<Payloads[Name]> {
  // The job of a worker that died is handed on within about twelve seconds. Running one twice is safe.
  const timing = { lockDuration: 10_000, lockRenewTime: 2000, stalledInterval: 1000, maxStalledCount: 3 };
  const worker = new Worker(name, processor, { ...optionsFor(context, null), ...timing, concurrency });
  return worker
    .on("error", (error) => context.log.debug({ queue: name, reason: error.message }, "worker error"))
    .on("failed", (_job, error) => context.log.warn({ queue: name, reason: error.message }, "job failed"));
}

/** However many hints arrive, a source has at most one fetch running and one waiting. */
export async function requestFetches(queue: Queue, sources: readonly string[]): Promise<void> {
  await Promise.all(
    sources.map((source) =>
      queue.add("fetch", { source }, { deduplication: { id: source, keepLastIfActive: true } }),
    ),
  );
}
