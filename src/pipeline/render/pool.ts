import { PlaintextKeeper } from "../../bridges/plaintexts.js";
import { ProcessPool } from "../pool/pool.js";
import { Crash, type Program } from "../pool/process.js";
import type { Context } from "../setup.js";
import type { BatchTask, SingleTask, Start, Task, TaskResult } from "./task.js";

const ENTRY = new URL("../../../workers/render-process.js", import.meta.url);
/** With two, one slow minion or one long diff does not hold the others up. */
export const LIMITS = { single: 2, question: 2, survey: 2 };
/** Not a pool's own, since a config edit replaces the pool and compiles everyone. */
const plaintexts = new PlaintextKeeper();

/** The one pool of a service's process: for runs, for minions that are waiting, and for operators' questions. */
export class RenderPool {
  private readonly processes: ProcessPool<Task["kind"]>;

  constructor({ configPath, config, configDigest, redisUrl }: Context, batches: number) {
    const start: Start = { configPath, configSources: config.sources, configDigest, redisUrl };
    const program: Program = {
      entry: ENTRY,
      start,
      stepSeconds: config.limits.seconds,
      serveSocket: (socket) => plaintexts.serve(socket),
    };
    this.processes = new ProcessPool(program, { ...LIMITS, batch: batches });
  }

  warmUp(count?: number): void {
    this.processes.warmUp("batch", count);
  }

  run<T extends Task>(task: T, signal?: AbortSignal): Promise<TaskResult<T>> {
    return this.processes.run(task.kind, task, signal) as Promise<TaskResult<T>>;
  }

  /** For one minion. One crash may have come from outside. A second in a row is the minion's, and becomes its error. */
  async runAlone<T extends BatchTask | SingleTask>(task: T): Promise<TaskResult<T>> {
    const crash = { how: "", seconds: 0 };
    for (let attempt = 0; attempt < 2; attempt++) {
      try {
        return await this.run(task);
      } catch (error) {
        if (!(error instanceof Crash)) throw error;
        crash.how = error.message;
        crash.seconds += error.seconds;
      }
    }
    return this.run({ ...task, crash });
  }

  close(): void {
    this.processes.close();
  }
}
