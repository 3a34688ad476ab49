import { PooledProcess, type Program } from "./process.js";

interface Share {
  running: number;
  readonly waiting: (() => void)[];
}

/**
 * Child processes that compile, so that a template which exhausts memory takes nothing else down. Each kind of
 * task has its own limit, so none waits for another kind. A process starts only when none is idle.
 */
export class ProcessPool<Kind extends string> {
  /** Each with the kind that it last ran, the most recent last. */
  private readonly idle: { readonly process: PooledProcess; readonly kind: Kind }[] = [];
  private readonly processes: PooledProcess[] = [];
  private readonly shares = new Map<Kind, Share>();
  private isClosed = false;

  constructor(
    private readonly program: Program,
    private readonly limits: Readonly<Record<Kind, number>>,
  ) {}

  /** Starts processes before their first task. One that fails to start will say so when it has a task. */
  warmUp(kind: Kind, count = this.limits[kind]): void {
    while (this.processes.length < count) {
      const process = this.add();
      this.idle.push({ process, kind });
      process.start().catch(() => {});
    }
  }

  /** With `signal`, a task that waits is dropped, and one that runs is killed. */
  async run(kind: Kind, task: object, signal?: AbortSignal): Promise<unknown> {
    const share = this.shares.get(kind) ?? { running: 0, waiting: [] };
    this.shares.set(kind, share);
    if (share.running < this.limits[kind]) share.running++;
    else await new Promise<void>((resolve) => share.waiting.push(resolve));

    // One that has done the same before has its code warm and its memo full.
    const at = this.idle.findLastIndex((other) => other.kind === kind);
    const process = this.idle.splice(at, 1)[0]?.process ?? this.add();
    const interrupt = () => process.interrupt();
    signal?.addEventListener("abort", interrupt);
    try {
      signal?.throwIfAborted();
      return await process.run(task);
    } finally {
      signal?.removeEventListener("abort", interrupt);
      this.idle.push({ process, kind });
      const next = share.waiting.shift();
      if (next) next();
      else share.running--;
    }
  }

  /** Tasks that are running or waiting fail. */
  close(): void {
    this.isClosed = true;
    for (const process of this.processes) process.close();
  }

  private add(): PooledProcess {
    const process = new PooledProcess(this.program);
    if (this.isClosed) process.close();
    this.processes.push(process);
    return process;
  }
}
