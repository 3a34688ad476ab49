// A quick check of grains that builds nothing. `JSON.parse` took a twentieth of a large compile for the same answer.
import { DEFAULT_LIMITS } from "../values/meter.js";

const QUOTE = 0x22;
const COMMA = 0x2c;
const MINUS = 0x2d;
const DOT = 0x2e;
const ZERO = 0x30;
const COLON = 0x3a;
const OPEN_LIST = 0x5b;
const BACKSLASH = 0x5c;
const OPEN_OBJECT = 0x7b;
/** In ASCII, from either opener to its closer. */
const TO_CLOSER = 2;

const ESCAPE = /^(?:["\\/bfnrt]|u[\da-fA-F]{4})/;
const WORDS = new Map(["true", "false", "null"].map((word) => [word.charCodeAt(0), Buffer.from(word)]));

/** Every function here gives the offset after what it read, or this, which no byte has. */
const UNSURE = -1;

/** Where the valid JSON object at `start` ends, if it is within every limit. When in doubt, gives `undefined`. */
export function endOfPlainObject(bytes: Buffer, start: number): number | undefined {
  const end = bytes[start] === OPEN_OBJECT ? afterValue(bytes, start, 1) : UNSURE;
  return end === UNSURE || end - start > DEFAULT_LIMITS.list_items ? undefined : end;
}

export function skipSpace(bytes: Buffer, from: number): number {
  let at = from;
  for (let byte = bytes[at]; byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09; )
    byte = bytes[++at];
  return at;
}

function afterValue(bytes: Buffer, start: number, depth: number): number {
  const first = bytes[start] ?? 0;
  if (first === QUOTE) return afterString(bytes, start);
  if (first === OPEN_OBJECT || first === OPEN_LIST) return afterItems(bytes, start, first, depth);
  if (first < COLON) return afterNumber(bytes, start);
  const word = WORDS.get(first);
  return word?.every((byte, index) => bytes[start + index] === byte) ? start + word.length : UNSURE;
}

function afterItems(bytes: Buffer, start: number, opener: number, depth: number): number {
  if (depth >= DEFAULT_LIMITS.depth) return UNSURE;
  let at = skipSpace(bytes, start + 1);
  if (bytes[at] === opener + TO_CLOSER) return at + 1;
  for (;;) {
    if (opener === OPEN_OBJECT) {
      at = skipSpace(bytes, bytes[at] === QUOTE ? afterString(bytes, at) : UNSURE);
      if (bytes[at] !== COLON) return UNSURE;
      at = skipSpace(bytes, at + 1);
    }
    at = skipSpace(bytes, afterValue(bytes, at, depth + 1));
    if (bytes[at] !== COMMA) return bytes[at] === opener + TO_CLOSER ? at + 1 : UNSURE;
    at = skipSpace(bytes, at + 1);
  }
}

function afterString(bytes: Buffer, start: number): number {
  for (let at = start + 1; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) return at + 1;
    if (byte < 0x20) break;
    if (byte === BACKSLASH && !ESCAPE.test(bytes.toString("latin1", ++at, at + 5))) break;
  }
  return UNSURE;
}

/** One with an exponent ends early, and so leaves its object in doubt. */
function afterNumber(bytes: Buffer, start: number): number {
  const first = bytes[start] === MINUS ? start + 1 : start;
  const end = bytes[first] === ZERO ? first + 1 : afterDigits(bytes, first);
  return bytes[end] === DOT ? afterDigits(bytes, end + 1) : end;
}

function afterDigits(bytes: Buffer, start: number): number {
  let at = start;
  for (let byte = bytes[at] ?? 0; byte >= ZERO && byte < COLON; ) byte = bytes[++at] ?? 0;
  return at === start || at - start > DEFAULT_LIMITS.integer_digits ? UNSURE : at;
}
