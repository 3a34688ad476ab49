import { deepCopy } from "../../values/copy.js";
import { Dict } from "../../values/dict.js";
import { expectText, isTruthy } from "../../values/inspect.js";
import { toList } from "../../values/sequence.js";
import { toText } from "../../values/text.js";
import type { Value } from "../../values/value.js";
import { expectDict } from "../arguments.js";
import { merge, updateInPlace } from "../merge.js";
import { type Definition, definePure } from "./definition.js";

function mergePair(
  a: Value,
  b: Value,
  strategy: Value = "smart",
  renderer: Value = "yaml",
  mergeLists: Value = false,
): Dict {
  const options = { renderer: expectText(renderer, "renderer"), mergeLists: isTruthy(mergeLists) };
  return merge(
    expectDict(a, "each value to merge"),
    expectDict(b, "each value to merge"),
    toText(strategy),
    options,
  );
}

function dictOrNone(value: Value, what: string, convertNone: Value): Dict {
  return value === null && isTruthy(convertNone) ? new Dict() : expectDict(value, what);
}

function destination(dest: Value, inPlace: Value, convertNone: Value): Dict {
  return isTruthy(inPlace) ? expectDict(dest, "dest") : deepCopy(dictOrNone(dest, "dest", convertNone));
}

function mergeDefaults(
  dest: Value,
  source: Value,
  mergeLists: Value = false,
  inPlace: Value = true,
  convertNone: Value = true,
): Dict {
  const options = { mergeLists: isTruthy(mergeLists) };
  return updateInPlace(
    destination(dest, inPlace, convertNone),
    dictOrNone(source, "src", convertNone),
    options,
  );
}

/** Lays each entry of `dest` over its own copy of `defaults`. */
function fillEntries(
  dest: Value,
  defaults: Value,
  mergeLists: Value = true,
  inPlace: Value = true,
  convertNone: Value = true,
): Dict {
  const entries = destination(dest, inPlace, convertNone);
  for (const [name, entry] of entries.entries())
    entries.set(name, mergeDefaults(defaults, entry, mergeLists, false, convertNone));
  return entries;
}

export const mergeFunctions: Definition[] = [
  definePure(
    "slsutil.update",
    "dest, upd, recursive_update?, merge_lists?",
    (dest, update, recursive = true, mergeLists = false) =>
      updateInPlace(expectDict(dest, "dest"), expectDict(update, "upd"), {
        recursive: isTruthy(recursive),
        mergeLists: isTruthy(mergeLists),
      }),
  ),
  definePure("slsutil.merge", "obj_a, obj_b, strategy?, renderer?, merge_lists?", mergePair),
  definePure(
    "slsutil.merge_all",
    "lst, strategy?, renderer?, merge_lists?",
    (items, strategy, renderer, mergeLists) =>
      toList(items).reduce(
        (merged, item) => mergePair(merged, item, strategy, renderer, mergeLists),
        new Dict(),
      ),
  ),
  definePure("defaults.merge", "dest, src, merge_lists?, in_place?, convert_none?", mergeDefaults),
  definePure("defaults.update", "dest, defaults, merge_lists?, in_place?, convert_none?", fillEntries),
  definePure("defaults.deepcopy", "source", deepCopy),
];
