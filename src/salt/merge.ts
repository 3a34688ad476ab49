import { deepCopy } from "../values/copy.js";
import { Dict } from "../values/dict.js";
import { meter } from "../values/meter.js";
import type { Value } from "../values/value.js";
import { aggregate } from "../yaml/yamlex.js";
import { ValueBag } from "./value-bag.js";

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
      dest.set(key, appendMissing(deepCopy(existing), value));
    } else {
      dest.set(key, value);
    }
  }
  return dest;
}

/** Adds the items that `list` did not have at the start, so repeats within `additions` all stay. */
export function appendMissing(list: Value[], additions: readonly Value[]): Value[] {
  const present = new ValueBag(list);
  const missing = additions.filter((addition) => !present.has(addition));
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
      return aggregate(asAggregate(a), asAggregate(b)) as Dict;
    default:
      // `none`, and any name that Salt does not know, recurse without merging lists.
      return mergeIntoCopy(a, b, false);
  }
}

function mergeIntoCopy(a: Dict, b: Dict, mergeLists: boolean): Dict {
  return updateRecursively(deepCopy(a), b, mergeLists, 0);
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
