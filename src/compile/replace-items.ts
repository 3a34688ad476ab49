import { Dict } from "../values/dict.js";
import { meter } from "../values/meter.js";
import type { Value } from "../values/value.js";

/** Each dict and list that was met, with what stands in its place: itself, if nothing in it changed. */
export type Replacements = Map<Dict | Value[], Value>;

/** Maps the items of a dict or a list, copying it only if one changes. What is one object stays one. */
export function replaceItems(
  value: Value,
  replacements: Replacements,
  replace: (item: Value, key: Value) => Value,
): Value {
  if (!(value instanceof Dict || Array.isArray(value))) return value;
  const known = replacements.get(value);
  if (known !== undefined) return known;
  let result = value;
  value.forEach((item: Value, key: Value) => {
    meter.step();
    const replaced = replace(item, key);
    if (replaced === item) return;
    if (result === value) result = value instanceof Dict ? copyOfDict(value) : value.slice();
    if (result instanceof Dict) result.set(key, replaced);
    else result[key as number] = replaced;
  });
  replacements.set(value, result);
  return result;
}

function copyOfDict(dict: Dict): Dict {
  const copy = dict.copy();
  copy.aliased = dict.aliased;
  return copy;
}
