import { stripSpace } from "./code-points.js";
import { PyError, typeError, valueError } from "./errors.js";
import { isNegative, roundRatio, scaleByTen } from "./float.js";
import { asInt, asNumber, asText, expectInt, typeName, wrongType } from "./inspect.js";
import { boundedInt, checkDigits, floatToInt, intToFloat } from "./integer.js";
import { meter } from "./meter.js";
import { escapeMatches, latin1 } from "./text.js";
import { Undefined } from "./undefined.js";
import { Bytes, Float, type Int, type Value } from "./value.js";

/** Python's `int`. Throws a ValueError for bad text and a TypeError for a wrong type. */
export function toInt(value: Value, base?: number): Int {
  const text = numberText(value);
  if (text !== undefined) return parseInteger(text, base ?? 10);
  if (base !== undefined) throw typeError("int() takes a base only with a string");
  if (value instanceof Float) return floatToInt(value.value);
  return asInt(value) ?? notANumber(value, "an integer");
}

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/** Python's `float`. */
export function toFloat(value: Value): Float {
  if (value instanceof Float) return value;
  const text = numberText(value)?.replace(/(?<=\d)_(?=\d)/g, "");
  if (text === undefined) return new Float(intToFloat(asNumber(value) ?? notANumber(value, "a float")));
  if (DECIMAL.test(text)) return new Float(Number(text));
  if (/^[+-]?nan$/i.test(text)) return new Float(Number.NaN);
  if (/^[+-]?inf(?:inity)?$/i.test(text)) return new Float((text.startsWith("-") ? -1 : 1) / 0);
  throw valueError("the text is not a float");
}

function notANumber(value: Value, wanted: string): never {
  if (value instanceof Undefined) value.fail();
  throw typeError(`cannot convert '${typeName(value)}' to ${wanted}`);
}

/** The text to parse, without its padding and with every script's digits in ASCII. */
function numberText(value: Value): string | undefined {
  const text = value instanceof Bytes ? latin1(value) : asText(value);
  if (text === undefined) return undefined;
  meter.stepItems(text.length);
  if (/^[!-~]*$/.test(text)) return text;
  // `str.strip` drops these four separators, but `int` and `float` refuse them.
  if (/[\x1c-\x1f]/.test(text)) return text;
  return escapeMatches(stripSpace(text), /(?![0-9])\p{Nd}/gu, digitValue);
}

/** Unicode lays each script's digits out in a run from zero to nine. */
function digitValue(digit: string): string {
  const code = digit.codePointAt(0) as number;
  let zero = code;
  while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero--;
  return String((code - zero) % 10);
}

const PREFIX_BASES: Readonly<Record<string, number>> = { "0b": 2, "0o": 8, "0x": 16 };

function parseInteger(text: string, requestedBase: number): Int {
  if (requestedBase === 10 && /^-?\d{1,15}$/.test(text)) return Number(text) + 0;
  if (requestedBase !== 0 && (requestedBase < 2 || requestedBase > 36)) {
    throw valueError("the base of an integer must be 0, or from 2 to 36");
  }
  let digits = text.replace(/^[+-]/, "");
  const prefixBase = PREFIX_BASES[digits.slice(0, 2).toLowerCase()];
  const base = requestedBase || (prefixBase ?? 10);
  const looksOctal = requestedBase === 0 && prefixBase === undefined && /^0.*[1-9]/.test(digits);
  if (prefixBase === base) digits = digits.slice(digits[2] === "_" ? 3 : 2);
  const alphabet = "0123456789abcdefghijklmnopqrstuvwxyz".slice(0, base);
  if (looksOctal || new RegExp(`^$|^_|__|_$|[^_${alphabet}]`, "i").test(digits)) {
    throw valueError(`the text is not an integer in base ${base}`);
  }
  digits = digits.replaceAll("_", "").replace(/^0+/, "");
  checkDigits((digits.length - 1) * Math.log10(base));
  meter.step(digits.length);
  let magnitude = 0n;
  for (const digit of digits) magnitude = magnitude * BigInt(base) + BigInt(Number.parseInt(digit, base));
  return boundedInt(text.startsWith("-") ? -magnitude : magnitude);
}

// No float has a digit further than this from the point.
const FURTHEST_PLACE = 400;

/** Python's `round`: a tie goes to the even digit, and without `places` the result is an int. */
export function round(value: Value, places: Value = null): Int | Float {
  const number = asNumber(value);
  if (number === undefined) throw wrongType(value, `cannot round '${typeName(value)}'`);
  const count = places === null ? 0 : expectInt(places, "the number of places");
  if (!(value instanceof Float)) {
    if (count >= 0) return number;
    const unit = 10n ** BigInt(Math.min(-count, meter.limits.integer_digits + 1));
    return boundedInt(roundRatio(BigInt(number), unit) * unit);
  }
  const float = value.value;
  if (places === null) return Number.isFinite(float) ? boundedInt(scaleByTen(float, 0)) : floatToInt(float);
  if (!Number.isFinite(float) || count > FURTHEST_PLACE) return value;
  const kept = Math.max(count, -FURTHEST_PLACE);
  const magnitude = Number(`${scaleByTen(Math.abs(float), kept)}e${-kept}`);
  if (!Number.isFinite(magnitude))
    throw new PyError("OverflowError", "a rounded value is too large to be a float");
  return new Float(isNegative(float) ? -magnitude : magnitude);
}
