import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Queue } from "bullmq";
import { countRenderers, noteRenderer, forgetRenderer } from "../store/renderers.js";
import { isRunLive, noteBatchLost, readProgress } from "../store/runs.js";
import { type Dispatch, renderBatch } from "./batches.js";
import { type Role, repeat, within } from "./lifecycle.js";
import { startWorker } from "./queues.js";
import { RenderPool } from "./render-pool.js";
import type { Context } from "./setup.js";

const ATTEMPTS = 3;
const HEARTBEAT_MS = 1000;
const DRAIN_MS = 5000;
const HEALTH_CHECK_MS = 500;

/** Takes render jobs, and compiles them in `processes` children. */
export function startRenderWorker(context: Context, processes: number): Role {
  const { redis, identity, log } = context;
  const pool = new RenderPool(context, processes);
  pool.warmUp();
  const worker = startWorker(context, "render", processes, async ({ data: batch, attemptsMade }) => {
    try {
      await renderBatch(redis, pool, batch);
    } catch (error) {
      if (attemptsMade + 1 >= ATTEMPTS) await noteBatchLost(redis, batch.run.id, (error as Error).message);
      throw error;
    }
  });
  const name = randomUUID();
  const stopHeartbeat = repeat(log, "heartbeat", HEARTBEAT_MS, () => noteRenderer(redis, identity, name));
  return {
    async stop() {
      stopHeartbeat();
      await within(DRAIN_MS, worker.pause());
      pool.close();
      await within(1000, Promise.all([worker.close(), forgetRenderer(redis, identity, name)]));
    },
  };
}

/**
 * Hands batches to the render workers. It watches the run's own progress and not the queue's events,
 * which would be missed across a lost connection and never come from an emptied Redis.
 */
export function dispatchToQueue(
  { redis, identity, config }: Context,
  queue: Queue,
  signal: AbortSignal,
): Dispatch {
  const waitSeconds = config.settings.worker_wait_seconds;
  return async (run, batches) => {
    const opts = { attempts: ATTEMPTS, backoff: { type: "fixed", delay: 250 } };
    await queue.addBulk(batches.map((data) => ({ name: "render", data, opts })));
    const started = performance.now();
    let [checkedAt, workerSeenAt] = [started, started];
    let hasJobs = true;
    for (;;) {
      await sleep(Math.min(2 + (performance.now() - started) / 20, 50), undefined, { signal });
      const progress = await readProgress(redis, run.id);
      if (batches.every(({ name }) => progress.batches.has(name))) return true;

      const now = performance.now();
      if (hasJobs && progress.failure === undefined && now - checkedAt < HEALTH_CHECK_MS) continue;
      checkedAt = now;
      if (!(await isRunLive(redis, run))) return false;
      if (progress.failure !== undefined) throw new Error(progress.failure);
      if (!hasJobs) throw new Error("a batch was given up after its workers kept dying");
      if ((await countRenderers(redis, identity)) > 0) workerSeenAt = now;
      if (now - workerSeenAt > waitSeconds * 1000) {
        throw new Error(`no render worker with this config and version was running for ${waitSeconds} s`);
      }
      // Acted on only after one more look at the progress, since the last job may have just finished.
      hasJobs = (await queue.getJobCountByTypes("waiting", "active", "delayed")) > 0;
    }
  };
}
