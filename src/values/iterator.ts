import { meter } from "./meter.js";
import { PyObject, type Value } from "./value.js";

/** A generator: always true, without a length, and empty once it has been read. */
export class PyIterator extends PyObject {
  private readonly source: Iterator<Value>;

  constructor(
    items: Iterable<Value>,
    readonly typeName: string = "generator",
  ) {
    super();
    this.source = items[Symbol.iterator]();
  }

  /** Leaving a loop early must not close the source, so this iterator has no `return`. */
  override iterate(): Iterable<Value> {
    const next = (): IteratorResult<Value> => {
      meter.step();
      return this.source.next();
    };
    return { [Symbol.iterator]: () => ({ next }) };
  }
}
