import { equals } from "../values/compare.js";
import { deepCopy } from "../values/copy.js";
import { Dict } from "../values/dict.js";
import { meter } from "../values/meter.js";
import { AggregateList, type Value } from "../values/value.js";

export interface UpdateOptions {
  /** Whether dicts under the same key are merged or replaced. On unless `false`. */
  readonly recursive?: boolean;
  readonly mergeLists?: boolean;
}

export interface MergeOptions {
  /** The default renderer pipe, from which `smart` picks its strategy. */
  readonly renderer?: string;
  readonly mergeLists?: boolean;
}

/**
 * Salt's `dictupdate.update`. Values move into `dest` uncopied, and a dict that is reachable by two
 * paths changes under both. A frozen dict inside `dest` is swapped for a copy before it is changed.
 */
export function updateInPlace(dest: Dict, update: Dict, options: UpdateOptions = {}): Dict {
  if (options.recursive === false) {
    meter.step(update.size);
    for (const [key, value] of update.entries()) dest.set(key, value);
    return dest;
  }
  return updateRecursively(dest, update, options.mergeLists ?? false, 0);
}

function updateRecursively(dest: Dict, update: Dict, mergeLists: boolean, depth: number): Dict {
  meter.checkDepth(depth);
  meter.step(update.size);
  for (const [key, value] of update.entries()) {
    const existing = dest.get(key);
    if (existing instanceof Dict && value instanceof Dict) {
      const target = existing.frozen ? existing.copy() : existing;
      dest.set(key, updateRecursively(target, value, mergeLists, depth + 1));
    } else if (mergeLists && Array.isArray(existing) && Array.isArray(value)) {
      dest.set(key, appendMissing(deepCopy(existing) as Value[], value));
    } else {
      dest.set(key, value);
    }
  }
  return dest;
}

/** Adds the items that `list` did not have at the start, so repeats within `additions` all stay. */
export function appendMissing(list: Value[], additions: readonly Value[]): Value[] {
  const texts = new Set<Value>();
  const others: Value[] = [];
  for (const item of list) {
    if (typeof item === "string") texts.add(item);
    else others.push(item);
  }
  meter.step(list.length + additions.length * (1 + others.length));
  const missing = additions.filter((addition) =>
    typeof addition === "string"
      ? !texts.has(addition) && !others.some((item) => equals(item, addition))
      : !list.some((item) => equals(item, addition)),
  );
  meter.checkList(list.length + missing.length);
  for (const item of missing) list.push(item);
  return list;
}

/** The strategy that `smart` stands for under a renderer pipe. Any other is returned as it is. */
export function resolveStrategy(strategy: string, renderer = "yaml"): string {
  if (strategy !== "smart") return strategy;
  return renderer.split("|").at(-1) === "yamlex" || renderer.startsWith("yamlex_") ? "aggregate" : "recurse";
}

/** Salt's `dictupdate.merge`. The result shares values with `b`. Only `overwrite` changes `a`. */
export function merge(a: Dict, b: Dict, strategy = "smart", options: MergeOptions = {}): Dict {
  const mergeLists = options.mergeLists ?? false;
  switch (resolveStrategy(strategy, options.renderer)) {
    case "recurse":
      return mergeIntoCopy(a, b, mergeLists);
    case "overwrite":
      return mergeIntoCopy(overwriteSharedKeys(a.frozen ? a.copy() : a, b), b, mergeLists);
    case "list":
      return pairSharedKeys(a, b);
    case "aggregate":
      return aggregateDicts(asAggregate(a), asAggregate(b), 0);
    default:
      // `none`, and any name that Salt does not know, recurse without merging lists.
      return mergeIntoCopy(a, b, false);
  }
}

function mergeIntoCopy(a: Dict, b: Dict, mergeLists: boolean): Dict {
  return updateRecursively(deepCopy(a) as Dict, b, mergeLists, 0);
}

function overwriteSharedKeys(a: Dict, b: Dict): Dict {
  for (const [key, value] of b.entries()) if (a.has(key)) a.set(key, value);
  return a;
}

/** Keys that only `b` has are dropped, as they are in Salt. */
function pairSharedKeys(a: Dict, b: Dict): Dict {
  const paired = new Dict();
  a.forEach((value, key) => {
    const other = b.get(key);
    paired.set(key, other === undefined ? value : [value, other]);
  });
  return paired;
}

function asAggregate(dict: Dict): Dict {
  const marked = dict.copy();
  marked.kind = "aggregate";
  return marked;
}

/** yamlex's merge: two values combine only if both are tagged `!aggregate`. Otherwise `b` wins. */
export function aggregate(a: Value, b: Value, depth = 0): Value {
  if (a instanceof Dict && b instanceof Dict) return aggregateDicts(a, b, depth);
  if (a instanceof AggregateList && b instanceof AggregateList) return appendMissing(a.slice(), b);
  if (b instanceof Dict) return b.copy();
  return Array.isArray(b) ? b.slice() : b;
}

function aggregateDicts(a: Dict, b: Dict, depth: number): Dict {
  meter.checkDepth(depth);
  meter.step(b.size);
  const result = a.kind === "aggregate" && b.kind === "aggregate" ? a.copy() : b.copy();
  b.forEach((value, key) => {
    const earlier = a.get(key);
    result.set(key, earlier === undefined ? value : aggregate(earlier, value, depth + 1));
  });
  return result;
}
