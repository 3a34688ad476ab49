import { joinText, repeatText } from "./code-points.js";
import { PyError, typeError, unsupported } from "./errors.js";
import { abs, bitLength, isNegative, ratioToFloat } from "./float.js";
import { floatPower } from "./float-power.js";
import { formatPercent } from "./format/percent.js";
import { asInt, asItems, asNumber, asText, expectInt, typeName } from "./inspect.js";
import { boundedInt, checkDigits, intToFloat } from "./integer.js";
import { escape, Markup } from "./markup.js";
import { meter } from "./meter.js";
import { fromLatin1, latin1 } from "./text.js";
import { Undefined } from "./undefined.js";
import { Bytes, Float, type Int, intFrom, type Operator, PyObject, Tuple, type Value } from "./value.js";

/** Builds one operator from its rule for ints, for floats and, optionally, for sequences. */
function binary(
  operator: Operator,
  onInts: (left: Int, right: Int) => Value,
  onFloats: (left: number, right: number) => number,
  onOthers?: (left: Value, right: Value) => Value | undefined,
): (left: Value, right: Value) => Value {
  return (left, right) => {
    const leftInt = asInt(left);
    const rightInt = asInt(right);
    if (leftInt !== undefined && rightInt !== undefined) return onInts(leftInt, rightInt);
    const leftNumber = asNumber(left);
    const rightNumber = asNumber(right);
    if (leftNumber !== undefined && rightNumber !== undefined) {
      return new Float(onFloats(intToFloat(leftNumber), intToFloat(rightNumber)));
    }
    const result =
      onOthers?.(left, right) ??
      (left instanceof PyObject ? left.operate?.(operator, right, false) : undefined) ??
      (right instanceof PyObject ? right.operate?.(operator, left, true) : undefined);
    if (result !== undefined) return result;
    throw typeError(
      `unsupported operand types for ${operator}: '${typeName(left)}' and '${typeName(right)}'`,
    );
  };
}

/** An operator on ints that uses numbers while they are exact. Adding 0 turns `-0` into `0`. */
function exact(small: (left: number, right: number) => number, big: (left: bigint, right: bigint) => bigint) {
  return (left: Int, right: Int): Int => {
    if (typeof left === "number" && typeof right === "number") {
      const result = small(left, right);
      if (Number.isSafeInteger(result)) return result + 0;
    }
    return boundedInt(big(BigInt(left), BigInt(right)));
  };
}

function nonZero<T extends Int>(divisor: T): T {
  if (Number(divisor) === 0) throw new PyError("ZeroDivisionError", "division by zero");
  return divisor;
}

const sum = (left: number, right: number): number => left + right;
const difference = (left: number, right: number): number => left - right;
const product = (left: number, right: number): number => left * right;
const quotient = (left: number, right: number): number => left / nonZero(right);

/** Takes the sign of the divisor, where JavaScript's `%` takes that of the dividend. */
function remainder(left: number, right: number): number {
  const rest = left % nonZero(right);
  if (rest === 0) return right < 0 ? -0 : 0;
  return rest < 0 === right < 0 ? rest : rest + right;
}

function bigRemainder(left: bigint, right: bigint): bigint {
  return ((left % nonZero(right)) + right) % right;
}

function flooredQuotient(left: number, right: number): number {
  const rest = left % nonZero(right);
  const whole = (left - rest) / right - (rest !== 0 && rest < 0 !== right < 0 ? 1 : 0);
  if (whole === 0) return isNegative(left / right) ? -0 : 0;
  const floor = Math.floor(whole);
  return whole - floor > 0.5 ? floor + 1 : floor;
}

function divideInts(left: Int, right: Int): Float {
  if (typeof left === "number" && typeof right === "number") return new Float(quotient(left, right));
  const result = ratioToFloat(BigInt(left), BigInt(nonZero(right)));
  if (!Number.isFinite(result)) throw new PyError("OverflowError", "a quotient is too large to be a float");
  return new Float(result);
}

function raiseInt(base: Int, exponent: Int): Value {
  if (exponent < 0) return new Float(raiseFloat(intToFloat(base), intToFloat(exponent)));
  const big = BigInt(base);
  if (abs(big) <= 1n) return exponent === 0 ? 1 : intFrom(BigInt(exponent) % 2n === 0n ? abs(big) : big);
  checkDigits((bitLength(big) - 1) * Math.LOG10E * Math.LN2 * Number(exponent));
  return boundedInt(big ** BigInt(exponent));
}

function raiseFloat(base: number, exponent: number): number {
  if (base === 1 || (base === -1 && Math.abs(exponent) === Number.POSITIVE_INFINITY)) return 1;
  if (!Number.isFinite(base) || !Number.isFinite(exponent)) return base ** exponent;
  if (exponent < 0) nonZero(base);
  if (base < 0 && !Number.isInteger(exponent)) throw unsupported("a complex number");
  const result = floatPower(base, exponent);
  if (!Number.isFinite(result)) throw new PyError("OverflowError", "a power is too large to be a float");
  return result;
}

function concatenate(left: Value, right: Value): Value | undefined {
  if (typeof left === "string" && typeof right === "string") {
    meter.checkText(left.length + right.length);
    return left + right;
  }
  if (asText(left) !== undefined && asText(right) !== undefined) {
    return new Markup(joinText([escape(left).text, escape(right).text]));
  }
  if (left instanceof Bytes && right instanceof Bytes)
    return fromLatin1(joinText([latin1(left), latin1(right)]));
  if (Array.isArray(left) && Array.isArray(right)) return joinItems(left, right);
  return left instanceof Tuple && right instanceof Tuple
    ? new Tuple(joinItems(left.items, right.items))
    : undefined;
}

function joinItems(left: readonly Value[], right: readonly Value[]): Value[] {
  meter.checkList(left.length + right.length);
  meter.stepItems(left.length + right.length);
  return [...left, ...right];
}

function repeat(sequence: Value, times: Value): Value | undefined {
  if (asInt(times) === undefined) return undefined;
  const count = (): number => Math.max(0, expectInt(times, "the number of repeats"));
  if (typeof sequence === "string") return repeatText(sequence, count());
  if (sequence instanceof Markup) return new Markup(repeatText(sequence.text, count()));
  if (sequence instanceof Bytes) return fromLatin1(repeatText(latin1(sequence), count()));
  const items = asItems(sequence);
  if (items === undefined) return undefined;
  const length = items.length * count();
  meter.checkList(length);
  meter.stepItems(length);
  const repeated = Array.from({ length }, (_, index) => items[index % items.length] as Value);
  return sequence instanceof Tuple ? new Tuple(repeated) : repeated;
}

function interpolate(format: Value, values: Value): Value | undefined {
  if (format instanceof Markup) return new Markup(formatPercent(format.text, values, "markup"));
  if (format instanceof Bytes) return fromLatin1(formatPercent(latin1(format), values, "bytes"));
  return typeof format === "string" ? formatPercent(format, values) : undefined;
}

export const add = binary(
  "+",
  exact(sum, (left, right) => left + right),
  sum,
  concatenate,
);
export const subtract = binary(
  "-",
  exact(difference, (left, right) => left - right),
  difference,
);
export const multiply = binary(
  "*",
  exact(product, (left, right) => left * right),
  product,
  (left, right) => repeat(left, right) ?? repeat(right, left),
);
export const divide = binary("/", divideInts, quotient);
export const floorDivide = binary(
  "//",
  exact(flooredQuotient, (left, right) => (left - bigRemainder(left, right)) / right),
  flooredQuotient,
);
export const modulo = binary("%", exact(remainder, bigRemainder), remainder, interpolate);
export const power = binary("**", raiseInt, raiseFloat);

export function negate(value: Value): Value {
  if (value instanceof Float) return new Float(-value.value);
  const int = asInt(value);
  if (int === undefined) return hasNoSign(value, "-");
  return typeof int === "number" ? 0 - int : -int;
}

export function positive(value: Value): Value {
  return value instanceof Float ? value : (asInt(value) ?? hasNoSign(value, "+"));
}

function hasNoSign(value: Value, sign: string): never {
  if (value instanceof Undefined) value.fail();
  throw typeError(`bad operand type for unary ${sign}: '${typeName(value)}'`);
}
