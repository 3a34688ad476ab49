import { equals } from "../../../values/compare.js";
import { Dict } from "../../../values/dict.js";
import { meter } from "../../../values/meter.js";
import { withSuggestion } from "../../../values/suggest.js";
import { toText } from "../../../values/text.js";
import type { Value } from "../../../values/value.js";
import { FaultAtPath } from "../../render/draft.js";

const MARKER = "__";
const STRATEGIES = ["merge-last", "merge-first", "overwrite", "remove"];

/** Whether any dict in the value names a strategy. A merge removes those, so such data cannot be shared. */
export function hasMarkers(value: Value): boolean {
  if (Array.isArray(value)) return value.some(hasMarkers);
  return value instanceof Dict && (value.has(MARKER) || value.values().some(hasMarkers));
}

/** PillarStack's merge. It takes over both dicts, and copies a frozen one before changing it. */
export function mergeStack(base: Dict, over: Dict, path: readonly Value[] = []): Dict {
  const strategy = strategyOf(over.get(MARKER), path);
  if (strategy === "overwrite") return withoutMarkers(over) as Dict;
  if (over.has(MARKER)) over.delete(MARKER);
  const result = base.frozen ? base.copy() : base;
  meter.stepItems(over.size);
  for (const [key, value] of over.entries()) {
    const old = result.get(key);
    if (strategy === "remove") result.delete(key);
    else if (old === undefined) result.set(key, withoutMarkers(value));
    else if (strategy === "merge-first") result.set(key, combine(withoutMarkers(value), old, [...path, key]));
    else result.set(key, combine(old, value, [...path, key]));
  }
  return result;
}

function combine(base: Value, over: Value, path: readonly Value[]): Value {
  if (base instanceof Dict && over instanceof Dict) return mergeStack(base, over, path);
  return Array.isArray(base) && Array.isArray(over) ? mergeLists(base, over, path) : withoutMarkers(over);
}

function mergeLists(base: Value[], over: Value[], path: readonly Value[]): Value[] {
  const marker = markerOf(over);
  const items = withoutMarkers(over) as Value[];
  const strategy = strategyOf(marker, [...path, 0]);
  if (strategy === "overwrite") return items;
  if (strategy === "remove") {
    meter.step(base.length * items.length);
    return base.filter((item) => !items.some((other) => equals(item, other)));
  }
  meter.checkList(base.length + items.length);
  return strategy === "merge-first" ? items.concat(base) : base.concat(items);
}

function markerOf([first]: readonly Value[]): Value | undefined {
  return first instanceof Dict ? first.get(MARKER) : undefined;
}

function strategyOf(marker: Value | undefined, path: readonly Value[]): string {
  const name = marker === undefined ? "merge-last" : toText(marker);
  if (STRATEGIES.includes(name)) return name;
  const message = `'${name}' is not a stack strategy; use ${STRATEGIES.join(", ")}`;
  throw withSuggestion(new FaultAtPath("ext-pillar-failed", message, [...path, MARKER]), name, STRATEGIES);
}

/** As in Salt, this works in place, so aliases lose their markers too. It does not look inside the items of a list. */
function withoutMarkers(value: Value): Value {
  if (Array.isArray(value) && markerOf(value) !== undefined) value.shift();
  if (!(value instanceof Dict) || value.frozen) return value;
  value.delete(MARKER);
  for (const [key, item] of value.entries()) value.set(key, withoutMarkers(item));
  return value;
}
