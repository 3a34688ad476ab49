import { Dict } from "./dict.js";
import { meter } from "./meter.js";
import { PySet } from "./set.js";
import { AggregateList, Tuple, type Value } from "./value.js";

/** A copy that is free to change. What was one object by two paths is one object in the copy too. */
export function deepCopy<T extends Value>(value: T): T {
  return typeof value === "object" ? (copyAt(value, new Map(), 1) as T) : value;
}

function copyAt(value: Value, copies: Map<Value, Value>, depth: number): Value {
  if (typeof value !== "object" || value === null) return value;
  const known = copies.get(value);
  if (known !== undefined) return known;
  if (value instanceof Dict) {
    meter.checkDepth(depth);
    const copy = new Dict();
    copy.kind = value.kind;
    copy.aliased = value.aliased;
    copy.mayHoldAliases = value.mayHoldAliases;
    copies.set(value, copy);
    value.forEach((item, key) => copy.set(key, copyAt(item, copies, depth + 1)));
    meter.stepItems(16 + copy.size * 4);
    return copy;
  }
  if (Array.isArray(value)) {
    const copy: Value[] = value instanceof AggregateList ? new AggregateList() : [];
    copies.set(value, copy);
    return copyItems(value, copy, copies, depth);
  }
  let copy: Value = value;
  if (value instanceof Tuple) copy = new Tuple(copyItems(value.items, [], copies, depth));
  else if (value instanceof PySet) copy = new PySet(value.items());
  if (copy !== value) copies.set(value, copy);
  return copy;
}

function copyItems(
  items: readonly Value[],
  into: Value[],
  copies: Map<Value, Value>,
  depth: number,
): Value[] {
  meter.checkDepth(depth);
  meter.stepItems(16 + items.length);
  for (const item of items) into.push(copyAt(item, copies, depth + 1));
  return into;
}

/** Marks every dict and list inside `value` as shared, so that changing one throws. Returns `value`. */
export function freeze<T extends Value>(value: T): T {
  freezeAt(value, 1);
  return value;
}

function freezeAt(value: Value, depth: number): void {
  if (typeof value !== "object" || value === null) return;
  if (value instanceof Dict) {
    if (value.frozen) return;
    meter.checkDepth(depth);
    value.frozen = true;
    value.forEach((item) => freezeAt(item, depth + 1));
  } else if ((Array.isArray(value) || value instanceof Tuple) && !Object.isFrozen(value)) {
    meter.checkDepth(depth);
    Object.freeze(value);
    for (const item of Array.isArray(value) ? value : value.items) freezeAt(item, depth + 1);
  }
}

/** A shallow copy with these keys set. */
export function withEntries(dict: Dict, entries: Parameters<typeof Dict.of>[0]): Dict {
  const copy = dict.copy();
  for (const [key, value] of Object.entries(entries)) copy.set(key, value);
  return copy;
}
