import { PyError } from "./errors.js";
import { abs } from "./float.js";
import { LimitError, meter } from "./meter.js";
import { type Int, intFrom } from "./value.js";

export function checkDigits(digits: number): void {
  if (digits > meter.limits.integer_digits)
    throw new LimitError("integer_digits", "the number of digits in an integer");
}

let ceiling = { digits: 0, value: 1n };

/** `intFrom` for a result that may have grown past the limit. */
export function boundedInt(value: bigint): Int {
  const int = intFrom(value);
  if (typeof int === "number") return int;
  const digits = meter.limits.integer_digits;
  if (ceiling.digits !== digits) ceiling = { digits, value: 10n ** BigInt(digits) };
  if (abs(int) >= ceiling.value) checkDigits(digits + 1);
  meter.step(Number.isFinite(Number(int)) ? 1 : 32);
  return int;
}

export function intToFloat(value: Int): number {
  const float = Number(value);
  if (typeof value === "bigint" && !Number.isFinite(float)) {
    throw new PyError("OverflowError", "an integer is too large to be a float");
  }
  return float;
}

/** Drops the fraction, as `int` does. */
export function floatToInt(value: number): Int {
  if (Number.isNaN(value)) throw new PyError("ValueError", "cannot convert NaN to an integer");
  if (!Number.isFinite(value)) throw new PyError("OverflowError", "cannot convert infinity to an integer");
  return intFrom(BigInt(Math.trunc(value)));
}
