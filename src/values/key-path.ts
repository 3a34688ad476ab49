import { Dict } from "./dict.js";
import { DataError } from "./errors.js";
import { printValue } from "./json/print.js";
import { parseJson } from "./json/read.js";
import { toText } from "./text.js";
import type { Value } from "./value.js";

/** Keys and list indexes, outermost first. */
export type KeyPath = readonly Value[];

/** As Salt writes one, such as `db:replicas:0`. */
export function keyText(path: KeyPath): string {
  return path.map((key) => toText(key)).join(":");
}

export function childOf(parent: Value | undefined, key: Value): Value | undefined {
  if (parent instanceof Dict) return parent.get(key);
  return Array.isArray(parent) && typeof key === "number" ? parent[key] : undefined;
}

export function valueAt(root: Value, path: KeyPath): Value | undefined {
  return path.reduce<Value | undefined>(childOf, root);
}

/**
 * Reads text such as `ports:80:0` by the keys that the data has, since a key may be a number or hold a
 * colon. Where it could mean two things, the shorter key wins, and then the one that is a string.
 */
export function findPath(data: Value, text: string): KeyPath | undefined {
  if (data instanceof Dict && data.hasOnlyTextKeys) {
    for (let end = text.indexOf(":"); end !== -1; end = text.indexOf(":", end + 1)) {
      const child = data.get(text.slice(0, end));
      const rest = child === undefined ? undefined : findPath(child, text.slice(end + 1));
      if (rest !== undefined) return [text.slice(0, end), ...rest];
    }
    return data.has(text) ? [text] : undefined;
  }
  for (const [key, name] of namesIn(data)) {
    if (text === name) return [key];
    if (!text.startsWith(`${name}:`)) continue;
    const rest = findPath(childOf(data, key) as Value, text.slice(name.length + 1));
    if (rest !== undefined) return [key, ...rest];
  }
  return undefined;
}

/** The path of a JSON list of scalars. Other text may still be a key that starts with a bracket. */
export function exactPath(text: string): KeyPath | undefined {
  if (!text.startsWith("[")) return undefined;
  try {
    const keys = parseJson(text) as Value[];
    return keys.some((key) => key instanceof Dict || Array.isArray(key)) ? undefined : keys;
  } catch (error) {
    if (error instanceof DataError) return undefined;
    throw error;
  }
}

/** The value at a key that a person has typed, in either form. */
export function lookUpKey(data: Value, text: string): Value | undefined {
  const path = exactPath(text) ?? findPath(data, text);
  return path && valueAt(data, path);
}

function namesIn(data: Value): (readonly [key: Value, name: string])[] {
  if (Array.isArray(data)) return data.map((_item, index) => [index, String(index)]);
  if (!(data instanceof Dict)) return [];
  const keys = data.keys();
  const texts = keys.filter((key) => typeof key === "string").map((key) => [key, key] as const);
  // Python writes `True` and `None`, where YAML and JSON write `true` and `null`.
  const others = keys
    .filter((key) => typeof key !== "string")
    .flatMap((key) => [toText(key), printValue(key)].map((name) => [key, name] as const));
  return [...texts, ...others].sort(([, a], [, b]) => a.length - b.length);
}
