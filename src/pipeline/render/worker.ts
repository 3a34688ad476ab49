import { randomUUID } from "node:crypto";
import { isFull, reasonFor } from "../../store/redis/errors.js";
import { forgetRenderer, noteRenderer } from "../../store/renderers.js";
import { noteBatchLost } from "../../store/runs.js";
import { configInForce } from "../../store/signals.js";
import { Alarm, NOT_IN_FORCE } from "../alarm.js";
import { type Role, repeat, within } from "../lifecycle.js";
import { startWorker } from "../queues.js";
import { renderBatch } from "./batches.js";
import type { Context } from "../setup.js";
import { RenderPool } from "./pool.js";

export const ATTEMPTS = 3;
const HEARTBEAT_MS = 1000;
/** After an upgrade or a config edit, a fetcher needs a moment to put this config in force. */
const BEATS_TO_TAKE_OVER = 3;
const DRAIN_MS = 4000;

/** Takes render jobs, and compiles them in `processes` children. Stopping it closes the pool. */
export function startRenderWorker(
  context: Context,
  processes: number,
  pool = new RenderPool(context, processes),
): Role {
  const { store, configDigest, log } = context;
  pool.warmUp();
  const worker = startWorker(context, "render", processes, async ({ data: batch, attemptsMade }) => {
    try {
      await renderBatch(store, pool, batch);
    } catch (error) {
      if (attemptsMade + 1 >= ATTEMPTS || isFull(error))
        await noteBatchLost(store, batch.run.id, reasonFor(error));
      throw error;
    }
  });
  const name = randomUUID();
  const alarm = new Alarm(context);
  let idleBeats = 0;
  const stopHeartbeat = repeat(log, "heartbeat", HEARTBEAT_MS, async () => {
    await noteRenderer(store, configDigest, name);
    const isIdle = ![configDigest, null].includes(await configInForce(store));
    idleBeats = isIdle ? idleBeats + 1 : 0;
    await alarm.set(
      idleBeats > BEATS_TO_TAKE_OVER ? `${NOT_IN_FORCE}, so this render worker gets no jobs` : undefined,
    );
  });
  return {
    async stop() {
      stopHeartbeat();
      await within(DRAIN_MS, worker.pause());
      pool.close();
      await within(
        1000,
        Promise.all([worker.close(), forgetRenderer(store, configDigest, name), alarm.set(undefined)]),
      );
    },
  };
}
