// The stored form of a value: JSON as Python writes it, with a tag around what JSON cannot hold.
// docs/record-format.md describes it for other readers.

import { Dict } from "../dict.js";
import { DataError } from "../errors.js";
import { floatRepr } from "../float.js";
import { asText } from "../inspect.js";
import { PySet } from "../set.js";
import { toText } from "../text.js";
import { Bytes, Float, Tuple, type Value } from "../value.js";
import { CompactWriter } from "./compact-writer.js";
import { parseJson } from "./read.js";

const TAG = "$pillarline:";

class Encoder extends CompactWriter {
  protected override isPlain(dict: Dict): boolean {
    return dict.hasOnlyTextKeys && !(dict.size === 1 && isTag(dict.keys()[0] as Value));
  }

  protected override writeSpecial(value: Exclude<Value, string>, depth: number): string {
    if (value instanceof Dict) return this.tagged("dict", value.entries(), depth);
    if (value instanceof Bytes)
      return this.tagged("bytes", Buffer.from(value.data).toString("base64"), depth);
    if (value instanceof Float) return this.tagged("float", floatRepr(value.value), depth);
    // A minion gets lists for these, since Salt sends pillar as msgpack.
    if (value instanceof Tuple) return this.write([...value.items], depth);
    if (value instanceof PySet) return this.write(value.iterate(), depth);
    return this.write(asText(value) ?? toText(value), depth);
  }

  protected tagged(tag: string, content: Value, depth: number): string {
    return `{"${TAG}${tag}": ${this.write(content, depth)}}`;
  }
}

class ExactEncoder extends Encoder {
  protected override readonly sharesText = false;

  protected override isPlain(dict: Dict): boolean {
    return dict.kind !== "ordered" && super.isPlain(dict);
  }

  protected override writeSpecial(value: Exclude<Value, string>, depth: number): string {
    if (value instanceof Dict && value.kind === "ordered")
      return this.tagged("ordered", value.entries(), depth);
    if (value instanceof Tuple) return this.tagged("tuple", [...value.items], depth);
    if (value instanceof PySet) return this.tagged("set", value.iterate(), depth);
    return super.writeSpecial(value, depth);
  }
}

const encoder = new Encoder();
const exactEncoder = new ExactEncoder();

/** Keeps every type and key order that reaches a minion. The text is ASCII. */
export function encodeValue(value: Value): string {
  return encoder.write(value, 1);
}

/** Also keeps tuples, sets and ordered dicts apart from lists and dicts, for values that templates will see. */
export function encodeExactly(value: Value): string {
  return exactEncoder.write(value, 1);
}

/** Reads either encoding, and so any plain JSON. Throws `DataError` on anything else. */
export function decodeValue(text: string): Value {
  const value = parseJson(text);
  return text.includes(TAG) ? untag(value) : value;
}

function isTag(key: Value): key is string {
  return typeof key === "string" && key.startsWith(TAG);
}

function untag(value: Value): Value {
  if (Array.isArray(value)) return value.map(untag);
  if (!(value instanceof Dict)) return value;
  const entries = value.entries().map(([key, item]) => [key, untag(item)] as const);
  const [key = null, content = null] = entries[0] ?? [];
  if (entries.length > 1 || !isTag(key)) return Dict.from(entries);
  const decoded = fromTag(key.slice(TAG.length), content);
  if (decoded === undefined)
    throw new DataError("invalid-json", `the tag "${key}" is unknown or malformed`, 0);
  return decoded;
}

const NON_FINITE = new Map([
  ["nan", Number.NaN],
  ["inf", Number.POSITIVE_INFINITY],
  ["-inf", Number.NEGATIVE_INFINITY],
]);

function fromTag(tag: string, content: Value): Value | undefined {
  if (typeof content === "string") {
    if (tag === "bytes") return new Bytes(Buffer.from(content, "base64"));
    const number = tag === "float" ? NON_FINITE.get(content) : undefined;
    return number === undefined ? undefined : new Float(number);
  }
  if (!Array.isArray(content)) return undefined;
  if (tag === "tuple") return new Tuple(content);
  if (tag === "set") return new PySet(content);
  if ((tag !== "dict" && tag !== "ordered") || !content.every(isPair)) return undefined;
  const dict = Dict.from(content.map(([key, item]) => [asKey(key), item]));
  if (tag === "ordered") dict.kind = "ordered";
  return dict;
}

function isPair(value: Value): value is [Value, Value] {
  return Array.isArray(value) && value.length === 2;
}

/** A tuple key was written as a list, which cannot be a key. */
function asKey(key: Value): Value {
  return Array.isArray(key) ? new Tuple(key.map(asKey)) : key;
}
