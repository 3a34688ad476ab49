import { equals } from "../../values/compare.js";
import { PyError } from "../../values/errors.js";
import { pyFunction } from "../../values/function.js";
import { meter } from "../../values/meter.js";
import { type Keywords, PyObject, Tuple, type Value } from "../../values/value.js";
import { missing } from "./lookup.js";

/** The `loop` variable. It reads ahead only when asked to, since a loop's body may change what comes next. */
export class Loop extends PyObject {
  readonly typeName = "LoopContext";

  private index = -1;
  private previous: Value | undefined = undefined;
  private current: Value | undefined = undefined;
  /** Read from `items` but not yet reached, the next one last. */
  private ahead: Value[] = [];
  private total: number | undefined = undefined;
  private lastChanged: Value | undefined = undefined;

  constructor(
    private readonly items: Iterator<Value>,
    /** The list being read, if it is one: its length is known without reading it to the end. */
    private readonly list: readonly Value[] | undefined,
    private readonly strict: boolean,
    private readonly depth: number,
    private readonly recurse: ((items: Value) => Value) | undefined,
  ) {
    super();
  }

  /** Moves to the next item and returns it, or `undefined` at the end. */
  advance(): Value | undefined {
    const item = this.ahead.length > 0 ? this.ahead.pop() : this.read();
    if (item === undefined) return undefined;
    this.index++;
    this.previous = this.current;
    return (this.current = item);
  }

  override attributeNames(): string[] {
    const counters = ["index", "index0", "revindex", "revindex0", "length", "depth", "depth0"];
    return [...counters, "first", "last", "previtem", "nextitem", "cycle", "changed"];
  }

  override getAttribute(name: string): Value | undefined {
    switch (name) {
      case "index":
        return this.index + 1;
      case "index0":
        return this.index;
      case "revindex":
        return this.length() - this.index;
      case "revindex0":
        return this.length() - this.index - 1;
      case "length":
        return this.length();
      case "depth":
        return this.depth + 1;
      case "depth0":
        return this.depth;
      case "first":
        return this.index === 0;
      case "last":
        return this.peek() === undefined;
      case "previtem":
        return this.orMissing(this.previous, "the loop has no previous item");
      case "nextitem":
        return this.orMissing(this.peek(), "the loop has no next item");
      case "cycle":
        return pyFunction("loop.cycle", "*values", (values) => this.cycle(values as Value[]));
      case "changed":
        return pyFunction("loop.changed", "*values", (values) => this.changed(new Tuple(values as Value[])));
      default:
        return undefined;
    }
  }

  override length(): number {
    if (this.total !== undefined) return this.total;
    if (this.list) return (this.total = this.list.length);
    const rest: Value[] = [];
    for (let item = this.read(); item !== undefined; item = this.read()) meter.checkList(rest.push(item));
    this.ahead = rest.reverse().concat(this.ahead);
    return (this.total = this.index + 1 + this.ahead.length);
  }

  override call(args: readonly Value[], keywords: Keywords): Value {
    if (!this.recurse) throw new PyError("TypeError", 'only a loop marked "recursive" can be called');
    return pyFunction("loop", "iterable", this.recurse).call(args, keywords);
  }

  override toRepr(): string {
    return `<LoopContext ${this.index + 1}/${this.length()}>`;
  }

  private read(): Value | undefined {
    const next = this.items.next();
    return next.done ? undefined : next.value;
  }

  private peek(): Value | undefined {
    if (this.ahead.length === 0) {
      const item = this.read();
      if (item !== undefined) this.ahead.push(item);
    }
    return this.ahead.at(-1);
  }

  private orMissing(item: Value | undefined, reason: string): Value {
    return item === undefined ? missing(this.strict, reason) : item;
  }

  private cycle(values: readonly Value[]): Value {
    if (values.length === 0) throw new PyError("TypeError", "loop.cycle() needs something to cycle through");
    return values[this.index % values.length] as Value;
  }

  private changed(values: Tuple): boolean {
    if (this.lastChanged !== undefined && equals(this.lastChanged, values)) return false;
    this.lastChanged = values;
    return true;
  }
}
