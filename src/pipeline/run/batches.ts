import type { Redis } from "ioredis";
import { chunks } from "../../store/redis/commands.js";
import { isRunLive, noteBatchDone, type Run } from "../../store/runs.js";
import { RenderCrash, type RenderPool } from "../render/pool.js";
import type { BatchTask, SingleTask, TaskResult } from "../render/task.js";

/** The payload of a render job. It holds no grains, pillar or secret. */
export interface Batch {
  readonly run: Run;
  readonly name: string;
  readonly minions: readonly string[];
}

/** Resolves to true once every batch is staged, or to false if the run was overtaken. Throws if one is lost. */
export type Dispatch = (run: Run, batches: readonly Batch[]) => Promise<boolean>;

export function makeBatches(run: Run, round: number, minions: readonly string[], size: number): Batch[] {
  return chunks(minions, size).map((piece, n) => ({ run, name: `${round}-${n}`, minions: piece }));
}

/** Safe to repeat: staging a minion again replaces it. Returns false if the run can no longer publish. */
export async function renderBatch(redis: Redis, pool: RenderPool, batch: Batch): Promise<boolean> {
  const { run, name, minions } = batch;
  if (!(await isRunLive(redis, run)) || !(await renderMinions(pool, batch))) return false;
  await noteBatchDone(redis, run.id, name, minions.length);
  return true;
}

/** After a crash, halves the batch until the minion at fault is alone, so that only it fails. */
async function renderMinions(pool: RenderPool, batch: Batch): Promise<boolean> {
  const { minions } = batch;
  if (minions.length === 1) return renderAlone(pool, { kind: "batch", ...batch });
  try {
    return await pool.run({ kind: "batch", ...batch });
  } catch (error) {
    if (!(error instanceof RenderCrash)) throw error;
  }
  for (const half of chunks(minions, Math.ceil(minions.length / 2))) {
    if (!(await renderMinions(pool, { ...batch, minions: half }))) return false;
  }
  return true;
}

/** One crash may have come from outside. A second in a row is the minion's, and becomes its error. */
export async function renderAlone<T extends BatchTask | SingleTask>(
  pool: RenderPool,
  task: T,
): Promise<TaskResult<T>> {
  let crash: string | undefined;
  for (let attempt = 0; attempt < 2; attempt++) {
    try {
      return await pool.run(task);
    } catch (error) {
      if (!(error instanceof RenderCrash)) throw error;
      crash = error.message;
    }
  }
  return pool.run({ ...task, crash });
}

/** Told how many of a round's minions are staged. */
export type OnProgress = (done: number, total: number) => void;

/** Renders in this process's own children, with no queue between. */
export function dispatchToPool(redis: Redis, pool: RenderPool, onProgress?: OnProgress): Dispatch {
  return async (_run, batches) => {
    const total = batches.reduce((sum, { minions }) => sum + minions.length, 0);
    let done = 0;
    const render = async (batch: Batch): Promise<boolean> => {
      const isStaged = await renderBatch(redis, pool, batch);
      onProgress?.((done += batch.minions.length), total);
      return isStaged;
    };
    return (await Promise.all(batches.map(render))).every(Boolean);
  };
}
