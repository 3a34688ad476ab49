import { Dict } from "./dict.js";
import { floatRepr } from "./float.js";
import { meter } from "./meter.js";
import { Bytes, Float, PyObject, Tuple, type Value } from "./value.js";

/** Python's `str`. */
export function toText(value: Value): string {
  if (typeof value === "string") return value;
  return value instanceof PyObject && value.toText ? value.toText() : toRepr(value);
}

/** Python's `repr`. */
export function toRepr(value: Value): string {
  if (typeof value === "string") return quoteText(value);
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value !== "object") return String(value);
  if (value === null) return "None";
  if (value instanceof Float) return floatRepr(value.value);
  if (value instanceof Bytes) return `b${quote(latin1(value), NOT_PLAIN_ASCII)}`;
  if (Array.isArray(value)) return `[${reprInside(value, value, toRepr)}]`;
  if (value instanceof Tuple) {
    const inside = reprInside(value, value.items, toRepr);
    return value.items.length === 1 && inside !== "..." ? `(${inside},)` : `(${inside})`;
  }
  if (value instanceof Dict) return dictRepr(value);
  return value.toRepr?.() ?? `<${value.typeName} object>`;
}

/** Python's `ascii`. */
export function toAscii(value: Value): string {
  return escapeMatches(toRepr(value), /[^\0-\x7f]/gu, escapeCodePoint);
}

function dictRepr(dict: Dict): string {
  if (dict.kind === "plain") {
    return `{${reprInside(dict, dict.entries(), ([key, item]) => `${toRepr(key)}: ${toRepr(item)}`)}}`;
  }
  const inside = reprInside(dict, dict.entries(), ([key, item]) => `(${toRepr(key)}, ${toRepr(item)})`);
  if (inside === "...") return inside;
  return `${dict.kind === "ordered" ? "OrderedDict" : "Map"}(${inside && `[${inside}]`})`;
}

const beingPrinted: object[] = [];

/** The items of a container with commas between, or `...` when the container is inside itself. */
export function reprInside<T>(container: object, items: readonly T[], print: (item: T) => string): string {
  if (beingPrinted.includes(container)) return "...";
  meter.checkDepth(beingPrinted.length + 1);
  meter.step(items.length);
  const depth = beingPrinted.push(container) - 1;
  try {
    let text = "";
    for (const item of items) {
      text += text === "" ? print(item) : `, ${print(item)}`;
      meter.checkText(text.length);
    }
    return text;
  } finally {
    beingPrinted.length = depth;
  }
}

/** Bytes as text with one character for each. */
export function latin1({ data }: Bytes): string {
  meter.stepText(data.length);
  return Buffer.from(data.buffer, data.byteOffset, data.length).toString("latin1");
}

export function fromLatin1(text: string): Bytes {
  meter.stepText(text.length);
  return new Bytes(Buffer.from(text, "latin1"));
}

const NOT_PLAIN_ASCII = /[^ -~]|['\\]/g;
const NOT_PLAIN_TEXT = /(?! )[\p{C}\p{Z}'\\]/gu;
const SHORT_ESCAPES: Readonly<Record<string, string>> = {
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
  "\\": "\\\\",
};

export function quoteText(text: string): string {
  meter.stepText(text.length);
  return /[^ -&(-[\]-~]/.test(text) ? quote(text, NOT_PLAIN_TEXT) : `'${text}'`;
}

function quote(text: string, special: RegExp): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const body = escapeMatches(text, special, (character) => {
    if (character === "'") return mark === "'" ? "\\'" : "'";
    return SHORT_ESCAPES[character] ?? escapeCodePoint(character);
  });
  return mark + body + mark;
}

export function escapeCodePoint(character: string): string {
  const hex = (character.codePointAt(0) as number).toString(16);
  if (hex.length <= 2) return `\\x${hex.padStart(2, "0")}`;
  return hex.length <= 4 ? `\\u${hex.padStart(4, "0")}` : `\\U${hex.padStart(8, "0")}`;
}

/** Replaces each match of a global pattern that is never empty, stopping as soon as a limit is passed. */
export function escapeMatches(text: string, pattern: RegExp, replace: (match: string) => string): string {
  meter.stepText(text.length);
  let result = "";
  let done = 0;
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match !== null; match = pattern.exec(text)) {
    result += text.slice(done, match.index) + replace(match[0]);
    done = pattern.lastIndex = match.index + match[0].length;
    meter.step();
    meter.checkText(result.length + text.length - done);
  }
  return result + text.slice(done);
}
