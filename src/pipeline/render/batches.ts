import { chunks } from "../../store/redis/commands.js";
import { noteBatchDone, type Run } from "../../store/runs.js";
import type { Store } from "../../store/store.js";
import { Crash } from "../pool/process.js";
import type { RenderPool } from "./pool.js";
import type { Batch } from "./task.js";

/** Resolves once every batch is staged, or the run has ended or must stop. Throws if a batch is lost. */
export type Dispatch = (run: Run, batches: readonly Batch[]) => Promise<void>;

/** `prefix` keeps the names of a run's batches apart. */
export function makeBatches(run: Run, minions: readonly string[], size: number, prefix = ""): Batch[] {
  return chunks(minions, size).map((piece, n) => ({ run, name: prefix + n, minions: piece }));
}

/** Safe to repeat: staging a minion again replaces it. */
export async function renderBatch(store: Store, pool: RenderPool, batch: Batch): Promise<void> {
  const passedOver = await renderMinions(pool, batch);
  if (passedOver !== undefined)
    await noteBatchDone(store, batch.run.id, batch.name, batch.minions.length, passedOver);
}

/** After a crash, halves the batch until the minion at fault is alone, so that only it fails. */
async function renderMinions(pool: RenderPool, batch: Batch): Promise<number | undefined> {
  const { minions } = batch;
  if (minions.length === 1) return pool.runAlone({ kind: "batch", ...batch });
  try {
    return await pool.run({ kind: "batch", ...batch });
  } catch (error) {
    if (!(error instanceof Crash)) throw error;
  }
  let passedOver = 0;
  for (const half of chunks(minions, Math.ceil(minions.length / 2))) {
    const more = await renderMinions(pool, { ...batch, minions: half });
    if (more === undefined) return undefined;
    passedOver += more;
  }
  return passedOver;
}

/** Told how many of a run's minions are staged. */
export type OnProgress = (done: number, total: number) => void;

/** Renders in this process's own children, `width` batches at a time, with no queue between. */
export function dispatchToPool(
  store: Store,
  pool: RenderPool,
  width: number,
  onProgress?: OnProgress,
): Dispatch {
  return async (_run, batches) => {
    const total = batches.reduce((sum, { minions }) => sum + minions.length, 0);
    const left = batches.values();
    let done = 0;
    const work = async () => {
      for (const batch of left) {
        await renderBatch(store, pool, batch);
        onProgress?.((done += batch.minions.length), total);
      }
    };
    await Promise.all(Array.from({ length: width }, work));
  };
}
