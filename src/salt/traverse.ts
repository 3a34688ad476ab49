import { cached } from "../values/cache.js";
import { toInt } from "../values/convert.js";
import { Dict } from "../values/dict.js";
import { DataError, PyError } from "../values/errors.js";
import { asText } from "../values/inspect.js";
import { meter } from "../values/meter.js";
import { getItem, toList } from "../values/sequence.js";
import { failIfStrictUndefined } from "../values/undefined.js";
import { Float, PyObject, type Value } from "../values/value.js";
import { loadYaml } from "../yaml/load.js";

const INTEGER = /^\s*[-+]?\d+(?:_\d+)*\s*$/;
/** Only text that starts like a number, or spells a constant, can be anything but itself in YAML. */
const MAY_BE_TYPED = /^[^A-Za-z_/]|^(?:null|none|true|false|yes|no|on|off)\b|\s$/i;

/**
 * Salt's `traverse_dict_and_list`: follows a path such as `disks:0:name`, or a list of keys.
 * Returns `undefined` when the path leads nowhere.
 */
export function traverse(data: Value, path: Value, delimiter = ":"): Value | undefined {
  const text = asText(path);
  if (text !== undefined)
    return followKeys(data, delimiter === ":" ? usualPath(text) : splitPath(text, delimiter));
  const keys = typeof path === "number" || typeof path === "boolean" ? [path] : toList(path);
  keys.forEach(failIfStrictUndefined);
  return followKeys(data, keys);
}

const usualPath = cached((path): readonly string[] => path.split(":"));

export function splitPath(path: string, delimiter: string): string[] {
  if (delimiter === "") throw new PyError("ValueError", "the delimiter is empty");
  return path.split(delimiter);
}

export function followKeys(data: Value, keys: readonly Value[]): Value | undefined {
  let current: Value | undefined = data;
  for (const key of keys) {
    if (current instanceof Dict) current = lookInDict(current, key);
    else if (Array.isArray(current)) current = lookInList(current, key);
    else if (typeof key !== "string" || current instanceof PyObject) current = getItem(current, key);
    else return undefined;
    if (current === undefined) return undefined;
  }
  return current;
}

function lookInDict(dict: Dict, key: Value): Value | undefined {
  const found = getItem(dict, key);
  if (found !== undefined || typeof key !== "string" || !MAY_BE_TYPED.test(key)) return found;
  const typed = typedKey(key);
  return typed === key ? undefined : dict.get(typed);
}

/** A dict in the list that has the key beats the item at that position. */
function lookInList(list: readonly Value[], key: Value): Value | undefined {
  meter.step(list.length);
  const index = typeof key === "string" && !INTEGER.test(key) ? undefined : toInt(key);
  for (const item of list) {
    failIfStrictUndefined(item);
    const found = item instanceof Dict ? item.get(index ?? key) : undefined;
    if (found !== undefined) return found;
  }
  return typeof index === "number" ? list.at(index) : undefined;
}

/** What a path step means as a command-line argument, which is how `ports:80` finds the integer key. */
const typedKey = cached((text: string): Value => {
  if (text === "None") return null;
  if (/^\s*(?:---|\.\.\.|[|!])?\s*$|[\t\r\n]/.test(text)) return text;
  if (text.includes("_") && /^\s*[\d_]+\s*$/.test(text)) return text;
  let loaded: Value;
  try {
    loaded = loadYaml(text, {});
  } catch (error) {
    if (error instanceof DataError) return text;
    throw error;
  }
  if (text.includes("#") && (loaded === null || typeof loaded === "string")) return text;
  return loaded === null || typeof loaded !== "object" || loaded instanceof Float ? loaded : text;
});
