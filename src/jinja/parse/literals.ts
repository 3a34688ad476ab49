import { RenderError } from "../../values/errors.js";
import { LimitError, meter } from "../../values/meter.js";
import { escapeCodePoint } from "../../values/text.js";
import { Float, intFrom, type Value } from "../../values/value.js";

const DIGITS = String.raw`\d+(?:_\d+)*`;
// A float never follows a dot, so that `rows.0.1` is two look-ups.
const FLOAT = String.raw`(?<!\.)${DIGITS}(?:(?:\.${DIGITS})?e[+-]?${DIGITS}|\.${DIGITS})`;
const INTEGER = String.raw`0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*`;
export const NUMBER = new RegExp(`${FLOAT}|${INTEGER}`, "iy");

export function numberFrom(text: string): Value {
  const digits = text.replaceAll("_", "");
  if (/^\d+[.e]/i.test(digits)) return new Float(Number(digits));
  if (digits.length > meter.limits.integer_digits) {
    throw new LimitError("integer_digits", "the length of an integer");
  }
  return intFrom(BigInt(digits));
}

const SIMPLE_ESCAPES = new Map(
  Object.entries({
    "\n": "",
    "\\": "\\",
    "'": "'",
    '"': '"',
    a: "\x07",
    b: "\b",
    f: "\f",
    n: "\n",
    r: "\r",
    t: "\t",
    v: "\v",
  }),
);

const ESCAPE = /\\([0-7]{1,3}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)/gsu;

/** Reads the text between the quotes by Python's rules for escapes. */
export function stringFrom(text: string): string {
  return text.includes("\\") ? text.replace(ESCAPE, (_whole, escape: string) => unescaped(escape)) : text;
}

function unescaped(escape: string): string {
  const simple = SIMPLE_ESCAPES.get(escape);
  if (simple !== undefined) return simple;
  if (/^[0-7]/.test(escape)) return String.fromCodePoint(Number.parseInt(escape, 8));
  if (escape === "N") {
    throw new RenderError("template-syntax", String.raw`\N{…} is not supported in a string: use \u`);
  }
  if (/^[xuU]/.test(escape)) {
    const code = Number.parseInt(escape.slice(1), 16);
    if (code <= 0x10ffff) return String.fromCodePoint(code);
    throw new RenderError("template-syntax", `a string has a malformed \\${escape[0]} escape`);
  }
  // Jinja spells other characters as escapes before it decodes, so the backslash leaves that spelling.
  return escape < "\x80" ? `\\${escape}` : escapeCodePoint(escape);
}
