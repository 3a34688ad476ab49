import { sameOrEqual, sorted } from "../compare.js";
import { PyError, typeError, valueError } from "../errors.js";
import { expectInt, typeName, wrongType } from "../inspect.js";
import { meter } from "../meter.js";
import { sliceIndex, toList } from "../sequence.js";
import { NO_KEYWORDS, PyObject, type Value } from "../value.js";
import { defineMethods, type Methods, refuseExtra } from "./define.js";

function indexOf(
  items: readonly Value[],
  wanted: Value,
  start: Value = 0,
  stop: Value = items.length,
): number {
  if (start === null || stop === null) throw typeError("the bounds of index() must be integers");
  const resolve = (bound: Value): number => {
    const index = sliceIndex(bound) as number;
    return index < 0 ? Math.max(index + items.length, 0) : Math.min(index, items.length);
  };
  meter.stepItems(items.length);
  for (let index = resolve(start), end = resolve(stop); index < end; index++) {
    if (sameOrEqual(items[index] as Value, wanted)) return index;
  }
  throw valueError("the item is not in the list");
}

/** What a list, a tuple and a range have in common. */
export const SEQUENCE_METHODS = defineMethods<readonly Value[]>({
  "count(value, /)": (items, wanted) => {
    meter.stepItems(items.length);
    return items.filter((item) => sameOrEqual(item, wanted)).length;
  },
  "index(value, start?, stop?, /)": indexOf,
});

function removeAt(list: Value[], index: number): Value {
  meter.stepText(list.length - index);
  return list.splice(index, 1)[0] as Value;
}

function sort(list: Value[], extra: Value, key: Value = null, reverse: Value = false): null {
  refuseExtra("sort", extra);
  const keyOf = (item: Value): Value => {
    if (key === null) return item;
    if (key instanceof PyObject && key.call) return key.call([item], NO_KEYWORDS);
    throw wrongType(key, `'${typeName(key)}' object is not callable`);
  };
  const ordered = sorted([...list], keyOf, expectInt(reverse, "reverse") !== 0);
  list.length = 0;
  for (const item of ordered) list.push(item);
  return null;
}

export const LIST_METHODS: Methods<Value[]> = new Map([
  ...SEQUENCE_METHODS,
  ...defineMethods<Value[]>({
    "append(object, /)": (list, item) => {
      meter.checkList(list.length + 1);
      list.push(item);
      return null;
    },
    "extend(iterable, /)": (list, iterable) => {
      const items = toList(iterable);
      meter.checkList(list.length + items.length);
      for (const item of items) list.push(item);
      return null;
    },
    "insert(index, object, /)": (list, index, item) => {
      meter.checkList(list.length + 1);
      meter.stepText(list.length);
      list.splice(expectInt(index, "the index"), 0, item);
      return null;
    },
    "pop(index?, /)": (list, position = -1) => {
      const index = expectInt(position, "the index");
      if (index < list.length && index >= -list.length)
        return removeAt(list, index < 0 ? index + list.length : index);
      throw new PyError(
        "IndexError",
        list.length === 0 ? "pop from an empty list" : "pop index out of range",
      );
    },
    "remove(value, /)": (list, item) => {
      removeAt(list, indexOf(list, item));
      return null;
    },
    "clear()": (list) => {
      list.length = 0;
      return null;
    },
    "reverse()": (list) => {
      meter.stepItems(list.length);
      list.reverse();
      return null;
    },
    "copy()": toList,
    "sort(*extra, key?, reverse?)": sort,
  }),
]);
