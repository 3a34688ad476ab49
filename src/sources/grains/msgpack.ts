// The JavaScript msgpack libraries turn 1.0 into 1, and templates can tell the two apart.
import { Dict } from "../../values/dict.js";
import { Bytes, Float, intFrom, Tuple, type Value } from "../../values/value.js";

/** Throws `RangeError` unless the bytes hold exactly one value. */
export function parseMsgpack(bytes: Buffer): Value {
  const reader = new Reader(bytes);
  const value = reader.value();
  if (reader.offset < bytes.length) throw new RangeError("there is more after the first value");
  return value;
}

class Reader {
  offset = 0;

  constructor(private readonly bytes: Buffer) {}

  value(): Value {
    const code = this.unsigned(1);
    /** Each family of codes doubles the width of what follows. */
    const width = (first: number): number => 2 ** (code - first);
    if (code <= 0x7f) return code;
    if (code <= 0x8f) return this.dict(code - 0x80);
    if (code <= 0x9f) return this.list(code - 0x90);
    if (code <= 0xbf) return this.take(code - 0xa0).toString();
    if (code === 0xc0) return null;
    if (code === 0xc1) throw new RangeError("a type code is unknown");
    if (code <= 0xc3) return code === 0xc3;
    if (code <= 0xc6) return new Bytes(this.take(this.unsigned(width(0xc4))));
    if (code <= 0xc9) return this.extension(this.unsigned(width(0xc7)));
    if (code === 0xca) return new Float(this.take(4).readFloatBE());
    if (code === 0xcb) return new Float(this.take(8).readDoubleBE());
    if (code <= 0xce) return this.unsigned(width(0xcc));
    if (code === 0xcf) return intFrom(this.take(8).readBigUInt64BE());
    if (code <= 0xd2) return this.take(width(0xd0)).readIntBE(0, width(0xd0));
    if (code === 0xd3) return intFrom(this.take(8).readBigInt64BE());
    if (code <= 0xd8) return this.extension(width(0xd4));
    if (code <= 0xdb) return this.take(this.unsigned(width(0xd9))).toString();
    if (code <= 0xdd) return this.list(this.unsigned(2 * width(0xdc)));
    if (code <= 0xdf) return this.dict(this.unsigned(2 * width(0xde)));
    return code - 0x100;
  }

  private take(length: number): Buffer {
    if (this.offset + length > this.bytes.length) throw new RangeError("it is cut short");
    this.offset += length;
    return this.bytes.subarray(this.offset - length, this.offset);
  }

  private unsigned(width: number): number {
    return this.take(width).readUIntBE(0, width);
  }

  private list(length: number): Value[] {
    const items: Value[] = [];
    while (items.length < length) items.push(this.value());
    return items;
  }

  private dict(size: number): Dict {
    const dict = new Dict();
    for (let n = 0; n < size; n++) {
      const key = this.value();
      dict.set(Array.isArray(key) ? new Tuple(key) : key, this.value());
    }
    return dict;
  }

  /** Salt's extension types are a date, written as text, and a constant. */
  private extension(length: number): string {
    return this.take(1 + length).toString("utf8", 1);
  }
}
