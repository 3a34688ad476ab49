import { Dict } from "../dict.js";
import type { Value } from "../value.js";
import { printValue } from "./print.js";

/** For people: as JSON, but with letters as they are, and with keys in their own types, so that `80` is not `"80"`. */
export function showValue(value: Value): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(showValue).join(", ")}]`;
  if (!(value instanceof Dict)) return printValue(value);
  return `{${value
    .entries()
    .map(([key, item]) => `${showValue(key)}: ${showValue(item)}`)
    .join(", ")}}`;
}
