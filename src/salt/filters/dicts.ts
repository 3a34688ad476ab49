import { callMethod } from "../../values/attributes.js";
import { equals } from "../../values/compare.js";
import { Dict } from "../../values/dict.js";
import { type PyFunction, pyFunction } from "../../values/function.js";
import { asText, expectText, isTruthy, typeName, wrongType } from "../../values/inspect.js";
import { meter } from "../../values/meter.js";
import { iterate, toList } from "../../values/sequence.js";
import { PySet } from "../../values/set.js";
import { NO_KEYWORDS, type Value } from "../../values/value.js";
import { expectDict } from "../arguments.js";
import { splitPath, traverse } from "../traverse.js";

/** A filter that makes the dicts along a path, lets `change` act on the last key, and returns its input. */
function pathFilter(
  name: string,
  change: (parent: Dict, key: string, value: Value, newDict: () => Dict) => void,
): PyFunction {
  return pyFunction(
    name,
    "in_dict, keys, value, delimiter?, ordered_dict?",
    (root, path, value, delimiter = ":", ordered = false) => {
      const newDict = () => Object.assign(new Dict(), { kind: isTruthy(ordered) ? "ordered" : "plain" });
      const keys = splitPath(expectText(path, "the path"), expectText(delimiter, "the delimiter"));
      meter.checkDepth(keys.length);
      const last = keys.pop() as string;
      let parent = expectDict(root, `the input of ${name}`);
      for (const key of keys) {
        const child = parent.get(key);
        const next = child instanceof Dict ? child : newDict();
        if (next !== child) parent.set(key, next);
        parent = next;
      }
      change(parent, last, value, newDict);
      return root;
    },
  );
}

function methodAtPathFilter(method: "update" | "append" | "extend"): PyFunction {
  return pathFilter(`${method}_dict_key_value`, (parent, key, value, newDict) => {
    const target = parent.get(key) ?? (method === "update" ? newDict() : []);
    parent.set(key, target);
    if (callMethod(target, method, [value], NO_KEYWORDS) === undefined) {
      throw wrongType(target, `cannot ${method} the key '${key}', which holds a ${typeName(target)}`);
    }
  });
}

function compareDicts(before: Value = null, after: Value = null): Dict {
  const changes = new Dict();
  if (!isTruthy(before) && !isTruthy(after)) return changes;
  const [old, current] = [expectDict(before, "old"), expectDict(after, "new")];
  for (const key of iterate(new PySet([...current.keys(), ...old.keys()]))) {
    const [was, is] = [old.get(key), current.get(key)];
    if (was === undefined) changes.set(key, Dict.of({ old: "", new: is ?? null }));
    else if (is === undefined) changes.set(key, Dict.of({ new: "", old: was }));
    else if (!equals(was, is)) changes.set(key, Dict.of({ old: was, new: is }));
  }
  return changes;
}

function toEntries(data: Value): Value {
  const pairs = Array.isArray(data)
    ? [...data.entries()]
    : expectDict(data, "the input of to_entries, if not a list,").entries();
  meter.step(pairs.length);
  return pairs.map(([key, value]) => Dict.of({ key, value }));
}

/** Field names may be in any case. An entry whose key is empty, or 0, is left out. */
function fromEntries(entries: Value): Dict {
  const result = new Dict();
  for (const entry of toList(entries)) {
    meter.step();
    const fields = Dict.from(
      expectDict(entry, "each entry")
        .entries()
        .map(([name, value]) => [asText(name)?.toLowerCase() ?? name, value]),
    );
    const key = [fields.get("key") ?? null, fields.get("name") ?? null].find(isTruthy);
    if (key !== undefined) result.set(key, fields.get("value") ?? null);
  }
  return result;
}

/** Also PillarStack's `__stack__['traverse']`. */
export const traverseFilter = pyFunction(
  "traverse",
  "data, key, default?, delimiter?",
  (data, path, fallback = null, delimiter = ":") => {
    const found = traverse(data, path, expectText(delimiter, "the delimiter"));
    return found === undefined ? fallback : found;
  },
);

export const dictFilters = [
  traverseFilter,
  pathFilter("set_dict_key_value", (parent, key, value) => parent.set(key, value)),
  methodAtPathFilter("update"),
  methodAtPathFilter("append"),
  methodAtPathFilter("extend"),
  pyFunction("compare_dicts", "old?, new?", compareDicts),
  pyFunction("to_entries", "data", toEntries),
  pyFunction("from_entries", "entries", fromEntries),
];
