/** Lets a few pieces of work run at a time, in the order of their arrival. */
export class WaitingLine {
  private running = 0;
  private readonly waiting = new Set<() => void>();

  constructor(private readonly width: number) {}

  /** Work whose signal is aborted before its turn never starts. */
  async run<T>(signal: AbortSignal, work: (hasWaited: boolean) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const mustWait = this.running >= this.width;
    if (mustWait) await this.turn(signal);
    else this.running++;
    try {
      return await work(mustWait);
    } finally {
      const [next] = this.waiting;
      if (next) next();
      else this.running--;
    }
  }

  private turn(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const start = () => {
        this.waiting.delete(start);
        resolve();
      };
      this.waiting.add(start);
      signal.addEventListener("abort", () => this.waiting.delete(start) && reject(signal.reason));
    });
  }
}
