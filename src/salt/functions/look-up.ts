import { deepCopy } from "../../values/copy.js";
import { Dict } from "../../values/dict.js";
import { globMatcher } from "../../values/fnmatch.js";
import { expectText, isTruthy } from "../../values/inspect.js";
import { meter } from "../../values/meter.js";
import { toText } from "../../values/text.js";
import type { Value } from "../../values/value.js";
import { expectDict } from "../arguments.js";
import { updateInPlace } from "../merge.js";
import { traverse } from "../traverse.js";

export function lookUp(data: Value, path: Value, delimiter: Value = ":"): Value | undefined {
  return traverse(data, path, expectText(delimiter, "the delimiter"));
}

/** Not `??`: a value that is found may be `None`. */
export function foundOr(found: Value | undefined, fallback: Value): Value {
  return found === undefined ? fallback : found;
}

/** `grains.filter_by` and `pillar.filter_by`. With no `base`, `merge` changes the table's own entry. */
export function filterBy(
  table: Value,
  selector: Value | undefined,
  merge: Value = null,
  defaultKey: Value = "default",
  baseKey: Value = null,
): Value {
  const entries = expectDict(table, "the look-up table");
  let result = firstMatch(entries, selector) ?? entries.get(defaultKey) ?? null;

  const base = isTruthy(baseKey) ? entries.get(baseKey) : undefined;
  if (result === null) result = base ?? null;
  else if (base instanceof Dict)
    result = updateInPlace(deepCopy(base), expectDict(result, "an entry laid over 'base'"));

  if (!isTruthy(merge)) return result;
  const overrides = expectDict(merge, "merge");
  return result === null
    ? overrides
    : updateInPlace(expectDict(result, "the entry to merge into"), deepCopy(overrides));
}

function firstMatch(table: Dict, selector: Value = []): Value {
  const entries = table.entries();
  for (const candidate of Array.isArray(selector) ? selector : [selector]) {
    meter.step(entries.length);
    const text = toText(candidate);
    const [, value = null] =
      entries.find(([key]) => toText(key) === text || globMatcher(toText(key))(text)) ?? [];
    if (value !== null) return value;
  }
  return null;
}
