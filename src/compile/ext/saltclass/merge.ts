import { Dict } from "../../../values/dict.js";
import { meter } from "../../../values/meter.js";
import type { Value } from "../../../values/value.js";

/** A class's or a node's data. `rank` is its place in the order found, which decides the order of keys. */
export interface Ranked<T extends Value = Value> {
  readonly value: T;
  readonly rank: number;
}

const REPLACE = "^";

/** Merges dicts, the last winning. Lists are joined unless one starts with `^`. Changes none of them. */
export function mergeClasses(layers: readonly Ranked<Dict>[]): Dict {
  const only = layers.length === 1 ? (layers[0] as Ranked<Dict>).value : undefined;
  if (only !== undefined && !holdsReplace(only)) return only;
  // For each key, its values since the last of another kind, which replaced all before it.
  const runs: Ranked[][] = [];
  const merged = new Dict();
  for (const { value } of layers.toSorted((a, b) => a.rank - b.rank))
    value.forEach((_item, key) => merged.has(key) || merged.set(key, runs.push([]) - 1));
  meter.stepItems(merged.size * layers.length);
  for (const { value, rank } of layers) {
    value.forEach((item, key) => {
      const run = runs[merged.get(key) as number] as Ranked[];
      if (run.length > 0 && !areMerged((run[0] as Ranked).value, item)) run.length = 0;
      run.push({ value: item, rank });
    });
  }
  merged.forEach((place, key) => merged.set(key, mergeRun(runs[place as number] as Ranked[])));
  return merged;
}

function areMerged(one: Value, other: Value): boolean {
  return one instanceof Dict ? other instanceof Dict : Array.isArray(one) && Array.isArray(other);
}

function mergeRun(run: readonly Ranked[]): Value {
  const { value } = run[0] as Ranked;
  if (value instanceof Dict) return mergeClasses(run as Ranked<Dict>[]);
  return Array.isArray(value) ? joinLists(run as Ranked<Value[]>[]) : value;
}

function joinLists(lists: readonly Ranked<Value[]>[]): Value[] {
  let joined: Value[] | undefined;
  for (const { value: list } of lists) {
    meter.checkList((joined?.length ?? 0) + list.length);
    joined = list[0] === REPLACE ? list.slice(1) : (joined?.concat(list) ?? list);
  }
  return joined ?? [];
}

/** Most of a class's data has no `^`, and every minion shares it. */
const withoutReplace = new WeakSet<Dict>();

function holdsReplace(dict: Dict): boolean {
  if (withoutReplace.has(dict)) return false;
  const holds = dict
    .values()
    .some((item) => (item instanceof Dict ? holdsReplace(item) : Array.isArray(item) && item[0] === REPLACE));
  if (!holds && dict.frozen) withoutReplace.add(dict);
  return holds;
}
