import { Dict } from "../dict.js";
import { DictView } from "../dict-views.js";
import { PyError, valueError } from "../errors.js";
import { isTruthy, typeName } from "../inspect.js";
import { meter } from "../meter.js";
import { getItem, iterate, toList } from "../sequence.js";
import { withSuggestion } from "../suggest.js";
import { type Keywords, NO_KEYWORDS, PyObject, type Value } from "../value.js";
import { defineMethods, type Method, type Methods } from "./define.js";

/** `dict.update(source, **keywords)`, where `source` is a mapping or pairs. `dict(…)` is this on a new dict. */
export function updateDict(dict: Dict, source: Value | undefined, keywords: Keywords = NO_KEYWORDS): Dict {
  if (source !== undefined) for (const [key, value] of pairsOf(source)) setItem(dict, key, value);
  for (const [key, value] of keywords) setItem(dict, key, value);
  return dict;
}

function pairsOf(source: Value): (readonly [Value, Value])[] {
  if (source instanceof Dict) return source.entries();
  const keys = source instanceof PyObject ? source.getAttribute?.("keys") : undefined;
  if (keys instanceof PyObject && keys.call) {
    return toList(keys.call([], NO_KEYWORDS)).map((key) => [key, getItem(source, key) ?? null]);
  }
  return toList(source).map((item) => {
    const pair = toList(item);
    if (pair.length !== 2)
      throw valueError(`a dict is updated from pairs, but an item has ${pair.length} parts`);
    return pair as [Value, Value];
  });
}

/** Asking a dict its size would count as reading all of it, so its growth is bounded by steps alone. */
function setItem(dict: Dict, key: Value, value: Value): void {
  meter.step();
  dict.set(key, value);
}

function keyError(dict: Dict, key: Value): PyError {
  if (typeof key !== "string") return new PyError("KeyError", `the dict has no such ${typeName(key)} key`);
  return withSuggestion(new PyError("KeyError", `the dict has no key '${key}'`), key, dict.keys());
}

/** `dict.fromkeys`. */
function dictFromKeys(keys: Value, value: Value = null): Dict {
  const dict = new Dict();
  for (const key of iterate(keys)) setItem(dict, key, value);
  return dict;
}

function get(dict: Dict, key: Value, fallback: Value = null): Value {
  const value = dict.get(key);
  return value === undefined ? fallback : value;
}

function pop(dict: Dict, key: Value, fallback: Value | undefined): Value {
  // An empty dict does not hash the key, so it takes even a list.
  const value = typeof key === "object" && dict.size === 0 ? undefined : dict.get(key);
  if (value !== undefined) dict.delete(key);
  else if (fallback === undefined) throw keyError(dict, key);
  return value === undefined ? (fallback as Value) : value;
}

function popItem(dict: Dict, last: Value = true): Value {
  const entry = new DictView(dict, "items").toArray().at(isTruthy(last) ? -1 : 0);
  if (entry === undefined) throw new PyError("KeyError", "popitem() on an empty dict");
  dict.delete(getItem(entry, 0) as Value);
  return entry;
}

function setDefault(dict: Dict, key: Value, fallback: Value = null): Value {
  const value = dict.get(key);
  if (value !== undefined) return value;
  setItem(dict, key, fallback);
  return fallback;
}

const update: Method<Dict> = (dict, args, keywords) => {
  if (args.length > 1)
    throw new PyError("TypeError", `update() takes at most 1 argument, but got ${args.length}`);
  updateDict(dict, args[0], keywords);
  return null;
};

export const DICT_METHODS: Methods<Dict> = new Map([
  ["update", update],
  ...defineMethods<Dict>({
    "get(key, default?, /)": get,
    "keys()": (dict) => new DictView(dict, "keys"),
    "values()": (dict) => new DictView(dict, "values"),
    "items()": (dict) => new DictView(dict, "items"),
    "pop(key, default?, /)": pop,
    "popitem()": popItem,
    "setdefault(key, default?, /)": setDefault,
    "fromkeys(iterable, value?, /)": (_dict, keys, value) => dictFromKeys(keys, value),
    "copy()": (dict) => {
      meter.stepItems(dict.size * 4);
      return dict.copy();
    },
    "clear()": (dict) => {
      dict.clear();
      return null;
    },
  }),
]);

export const ORDERED_DICT_METHODS: Methods<Dict> = new Map([
  ...DICT_METHODS,
  ...defineMethods<Dict>({
    "pop(key, default?)": pop,
    "popitem(last?)": popItem,
    "setdefault(key, default?)": setDefault,
    "fromkeys(iterable, value?)": (dict, keys, value) =>
      Object.assign(dictFromKeys(keys, value), { kind: dict.kind }),
    "move_to_end(key, last?)": (dict, key, last = true) => {
      const moved = pop(dict, key, undefined);
      const others = isTruthy(last) ? [] : dict.entries();
      for (const [other] of others) dict.delete(other);
      for (const [name, value] of [[key, moved] as const, ...others]) setItem(dict, name, value);
      return null;
    },
  }),
]);
