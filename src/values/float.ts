// Exact conversions between floats, ratios and decimal digits. JavaScript's own round ties upwards.

export const abs = (value: bigint): bigint => (value < 0n ? -value : value);

export function bitLength(value: bigint): number {
  const hex = abs(value).toString(16);
  return hex.length * 4 - (Math.clz32(Number.parseInt(hex.charAt(0), 16)) - 28);
}

/** True for `-0.0` too. */
export const isNegative = (value: number): boolean => value < 0 || Object.is(value, -0);

/** A finite float in lowest terms. The denominator is a power of two. */
export function exactRatio(value: number): [numerator: bigint, denominator: bigint] {
  let scaled = value;
  let doublings = 0n;
  for (; !Number.isInteger(scaled); scaled *= 2) doublings++;
  return [BigInt(scaled), 1n << doublings];
}

/** The nearest integer to a ratio with a positive denominator. A tie goes to the even one. */
export function roundRatio(numerator: bigint, denominator: bigint): bigint {
  if (numerator < 0n) return -roundRatio(-numerator, denominator);
  const quotient = numerator / denominator;
  const excess = (numerator % denominator) * 2n - denominator;
  return excess > 0n || (excess === 0n && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

const SMALLEST_EXPONENT = -1074;

/** The nearest float to a ratio. */
export function ratioToFloat(numerator: bigint, denominator: bigint): number {
  const sign = numerator < 0n !== denominator < 0n ? -1 : 1;
  const [top, bottom] = [abs(numerator), abs(denominator)];
  const over = (exponent: number): [bigint, bigint] =>
    exponent < 0 ? [top << BigInt(-exponent), bottom] : [top, bottom << BigInt(exponent)];
  const estimate = bitLength(top) - bitLength(bottom);
  const [scaledTop, scaledBottom] = over(estimate);
  const exponent = Math.max(estimate - (scaledTop < scaledBottom ? 53 : 52), SMALLEST_EXPONENT);
  const half = Math.trunc(exponent / 2);
  return sign * Number(roundRatio(...over(exponent))) * 2 ** half * 2 ** (exponent - half);
}

/** `value * 10**places`, rounded to an integer. */
export function scaleByTen(value: number, places: number): bigint {
  const [numerator, denominator] = exactRatio(value);
  const scale = 10n ** BigInt(Math.abs(places));
  return places < 0 ? roundRatio(numerator, denominator * scale) : roundRatio(numerator * scale, denominator);
}

/** Digits `d.ddd` and the power of ten that they are multiplied by. */
export type Decimal = readonly [digits: string, exponent: number];

/** The fewest digits that read back as `magnitude`. */
export function shortestDigits(magnitude: number): Decimal {
  const [mantissa = "", exponent] = magnitude.toExponential().split("e");
  return [mantissa.replace(".", ""), Number(exponent)];
}

/** `magnitude` rounded to `count` significant digits. */
export function significantDigits(magnitude: number, count: number): Decimal {
  if (magnitude === 0) return ["0".repeat(count), 0];
  const exponent = Number(magnitude.toExponential(20).split("e")[1]);
  const digits = scaleByTen(magnitude, count - 1 - exponent).toString();
  return [digits.slice(0, count), exponent + digits.length - count];
}

export function scientific([digits, exponent]: Decimal): string {
  const power = String(Math.abs(exponent)).padStart(2, "0");
  return `${digits.charAt(0)}${digits.length > 1 ? "." : ""}${digits.slice(1)}e${exponent < 0 ? "-" : "+"}${power}`;
}

export function floatRepr(value: number): string {
  const magnitude = Math.abs(value);
  if (magnitude >= 1e-4 && magnitude < 1e16) return Number.isInteger(value) ? `${value}.0` : String(value);
  if (Number.isNaN(value)) return "nan";
  const sign = isNegative(value) ? "-" : "";
  if (magnitude === 0) return `${sign}0.0`;
  return sign + (Number.isFinite(value) ? scientific(shortestDigits(magnitude)) : "inf");
}
