import { repeatText } from "../code-points.js";
import { type Decimal, scaleByTen, scientific, shortestDigits, significantDigits } from "../float.js";
import { meter } from "../meter.js";

// Every float is written out in full with this many digits, so any more are zeros.
const EXACT_DIGITS = 1100;

/**
 * A float without its sign, in the style `e`, `f` or `g`, or in upper case. The empty style is that of a
 * format spec with no type. `alternate` is the `#` flag, which keeps the point and trailing zeros.
 */
export function floatDigits(
  magnitude: number,
  style: string,
  precision: number | undefined,
  alternate: boolean,
): string {
  const lower = style.toLowerCase();
  if (lower !== style) return floatDigits(magnitude, lower, precision, alternate).toUpperCase();
  if (!Number.isFinite(magnitude)) return Number.isNaN(magnitude) ? "nan" : "inf";
  meter.step(8);
  let text: string;
  if (style === "f") text = fixed(magnitude, precision ?? 6);
  else if (style === "e") text = scientific(padded(magnitude, (precision ?? 6) + 1));
  else if (style === "" && precision === undefined) text = general(shortestDigits(magnitude), 16, true);
  else {
    const count = Math.max(precision ?? 6, 1);
    const [digits, exponent] = padded(magnitude, alternate ? count : Math.min(count, EXACT_DIGITS));
    const kept = alternate ? digits : digits.replace(/(?<=.)0+$/, "");
    text = general([kept, exponent], style === "" ? count - 1 : count, style === "");
  }
  return alternate && !text.includes(".") ? text.replace(/e|$/, ".$&") : text;
}

function padded(magnitude: number, count: number): Decimal {
  const [digits, exponent] = significantDigits(magnitude, Math.min(count, EXACT_DIGITS));
  return [digits + repeatText("0", count - EXACT_DIGITS), exponent];
}

function fixed(magnitude: number, places: number): string {
  const exact = Math.min(places, EXACT_DIGITS);
  const digits = scaleByTen(magnitude, exact)
    .toString()
    .padStart(exact + 1, "0");
  if (places === 0) return digits;
  return `${digits.slice(0, -exact)}.${digits.slice(-exact)}${repeatText("0", places - exact)}`;
}

function general([digits, exponent]: Decimal, scientificFrom: number, needsFraction: boolean): string {
  if (exponent < -4 || exponent >= scientificFrom) return scientific([digits, exponent]);
  if (exponent < 0) return `0.${"0".repeat(-exponent - 1)}${digits}`;
  const whole = digits.slice(0, exponent + 1).padEnd(exponent + 1, "0");
  const fraction = digits.slice(exponent + 1) || (needsFraction ? "0" : "");
  return fraction === "" ? whole : `${whole}.${fraction}`;
}

const RADIXES: Readonly<Record<string, number>> = { b: 2, o: 8, x: 16, X: 16 };

/** An int without its sign, and the prefix that the `#` flag adds. */
export function intDigits(value: number | bigint, style: string): { prefix: string; digits: string } {
  const radix = RADIXES[style];
  const digits = (value < 0 ? -value : value).toString(radix);
  meter.stepItems(digits.length);
  return { prefix: radix ? `0${style}` : "", digits: style === "X" ? digits.toUpperCase() : digits };
}
