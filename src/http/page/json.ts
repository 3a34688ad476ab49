import { Dict } from "../../values/dict.js";
import { parseJson } from "../../values/json/read.js";
import type { Value } from "../../values/value.js";

/** `JSON.parse` would refuse a pillar's `NaN`. The page shows values by their texts, which keep types and order. */
export function parseAnswer(text: string): unknown {
  return plain(parseJson(text));
}

function plain(value: Value): unknown {
  if (Array.isArray(value)) return value.map(plain);
  return value instanceof Dict
    ? Object.fromEntries(value.entries().map(([name, field]) => [name, plain(field)]))
    : value;
}
