import { Dict } from "../../values/dict.js";
import { typeError } from "../../values/errors.js";
import { asText } from "../../values/inspect.js";
import { escapeMatches, reprInside, toRepr, toText } from "../../values/text.js";
import { Tuple, type Value } from "../../values/value.js";
import { escapeCharacter } from "../../values/yaml-escapes.js";
import { Group } from "./lookup.js";

/** What `{{ value }}` writes under Salt, which prints every kind of dict in a form that YAML can read back. */
export function saltText(value: Value): string {
  if (value instanceof Dict) return dictText(value, saltText);
  return Array.isArray(value) || value instanceof Tuple ? saltRepr(value) : toText(value);
}

function saltRepr(value: Value): string {
  if (value instanceof Dict) return dictText(value, saltRepr);
  if (Array.isArray(value)) return `[${inside(value, value, saltRepr)}]`;
  if (value instanceof Group) throw typeError("Salt cannot print a group from groupby: print its parts");
  if (!(value instanceof Tuple)) return toRepr(value);
  return `(${inside(value, value.items, saltRepr)}${value.items.length === 1 ? "," : ""})`;
}

function dictText(dict: Dict, print: (value: Value) => string): string {
  const printEntry = ([key, value]: [Value, Value]): string => {
    const text = asText(value);
    if (text === undefined) return `${toRepr(key)}: ${print(value)}`;
    return `${toRepr(key)}: ${/[\n\r\t]/.test(text) ? doubleQuoted(text) : toRepr(value)}`;
  };
  return `{${inside(dict, dict.entries(), printEntry)}}`;
}

function inside<T>(container: object, items: readonly T[], print: (item: T) => string): string {
  const text = reprInside(container, items, print);
  if (text === "...") throw typeError("Salt cannot print a value that contains itself");
  return text;
}

const NEEDS_ESCAPE = /["\\\u2028\u2029\ufeff]|[^ -~\xa0-\ud7ff\ue000-\ufffd]/gu;

/** In single quotes, YAML would read Python's `\n` as a backslash and a letter. */
function doubleQuoted(text: string): string {
  return `"${escapeMatches(text, NEEDS_ESCAPE, escapeCharacter)}"`;
}
