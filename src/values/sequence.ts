import { characters, chargeSearch, hasSurrogates, sliceText, textLength } from "./code-points.js";
import { sameOrEqual } from "./compare.js";
import { Dict } from "./dict.js";
import { PyError, valueError } from "./errors.js";
import { asInt, asItems, asText, expectText, typeName, wrongType } from "./inspect.js";
import { Markup } from "./markup.js";
import { meter } from "./meter.js";
import { Range } from "./range.js";
import { fromLatin1, latin1 } from "./text.js";
import { Undefined } from "./undefined.js";
import { Bytes, PyObject, Tuple, type Value } from "./value.js";

export function isIterable(value: Value): boolean {
  if (value instanceof PyObject) return value instanceof Markup || value.iterate !== undefined;
  return (
    typeof value === "string" ||
    asItems(value) !== undefined ||
    value instanceof Dict ||
    value instanceof Bytes
  );
}

/** Python's `iter`. A list is returned as it is, so a loop sees what is appended to it meanwhile. */
export function iterate(value: Value): Iterable<Value> {
  const items = asItems(value) ?? asText(value);
  if (items !== undefined) return items;
  if (value instanceof Dict) return whileSameSize(value, value.keys());
  if (value instanceof Bytes) return value.data;
  if (value instanceof PyObject && value.iterate) return value.iterate();
  throw wrongType(value, `'${typeName(value)}' object is not iterable`);
}

/** Yields `items`, and fails as Python does if the dict that they came from grows or shrinks meanwhile. */
export function* whileSameSize<T>(dict: Dict, items: readonly T[]): Generator<T> {
  meter.stepItems(items.length);
  for (const item of items) {
    yield item;
    if (dict.size !== items.length)
      throw new PyError("RuntimeError", "a dict changed size during a loop over it");
  }
}

/** Python's `list`: always a new one. */
export function toList(value: Value): Value[] {
  if (typeof value === "string") return characters(value);
  const items = value instanceof Dict ? value.keys() : asItems(value);
  if (items !== undefined) {
    meter.stepItems(items.length);
    return [...items];
  }
  const list: Value[] = [];
  for (const item of iterate(value)) meter.checkList(list.push(item));
  meter.stepItems(list.length);
  return list;
}

export function lengthOf(value: Value): number {
  const text = asText(value);
  if (text !== undefined) return textLength(text);
  const items = asItems(value);
  if (items !== undefined) return items.length;
  if (value instanceof Dict) return value.size;
  if (value instanceof Bytes) return value.data.length;
  if (value instanceof PyObject && value.length) return value.length();
  throw wrongType(value, `object of type '${typeName(value)}' has no length`);
}

/** `item in container`. */
export function contains(container: Value, item: Value): boolean {
  if (container instanceof Dict) return container.has(item);
  const text = asText(container);
  if (text !== undefined) {
    return includes(text, expectText(item, "the left side of 'in <string>'"));
  }
  if (container instanceof Bytes) return includes(latin1(container), byteNeedle(item));
  if (container instanceof PyObject && container.contains) return container.contains(item);
  meter.stepItems(asItems(container)?.length ?? 0);
  for (const member of iterate(container)) if (sameOrEqual(member, item)) return true;
  return false;
}

function includes(text: string, needle: string): boolean {
  chargeSearch(text, needle);
  return text.includes(needle);
}

/** What to look for in bytes: other bytes, or one byte given as a number. */
export function byteNeedle(value: Value): string {
  if (value instanceof Bytes) return latin1(value);
  const byte = asInt(value);
  if (byte === undefined) throw wrongType(value, `bytes are required, not '${typeName(value)}'`);
  if (byte < 0 || byte > 255) throw valueError("a byte must be from 0 to 255");
  return String.fromCharCode(Number(byte));
}

/** `value[key]`, or `undefined` where Python raises a LookupError or a TypeError. */
export function getItem(value: Value, key: Value): Value | undefined {
  if (value instanceof Dict) return typeof key === "string" ? value.get(key) : getIfHashable(value, key);
  if (value instanceof PyObject && value.getItem) return value.getItem(key);
  const index = asInt(key);
  if (typeof index !== "number") return undefined;
  if (value instanceof Bytes) return value.data.at(index);
  const text = asText(value);
  if (text === undefined) return asItems(value)?.at(index);
  const position = index < 0 ? index + textLength(text) : index;
  const character = position < 0 ? "" : sliceText(text, position, position + 1);
  if (character === "") return undefined;
  return value instanceof Markup ? new Markup(character) : character;
}

function getIfHashable(dict: Dict, key: Value): Value | undefined {
  try {
    return dict.get(key);
  } catch (error) {
    if (error instanceof PyError && error.type === "TypeError") return undefined;
    throw error;
  }
}

/** `value[start:stop:step]`. It throws for what cannot be sliced, since Jinja lets that error through. */
export function getSlice(value: Value, start: Value = null, stop: Value = null, step: Value = null): Value {
  if (value instanceof Undefined) value.fail();
  if (value instanceof Markup) return new Markup(getSlice(value.text, start, stop, step) as string);
  if (value instanceof Bytes) return fromLatin1(getSlice(latin1(value), start, stop, step) as string);
  if (typeof value !== "string" && !(value instanceof Range) && asItems(value) === undefined) {
    throw wrongType(value, `'${typeName(value)}' object cannot be sliced`);
  }
  const stride = sliceIndex(step) ?? 1;
  if (stride === 0) throw valueError("the step of a slice must not be zero");
  const length = lengthOf(value);
  const [lowest, highest] = stride > 0 ? [0, length] : [-1, length - 1];
  const clamp = (index: number | undefined, fallback: number): number =>
    index === undefined ? fallback : Math.min(Math.max(index < 0 ? index + length : index, lowest), highest);
  const from = clamp(sliceIndex(start), stride > 0 ? lowest : highest);
  const to = clamp(sliceIndex(stop), stride > 0 ? highest : lowest);
  if (value instanceof Range) {
    return new Range(value.start + from * value.step, value.start + to * value.step, value.step * stride);
  }
  if (typeof value === "string") {
    if (stride === 1) return sliceText(value, from, to);
    return pick(hasSurrogates(value) ? characters(value) : value, from, to, stride).join("");
  }
  const picked = pick(asItems(value) as readonly Value[], from, to, stride);
  return value instanceof Tuple ? new Tuple(picked) : picked;
}

export function sliceIndex(value: Value | undefined): number | undefined {
  if (value === null || value === undefined) return undefined;
  const index = asInt(value);
  if (index === undefined) throw wrongType(value, `a slice index must be an integer, not ${typeName(value)}`);
  return Number(index);
}

function pick<T>(items: ArrayLike<T>, from: number, to: number, stride: number): T[] {
  meter.stepItems(Math.max(0, (to - from) / stride));
  const picked: T[] = [];
  for (let index = from; stride > 0 ? index < to : index > to; index += stride)
    picked.push(items[index] as T);
  return picked;
}
