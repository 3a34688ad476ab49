import { compareText } from "./code-points.js";
import { Dict } from "./dict.js";
import { typeError } from "./errors.js";
import { asNumber, asText, typeName } from "./inspect.js";
import { meter } from "./meter.js";
import { Bytes, PyObject, Tuple, type Value } from "./value.js";

/** Python's `==`. */
export function equals(left: Value, right: Value): boolean {
  if (typeof left === "string" && typeof right === "string")
    meter.stepText(Math.min(left.length, right.length));
  return equalsAt(left, right, 0);
}

/** `left is right or left == right`, which is how containers compare their items. */
export function sameOrEqual(left: Value, right: Value, depth = 0): boolean {
  if (typeof left === "string") meter.tick(left.length >>> 8);
  return left === right || equalsAt(left, right, depth);
}

function equalsAt(left: Value, right: Value, depth: number): boolean {
  if (typeof left === typeof right && typeof left !== "object") return left === right;
  if (left instanceof PyObject && left.equals?.(right)) return true;
  if (right instanceof PyObject && right.equals) return right.equals(left);
  const text = asText(left);
  if (text !== undefined) return text === asText(right);
  const number = asNumber(left);
  if (number !== undefined) return compareNumbers(number, asNumber(right) ?? Number.NaN) === 0;
  if (Array.isArray(left)) return Array.isArray(right) && equalItems(left, right, depth + 1);
  if (left instanceof Dict) return right instanceof Dict && equalDicts(left, right, depth + 1);
  if (left instanceof Tuple) return right instanceof Tuple && equalItems(left.items, right.items, depth + 1);
  if (left instanceof Bytes) return right instanceof Bytes && compareBytes(left, right) === 0;
  return left === right;
}

function equalItems(left: readonly Value[], right: readonly Value[], depth: number): boolean {
  return left.length === right.length && firstDifference(left, right, depth) < 0;
}

function firstDifference(left: readonly Value[], right: readonly Value[], depth: number): number {
  const shared = Math.min(left.length, right.length);
  meter.checkDepth(depth);
  meter.stepItems(16 + shared);
  for (let index = 0; index < shared; index++) {
    if (!sameOrEqual(left[index] as Value, right[index] as Value, depth)) return index;
  }
  return -1;
}

function equalDicts(left: Dict, right: Dict, depth: number): boolean {
  if (left.size !== right.size) return false;
  meter.checkDepth(depth);
  meter.step(1 + left.size);
  const orderMatters = left.kind !== "plain" && right.kind !== "plain";
  if (orderMatters && !equalItems(left.keys(), right.keys(), depth)) return false;
  return left.entries().every(([key, item]) => {
    const other = right.get(key);
    return other !== undefined && sameOrEqual(item, other, depth);
  });
}

/** Negative, zero or positive. NaN when neither comes first, as with `nan` or two unrelated sets. */
export function compare(left: Value, right: Value): number {
  return compareAt(left, right, 0);
}

function compareAt(left: Value, right: Value, depth: number): number {
  const [leftText, rightText] = [asText(left), asText(right)];
  if (leftText !== undefined && rightText !== undefined) return compareText(leftText, rightText);
  const [leftNumber, rightNumber] = [asNumber(left), asNumber(right)];
  if (leftNumber !== undefined && rightNumber !== undefined) return compareNumbers(leftNumber, rightNumber);
  if (Array.isArray(left) && Array.isArray(right)) return compareItems(left, right, depth + 1);
  if (left instanceof Tuple && right instanceof Tuple)
    return compareItems(left.items, right.items, depth + 1);
  if (left instanceof Bytes && right instanceof Bytes) return compareBytes(left, right);
  const order = left instanceof PyObject ? left.compareTo?.(right) : undefined;
  if (order !== undefined) return order;
  const reflected = right instanceof PyObject ? right.compareTo?.(left) : undefined;
  if (reflected !== undefined) return -reflected;
  throw typeError(`cannot order '${typeName(left)}' and '${typeName(right)}'`);
}

function compareNumbers(left: number | bigint, right: number | bigint): number {
  if (left < right) return -1;
  if (left > right) return 1;
  return left <= right ? 0 : Number.NaN;
}

function compareBytes(left: Bytes, right: Bytes): number {
  meter.stepText(Math.min(left.data.length, right.data.length));
  return Buffer.compare(left.data, right.data);
}

function compareItems(left: readonly Value[], right: readonly Value[], depth: number): number {
  const index = firstDifference(left, right, depth);
  return index < 0
    ? left.length - right.length
    : compareAt(left[index] as Value, right[index] as Value, depth);
}

/** Python's `sorted`: stable, also in reverse, and `key` runs once for each item. */
export function sorted<T extends Value>(items: Iterable<T>, key?: (item: T) => Value, reverse?: boolean): T[];
export function sorted<T>(items: Iterable<T>, key: (item: T) => Value, reverse?: boolean): T[];
export function sorted<T>(items: Iterable<T>, key?: (item: T) => Value, reverse = false): T[] {
  const keyed: { item: T; key: Value }[] = [];
  for (const item of items) meter.checkList(keyed.push({ item, key: key ? key(item) : (item as Value) }));
  meter.step(Math.ceil((keyed.length * Math.log2(keyed.length + 1)) / 4));
  if (reverse) keyed.reverse();
  keyed.sort((left, right) => compare(left.key, right.key));
  if (reverse) keyed.reverse();
  return keyed.map(({ item }) => item);
}
