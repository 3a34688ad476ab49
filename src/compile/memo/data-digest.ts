import { hash } from "node:crypto";
import { Dict } from "../../values/dict.js";
import { AggregateList, Bytes, Float, Tuple, type Value } from "../../values/value.js";
import { PySet } from "../../values/set.js";
import { toRepr } from "../../values/text.js";

const LONGEST_AS_IT_IS = 64;

/** Equal only for data that no merge and no template can tell apart: in types, order, tags and aliases. */
export function digestOfData(data: Value): string {
  const parts: unknown[] = [];
  const places = new Map<object, number>();
  // Aliases can repeat a long scalar any number of times.
  const long = new Map<string | bigint, string>();
  const visit = (value: Value): void => {
    if (typeof value === "bigint" || (typeof value === "string" && value.length > LONGEST_AS_IT_IS)) {
      if (!long.has(value)) long.set(value, hash("sha256", JSON.stringify(String(value)), "base64"));
      parts.push([typeof value, long.get(value)]);
    } else if (typeof value !== "object" || value === null) parts.push(value);
    else if (value instanceof Float) parts.push(["float", toRepr(value)]);
    else if (places.has(value)) parts.push(["alias", places.get(value)]);
    else {
      places.set(value, places.size);
      const [kind, items] = contentsOf(value);
      parts.push([kind, items.length]);
      items.forEach(visit);
    }
  };
  visit(data);
  return hash("sha256", JSON.stringify(parts), "base64");
}

function contentsOf(value: Exclude<Value & object, Float>): [kind: string, items: readonly Value[]] {
  if (value instanceof Dict) return [`${value.kind} dict ${value.aliased}`, value.entries().flat()];
  if (Array.isArray(value)) return [value instanceof AggregateList ? "aggregate" : "list", value];
  if (value instanceof Bytes) return ["bytes", [hash("sha256", value.data)]];
  if (value instanceof Tuple) return ["tuple", value.items];
  return [value.typeName, value instanceof PySet ? value.items() : [toRepr(value)]];
}
