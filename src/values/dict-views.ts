import { sameOrEqual } from "./compare.js";
import type { Dict } from "./dict.js";
import { typeError } from "./errors.js";
import { meter } from "./meter.js";
import { contains, iterate, whileSameSize } from "./sequence.js";
import { PySet } from "./set.js";
import { reprInside, toRepr } from "./text.js";
import { type Operator, PyObject, Tuple, type Value } from "./value.js";

/** What `keys()`, `values()` and `items()` return. It follows later changes to the dict. */
export class DictView extends PyObject {
  readonly typeName: string;

  constructor(
    readonly dict: Dict,
    readonly part: "keys" | "values" | "items",
  ) {
    super();
    this.typeName = `${dict.kind === "plain" ? "dict" : "odict"}_${part}`;
  }

  /** What the view holds now, as a new list. */
  toArray(): Value[] {
    const items =
      this.part === "items" ? this.dict.entries().map((entry) => new Tuple(entry)) : this.dict[this.part]();
    meter.stepItems(items.length);
    return items;
  }

  override iterate(): Iterable<Value> {
    return this.part === "keys" ? iterate(this.dict) : this.liveValues();
  }

  /** A loop may replace a value that it has not reached yet, and then sees the new one. */
  private *liveValues(): Generator<Value> {
    for (const key of whileSameSize(this.dict, this.dict.keys())) {
      const value = this.dict.get(key);
      if (value !== undefined) yield this.part === "items" ? new Tuple([key, value]) : value;
    }
  }

  override length(): number {
    return this.dict.size;
  }

  override contains(item: Value): boolean {
    if (this.part === "keys") return this.dict.has(item);
    if (this.part === "values") return contains(this.toArray(), item);
    if (!(item instanceof Tuple) || item.items.length !== 2) return false;
    const value = this.dict.get(item.items[0] as Value);
    return value !== undefined && sameOrEqual(value, item.items[1] as Value);
  }

  override equals(other: Value): boolean {
    return (
      other === this ||
      (this.isComparable(other) && other.length() === this.length() && isInside(this, other))
    );
  }

  override compareTo(other: Value): number | undefined {
    if (!this.isComparable(other)) return undefined;
    const excess = this.length() - other.length();
    return (excess > 0 ? isInside(other, this) : isInside(this, other)) ? excess : Number.NaN;
  }

  override operate(operator: Operator, other: Value, reflected: boolean): Value | undefined {
    if (operator !== "-" || this.part === "values") return undefined;
    const [left, right] = reflected ? [other, this] : [this, other];
    return new PySet(iterate(left)).without(iterate(right));
  }

  override hashAs(): never {
    throw typeError(`unhashable type: '${this.typeName}'`);
  }

  override toRepr(): string {
    return `${this.typeName}([${reprInside(this, this.toArray(), toRepr)}])`;
  }

  private isComparable(other: Value): other is DictView | PySet {
    return (
      this.part !== "values" &&
      (other instanceof PySet || (other instanceof DictView && other.part !== "values"))
    );
  }
}

function isInside(inner: DictView | PySet, outer: DictView | PySet): boolean {
  return Array.from(inner.iterate()).every((item) => outer.contains(item));
}
