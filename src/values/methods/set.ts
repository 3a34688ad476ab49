import type { DictView } from "../dict-views.js";
import { PyError } from "../errors.js";
import { iterate, toList } from "../sequence.js";
import { PySet } from "../set.js";
import type { Value } from "../value.js";
import { defineMethods } from "./define.js";

const asSet = (value: Value): PySet => (value instanceof PySet ? value : new PySet(iterate(value)));

type Combination = "union" | "intersection" | "difference" | "symmetricDifference";

const combine =
  (how: Combination) =>
  (set: PySet, others: Value): PySet =>
    (others as Value[]).reduce((result: PySet, other) => result[how](asSet(other)), new PySet(set.items()));

const combineInPlace =
  (how: Combination) =>
  (set: PySet, others: Value): null => {
    const items = combine(how)(set, others).items();
    set.clear();
    for (const item of items) set.add(item);
    return null;
  };

const isDisjoint = (set: PySet | DictView, other: Value): boolean =>
  !toList(other).some((item) => set.contains(item));

export const SET_METHODS = defineMethods<PySet>({
  "union(*others, /)": combine("union"),
  "intersection(*others, /)": combine("intersection"),
  "difference(*others, /)": combine("difference"),
  "symmetric_difference(other, /)": (set, other) => set.symmetricDifference(asSet(other)),
  "update(*others, /)": combineInPlace("union"),
  "intersection_update(*others, /)": combineInPlace("intersection"),
  "difference_update(*others, /)": combineInPlace("difference"),
  "symmetric_difference_update(other, /)": (set, other) =>
    combineInPlace("symmetricDifference")(set, [other]),
  "isdisjoint(other, /)": isDisjoint,
  "issubset(other, /)": (set, other) => set.isSubsetOf(asSet(other)),
  "issuperset(other, /)": (set, other) => toList(other).every((item) => set.has(item)),
  "copy()": (set) => new PySet(set.items()),
  "add(item, /)": (set, item) => {
    set.add(item);
    return null;
  },
  "discard(item, /)": (set, item) => {
    if (set.contains(item)) set.delete(item);
    return null;
  },
  "remove(item, /)": (set, item) => {
    if (!set.contains(item)) throw new PyError("KeyError", "the item is not in the set");
    set.delete(item);
    return null;
  },
  "pop()": (set) => {
    const [first] = set.iterate();
    if (first === undefined) throw new PyError("KeyError", "pop from an empty set");
    set.delete(first);
    return first;
  },
  "clear()": (set) => {
    set.clear();
    return null;
  },
});

export const VIEW_METHODS = defineMethods<DictView>({ "isdisjoint(other, /)": isDisjoint });
