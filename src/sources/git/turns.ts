/** Runs the works that have one key one at a time, in the order in which they came. */
export class Turns {
  private readonly last = new Map<string, Promise<unknown>>();

  take<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = (this.last.get(key) ?? Promise.resolve()).then(work);
    const forget = () => this.last.get(key) === ended && this.last.delete(key);
    const ended: Promise<unknown> = result.then(forget, forget);
    this.last.set(key, ended);
    return result;
  }
}
