import { Dict } from "../values/dict.js";
import { DEFAULT_LIMITS } from "../values/meter.js";
import { Bytes, Float, intFrom, type Value } from "../values/value.js";

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  // Not compared with Object.prototype, of which a test runner's sandbox has its own.
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** A caller's grains as Python values. Anything that has no such form is refused, and never dropped. */
export function grainsFrom(minion: string, grains: unknown): Dict {
  const refuse = (problem: string) => new TypeError(`compile: inventory: ${minion}: ${problem}`);
  const convert = (value: unknown, path: readonly string[]): Value => {
    if (path.length > DEFAULT_LIMITS.depth) throw refuse(`${path[0]} holds itself, or is nested too deeply`);
    if (value === null || typeof value === "string" || typeof value === "boolean") return value;
    if (typeof value === "bigint") return intFrom(value);
    if (typeof value === "number") return Number.isInteger(value) ? intFrom(BigInt(value)) : new Float(value);
    if (value instanceof Uint8Array) return new Bytes(value);
    if (Array.isArray(value)) return Array.from(value, (item, index) => convert(item, [...path, `${index}`]));
    if (!isPlainObject(value)) throw refuse(`${path.join(":")} is not plain data`);
    return Dict.from(Object.entries(value).map(([key, item]) => [key, convert(item, [...path, key])]));
  };
  if (!isPlainObject(grains)) throw refuse("the grains must be a plain object");
  return convert(grains, []) as Dict;
}
