/**
 * Runs one piece of work for each key at a time. Calls that arrive meanwhile share one further run, so
 * every caller is answered by work that began after it asked.
 */
export class Coalescer<Key = string, Result = void> {
  private readonly running = new Map<Key, Promise<Result>>();
  private readonly next = new Map<Key, Promise<Result>>();

  constructor(private readonly work: (key: Key) => Promise<Result>) {}

  run(key: Key): Promise<Result> {
    const queued = this.next.get(key);
    if (queued) return queued;
    const current = this.running.get(key);
    if (!current) return this.begin(key);
    const again = () => {
      this.next.delete(key);
      return this.begin(key);
    };
    const next = current.then(again, again);
    this.next.set(key, next);
    return next;
  }

  isBusy(key: Key): boolean {
    return this.running.has(key);
  }

  async idle(): Promise<void> {
    while (this.running.size + this.next.size > 0) {
      await Promise.allSettled([...this.running.values(), ...this.next.values()]);
    }
  }

  private begin(key: Key): Promise<Result> {
    const work = this.work(key).finally(() => this.running.delete(key));
    this.running.set(key, work);
    return work;
  }
}
