import { Dict } from "./dict.js";
import { typeError } from "./errors.js";
import { meter } from "./meter.js";
import { inSetOrder } from "./set-order.js";
import { reprInside, toRepr } from "./text.js";
import { type Operator, PyObject, type Value } from "./value.js";

export class PySet extends PyObject {
  readonly typeName = "set";
  private readonly members = new Dict();

  constructor(items: Iterable<Value> = []) {
    super();
    for (const item of items) this.add(item);
  }

  get size(): number {
    return this.members.size;
  }

  has(item: Value): boolean {
    return this.members.has(item);
  }

  add(item: Value): void {
    meter.step();
    this.members.set(item, null);
    meter.checkList(this.size);
  }

  delete(item: Value): boolean {
    return this.members.delete(item);
  }

  clear(): void {
    this.members.clear();
  }

  /** The members in the order in which they were added. A new list each time. */
  items(): Value[] {
    meter.stepItems(this.size);
    return this.members.keys();
  }

  union(other: PySet): PySet {
    return new PySet([...this.iterate(), ...other.iterate()]);
  }

  intersection(other: PySet): PySet {
    const [smaller, larger] = other.size > this.size ? [this, other] : [other, this];
    return new PySet(smaller.iterate().filter((item) => larger.has(item)));
  }

  difference(other: PySet): PySet {
    return new PySet(this.iterate().filter((item) => !other.has(item)));
  }

  /** Removes `items` from this set itself, and returns it. */
  without(items: Iterable<Value>): this {
    for (const item of items) {
      meter.step();
      this.delete(item);
    }
    return this;
  }

  symmetricDifference(other: PySet): PySet {
    return other.difference(this).union(this.difference(other));
  }

  isSubsetOf(other: PySet): boolean {
    return this.size <= other.size && this.items().every((item) => other.has(item));
  }

  /** The members in Python's order. */
  override iterate(): Value[] {
    return inSetOrder(this.items());
  }

  override length(): number {
    return this.size;
  }

  override contains(item: Value): boolean {
    return !(item instanceof PySet) && this.has(item);
  }

  override equals(other: Value): boolean {
    return this.compareTo(other) === 0;
  }

  override compareTo(other: Value): number | undefined {
    if (!(other instanceof PySet)) return undefined;
    return this.isSubsetOf(other) || other.isSubsetOf(this) ? this.size - other.size : Number.NaN;
  }

  override operate(operator: Operator, other: Value): Value | undefined {
    return operator === "-" && other instanceof PySet ? this.difference(other) : undefined;
  }

  override hashAs(): never {
    throw typeError("unhashable type: 'set'");
  }

  override toRepr(): string {
    return this.size === 0 ? "set()" : `{${reprInside(this, this.iterate(), toRepr)}}`;
  }
}
