import { Dict } from "../../values/dict.js";
import { PyError } from "../../values/errors.js";
import { asText } from "../../values/inspect.js";
import { meter } from "../../values/meter.js";
import { PySet } from "../../values/set.js";
import { type Keywords, PyObject, Tuple, type Value } from "../../values/value.js";
import { type Replacements, replaceItems } from "../replace-items.js";

/** A call's arguments as they cross to Python and back. */
export type Arguments = [positional: Tuple, keywords: Dict];

export function packArguments(args: readonly Value[], keywords: Keywords): Arguments {
  const replacements: Replacements = new Map();
  function asData(value: Value, depth: number): Value {
    meter.checkDepth(depth);
    if (!(value instanceof PyObject))
      return replaceItems(value, replacements, (item) => asData(item, depth + 1));
    if (value instanceof PySet || asText(value) !== undefined) return value;
    // The codec would send the text `<generator object>`.
    if (value.iterate !== undefined) return asData([...value.iterate()], depth + 1);
    if (value.call !== undefined)
      throw new PyError("TypeError", `a ${value.typeName} cannot be passed to Python`);
    return value;
  }
  return [new Tuple(args.map((item) => asData(item, 0))), asData(Dict.from(keywords), 0) as Dict];
}

export function keywordsOf([, keywords]: Arguments): Keywords {
  return new Map(keywords.entries() as [string, Value][]);
}

/** Gives the caller's dicts and lists the changes that the callee made to its copies. */
export function applyChanges([args, keywords]: Arguments, [changedArgs, changedKeywords]: Arguments): void {
  args.items.forEach((item, index) => writeBack(item, changedArgs.items[index] as Value));
  writeBack(keywords, changedKeywords);
}

/** Makes `original` hold what Python left in its copy, in place where it can. Returns what stands for it. */
function writeBack(original: Value | undefined, changed: Value): Value {
  if (original instanceof Dict && changed instanceof Dict && !original.frozen) {
    const entries = changed
      .entries()
      .map(([key, value]) => [key, writeBack(original.get(key), value)] as const);
    original.clear();
    for (const [key, value] of entries) original.set(key, value);
    return original;
  }
  if (Array.isArray(original) && Array.isArray(changed) && !Object.isFrozen(original)) {
    // A dict that moved within the list must not take on the contents of the one that it displaced.
    changed.forEach((item, index) => {
      original[index] = item;
    });
    original.length = changed.length;
    return original;
  }
  return changed;
}
