// YAML 1.2, for pillarline's own files. Salt's files are read as Salt reads them: see load.ts.
import {
  binaryTag,
  CORE_SCHEMA,
  constructFromEvents,
  defineMappingTag,
  defineScalarTag,
  EVENT_ID,
  type Event,
  floatCoreTag,
  getScalarValue,
  intCoreTag,
  mergeTag,
  NOT_RESOLVED,
  parseEvents,
  type ScalarTagDefinition,
  YAMLException,
} from "js-yaml";
import { Dict } from "../values/dict.js";
import { encodeValue } from "../values/json/codec.js";
import { Bytes, Float, intFrom, type Value } from "../values/value.js";
import { yamlError } from "./nodes.js";

export interface StandardDocument {
  readonly value: Value;
  /** Where the key or item at a path starts, or else the nearest one above it. */
  offsetOf(path: readonly PropertyKey[]): number;
}

/** Aliases can make a short text stand for any amount of data. */
const MOST_GROWTH = 1_000_000;

function giving<T>(tag: ScalarTagDefinition<T>, convert: (read: T, text: string) => Value) {
  return defineScalarTag<Value>(tag.tagName, {
    implicit: tag.implicit,
    implicitFirstChars: tag.implicitFirstChars,
    identify: () => false,
    resolve(text, isExplicit, name) {
      const read = tag.resolve(text, isExplicit, name);
      return read === NOT_RESOLVED ? NOT_RESOLVED : convert(read, text);
    },
  });
}

const SCHEMA = CORE_SCHEMA.withTags(
  mergeTag,
  giving(intCoreTag, (read, text) => intFrom(BigInt(text.replace(/^[-+]/, "")) * (read < 0 ? -1n : 1n))),
  giving(floatCoreTag, (read) => new Float(read)),
  giving(binaryTag, (read) => new Bytes(read)),
  defineMappingTag<Dict>("tag:yaml.org,2002:map", {
    create: () => new Dict(),
    addPair(dict, key, value) {
      if (key instanceof Dict || Array.isArray(key))
        return "a key must be a scalar; text with braces needs quotes";
      dict.set(key as Value, value as Value);
      return "";
    },
    has: (dict, key) => !(key instanceof Dict || Array.isArray(key)) && dict.has(key as Value),
    keys: (dict) => dict.keys(),
    get: (dict, key) => dict.get(key as Value),
    identify: () => false,
  }),
);

/** An empty text gives null. Throws a `DataError` or a `LimitError`. */
export function loadStandardYaml(text: string): StandardDocument {
  try {
    const events = parseEvents(text, {});
    const [value = null, ...others] = constructFromEvents(events, {
      source: text,
      schema: SCHEMA,
    }) as Value[];
    if (others.length > 0) throw yamlError("the file must hold one YAML document", text.search(/\n---/) + 1);
    if (encodeValue(value).length > 6 * text.length + MOST_GROWTH)
      throw yamlError("its aliases stand for too much data", 0);
    return { value, offsetOf: (path) => offsetAmong(events, text, path) };
  } catch (error) {
    throw error instanceof YAMLException ? yamlError(error.reason, error.mark?.position ?? 0) : error;
  }
}

function offsetAmong(events: readonly Event[], text: string, path: readonly PropertyKey[]): number {
  let [at, offset] = [1, 0];
  for (const step of path) {
    const children = childrenOf(events, at);
    const isKey = (child: number, n: number) => {
      const event = events[child];
      return n % 2 === 0 && event?.type === EVENT_ID.SCALAR && getScalarValue(text, event) === String(step);
    };
    const isMapping = events[at]?.type === EVENT_ID.MAPPING;
    const index = isMapping ? children.findIndex(isKey) : Number(step);
    const found = events[children[index] ?? -1];
    if (found === undefined) break;
    offset = Math.max(offset, "start" in found ? found.start : "valueStart" in found ? found.valueStart : 0);
    at = children[index + Number(isMapping)] as number;
  }
  return offset;
}

/** The indexes of the events that start the children of the one at `parent`. */
function childrenOf(events: readonly Event[], parent: number): number[] {
  const opens = (at: number) => "start" in (events[at] ?? {});
  const children: number[] = [];
  for (let at = parent + 1, depth = Number(opens(parent)); depth > 0; at++) {
    const closes = events[at]?.type === EVENT_ID.POP;
    if (depth === 1 && !closes) children.push(at);
    depth += Number(opens(at)) - Number(closes);
  }
  return children;
}
