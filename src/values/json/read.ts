import { Dict } from "../dict.js";
import { DataError } from "../errors.js";
import { boundedInt, checkDigits } from "../integer.js";
import { meter } from "../meter.js";
import { Float, type Value } from "../value.js";

/** Python's `json.loads`: keys keep their order, `1.0` stays a float, and `NaN` and `Infinity` are allowed. */
export function parseJson(text: string): Value {
  const reader = new JsonReader(text);
  const value = reader.value(1);
  reader.expectEnd();
  return value;
}

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_DICT = 0x7b;
const CLOSE_DICT = 0x7d;

const NUMBER = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/y;
const WORDS: readonly (readonly [string, Value])[] = [
  ["true", true],
  ["false", false],
  ["null", null],
  ["NaN", new Float(Number.NaN)],
  ["Infinity", new Float(Number.POSITIVE_INFINITY)],
  ["-Infinity", new Float(Number.NEGATIVE_INFINITY)],
];

class JsonReader {
  private offset = 0;

  constructor(private readonly text: string) {}

  value(depth: number): Value {
    const unit = this.peek();
    if (unit === QUOTE) return this.string();
    if (unit === OPEN_DICT) return this.dict(depth);
    if (unit === OPEN_LIST) return this.list(depth);
    return (unit <= 0x39 ? this.number() : undefined) ?? this.word();
  }

  expectEnd(): void {
    if (!Number.isNaN(this.peek())) this.fail("more text follows the value");
  }

  /** Skips white space and returns the next unit, which is NaN at the end. */
  private peek(): number {
    let unit = this.text.charCodeAt(this.offset);
    while (unit === 0x20 || unit === 0x0a || unit === 0x0d || unit === 0x09)
      unit = this.text.charCodeAt(++this.offset);
    return unit;
  }

  private skip(unit: number): boolean {
    if (this.peek() !== unit) return false;
    this.offset++;
    return true;
  }

  private dict(depth: number): Dict {
    meter.checkDepth(depth);
    const dict = new Dict();
    this.offset++;
    if (this.skip(CLOSE_DICT)) return dict;
    do {
      if (this.peek() !== QUOTE) this.fail("expected a key in double quotes");
      const key = this.string();
      if (!this.skip(COLON)) this.fail("expected ':'");
      dict.set(key, this.value(depth + 1));
    } while (this.skip(COMMA));
    if (!this.skip(CLOSE_DICT)) this.fail("expected ',' or '}'");
    meter.stepItems(16 + dict.size * 4);
    return dict;
  }

  private list(depth: number): Value[] {
    meter.checkDepth(depth);
    const list: Value[] = [];
    this.offset++;
    if (this.skip(CLOSE_LIST)) return list;
    do meter.checkList(list.push(this.value(depth + 1)));
    while (this.skip(COMMA));
    if (!this.skip(CLOSE_LIST)) this.fail("expected ',' or ']'");
    meter.stepItems(16 + list.length * 4);
    return list;
  }

  private string(): string {
    const { text, offset: start } = this;
    let escaped = false;
    let end = start + 1;
    for (let unit = text.charCodeAt(end); unit !== QUOTE; unit = text.charCodeAt(++end)) {
      if (unit === BACKSLASH) {
        ESCAPE.lastIndex = end;
        if (!ESCAPE.test(text)) this.fail("a string has an invalid escape", end);
        escaped = true;
        end++;
      } else if (!(unit >= 0x20)) {
        if (end >= text.length) this.fail("a string is not closed");
        this.fail("a string has a raw line break or control character", end);
      }
    }
    this.offset = end + 1;
    return escaped ? (JSON.parse(text.slice(start, end + 1)) as string) : text.slice(start + 1, end);
  }

  private number(): Value | undefined {
    NUMBER.lastIndex = this.offset;
    const match = NUMBER.exec(this.text);
    if (match === null) return undefined;
    const written = match[0];
    this.offset += written.length;
    if (match[1] !== undefined || match[2] !== undefined) return new Float(Number(written));
    if (written.length <= 15) return Number(written) + 0;
    checkDigits(written.length - 1);
    return boundedInt(BigInt(written));
  }

  private word(): Value {
    for (const [word, value] of WORDS) {
      if (!this.text.startsWith(word, this.offset)) continue;
      this.offset += word.length;
      return value;
    }
    this.fail("expected a value");
  }

  private fail(problem: string, offset = this.offset): never {
    throw new DataError("invalid-json", problem, offset);
  }
}
