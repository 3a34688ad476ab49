import { Dict } from "../../values/dict.js";
import { parseJson } from "../../values/json/read.js";
import { dumpJson } from "../../values/json/write.js";
import type { Value } from "../../values/value.js";

const VALUE_FIELDS = new Set<Value>(["value", "before", "after", "grains"]);

/**
 * Reads an answer, and turns each field that holds a pillar value into its text. `JSON.parse` would make
 * `1.0` into `1`, round big integers, reorder keys that look like numbers and refuse `NaN`.
 */
export function parseKeepingValues(text: string): unknown {
  return plain(parseJson(text));
}

function plain(value: Value): unknown {
  if (Array.isArray(value)) return value.map(plain);
  if (!(value instanceof Dict)) return value;
  return Object.fromEntries(
    value
      .entries()
      .map(([name, field]) => [
        name,
        VALUE_FIELDS.has(name) ? dumpJson(field, { ensureAscii: false }) : plain(field),
      ]),
  );
}
