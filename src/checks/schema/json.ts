// A pillar as the JSON that a schema describes. A key that is no string is written as JSON writes it: 80, true, null.
import { Dict } from "../../values/dict.js";
import { printValue } from "../../values/json/print.js";
import { Bytes, Float, Tuple, type Value } from "../../values/value.js";
import { isUnknown } from "../unknown.js";

export type Holder = Record<string | number, unknown>;

/** A validator knows an integer only as a number, so one that a number cannot hold is kept beside its holder. */
const bigIntegers = new WeakMap<object, Map<string, bigint>>();
const converted = new WeakMap<Dict, Holder>();

/** How often a validator has looked at a value that is not known, and how many keys have been lost to another. */
export const seen = { unknowns: 0, clashes: 0 };

export function keyName(key: Value): string {
  return typeof key === "string" ? key : printValue(key);
}

/** Puts a value in a holder. Of the keys `80` and `"80"` the later counts, unless `keepsFirst`. */
export function place(holder: Holder, key: string | number, value: Value, keepsFirst = false): Holder {
  if (typeof value === "bigint") {
    bigIntegers.set(holder, (bigIntegers.get(holder) ?? new Map<string, bigint>()).set(String(key), value));
    holder[key] = Math.max(-Number.MAX_VALUE, Math.min(Number(value), Number.MAX_VALUE));
  } else if (isUnknown(value)) {
    Object.defineProperty(holder, key, {
      enumerable: true,
      configurable: true,
      get: () => (seen.unknowns++, value),
    });
  } else holder[key] = typeof value === "object" && value !== null ? convert(value, keepsFirst) : value;
  return holder;
}

function convert(
  value: Exclude<Value, string | number | bigint | boolean | null>,
  keepsFirst: boolean,
): unknown {
  if (value instanceof Dict) return convertDict(value, keepsFirst);
  if (value instanceof Float) return value.value;
  if (value instanceof Bytes) return Buffer.from(value.data).toString();
  const items = value instanceof Tuple ? value.items : value;
  if (!Array.isArray(items)) return JSON.parse(printValue(value));
  const list: unknown[] = [];
  for (let at = 0; at < items.length; at++)
    place(list as unknown as Holder, at, items[at] as Value, keepsFirst);
  return list;
}

function convertDict(dict: Dict, keepsFirst: boolean): Holder {
  let object = converted.get(dict);
  if (object) return object;
  const { clashes } = seen;
  const made = (object = Object.create(null) as Holder);
  const mayClash = !dict.hasOnlyTextKeys;
  dict.forEach((value, key) => {
    const name = keyName(key);
    if (mayClash && name in made) {
      seen.clashes++;
      if (keepsFirst) return;
      delete made[name];
      bigIntegers.get(made)?.delete(name);
    }
    place(made, name, value, keepsFirst);
  });
  if (dict.frozen && clashes === seen.clashes) converted.set(dict, object);
  return object;
}

export function exactly(holder: object, key: string | number): unknown {
  return bigIntegers.get(holder)?.get(String(key)) ?? (holder as Holder)[key];
}

/** Equal exactly for values that JSON Schema holds equal: `1` is `1.0`, and the order of keys does not count. */
export function canonical(value: unknown): string {
  if (typeof value === "bigint" || Number.isInteger(value)) return BigInt(value as number).toString();
  if (typeof value !== "object" || value === null)
    return typeof value === "number" ? String(value) : JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map((_item, at) => canonical(exactly(value, at))).join()}]`;
  const members = Object.keys(value).map((key) => `${JSON.stringify(key)}:${canonical(exactly(value, key))}`);
  return `{${members.sort().join()}}`;
}

export function toJson(value: Value): unknown {
  return exactly(place({}, "value", value), "value");
}
