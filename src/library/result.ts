import type { PrintableResult } from "../compile/print.js";
import { Dict } from "../values/dict.js";
import { printValue } from "../values/json/print.js";
import { Bytes, Float, type Value as PythonValue, Tuple } from "../values/value.js";
import type { Diagnostic, ExactPillar, ExactValue, Pillar, Result, Value } from "./types.js";

/** The pillar must have been through the codec, which leaves only what reaches a minion. Nothing is shared. */
export function publicResult(
  result: PrintableResult,
  commits: readonly string[],
  exact = false,
): Result<Pillar | ExactPillar> {
  const { minion } = result;
  const rest = structuredClone({ warnings: result.warnings, commits });
  if (!result.ok) {
    const errors: readonly Diagnostic[] = structuredClone(result.errors);
    return { minion, ok: false, errors: errors as readonly [Diagnostic, ...Diagnostic[]], ...rest };
  }
  const pillar = exact ? (exactValue(result.pillar) as ExactPillar) : plainDict(result.pillar, minion);
  return { minion, ok: true, pillar, ...rest };
}

function exactValue(value: PythonValue): ExactValue {
  if (typeof value === "number") return BigInt(value);
  if (value instanceof Dict)
    return new Map(value.entries().map(([key, item]) => [exactValue(key), exactValue(item)]));
  if (value instanceof Tuple) return value.items.map(exactValue);
  return Array.isArray(value) ? value.map(exactValue) : scalar(value);
}

function plainValue(value: PythonValue, minion: string): Value {
  if (value instanceof Dict) return plainDict(value, minion);
  return Array.isArray(value) ? value.map((item) => plainValue(item, minion)) : scalar(value);
}

function plainDict(dict: Dict, minion: string): Pillar {
  const entries = new Map<string, Value>();
  dict.forEach((item, key) => {
    const name = typeof key === "string" ? key : keyName(key);
    if (entries.has(name)) {
      throw new Error(
        `the pillar of ${minion} has two keys that are both "${name}" as strings: ask for it with exact: true`,
      );
    }
    entries.set(name, plainValue(item, minion));
  });
  return Object.fromEntries(entries);
}

function keyName(key: PythonValue): string {
  const json = printValue(key);
  return json.startsWith('"') ? (JSON.parse(json) as string) : json;
}

function scalar(value: PythonValue): Value & ExactValue {
  if (value instanceof Float) return value.value;
  if (value instanceof Bytes) return new Uint8Array(value.data);
  return value as null | boolean | number | bigint | string;
}
