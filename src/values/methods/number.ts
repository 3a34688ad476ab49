import { repeatText } from "../code-points.js";
import { PyError, unsupported, valueError } from "../errors.js";
import { abs, bitLength, exactRatio, isNegative } from "../float.js";
import { expectInt, expectText, isTruthy } from "../inspect.js";
import { boundedInt, checkDigits, floatToInt } from "../integer.js";
import { byteNeedle, toList } from "../sequence.js";
import { fromLatin1 } from "../text.js";
import { Bytes, type Float, type Int, intFrom, Tuple, type Value } from "../value.js";
import { defineMethods, refuseExtra } from "./define.js";

function inOrder(bytes: Buffer, byteOrder: Value): Buffer {
  const order = expectText(byteOrder, "byteorder");
  if (order !== "big" && order !== "little") throw valueError("byteorder must be 'little' or 'big'");
  return order === "big" ? bytes : bytes.reverse();
}

function toBytes(
  int: Int,
  length: Value = 1,
  byteOrder: Value = "big",
  extra: Value = [],
  signed: Value = false,
): Bytes {
  refuseExtra("to_bytes", extra);
  const size = expectInt(length, "the length");
  if (size < 0) throw valueError("the length must not be negative");
  const value = BigInt(int);
  const used = Math.min(size, Math.ceil(bitLength(value) / 8) + 1);
  if ((isTruthy(signed) ? BigInt.asIntN(used * 8, value) : BigInt.asUintN(used * 8, value)) !== value) {
    throw new PyError("OverflowError", "the integer does not fit in that many bytes");
  }
  const hex = BigInt.asUintN(used * 8, value)
    .toString(16)
    .padStart(used * 2, "0");
  return new Bytes(
    inOrder(Buffer.from(repeatText(value < 0 ? "ff" : "00", size - used) + hex, "hex"), byteOrder),
  );
}

function fromBytes(
  _int: Int,
  source: Value,
  byteOrder: Value = "big",
  extra: Value = [],
  signed: Value = false,
): Int {
  refuseExtra("from_bytes", extra);
  if (typeof source === "string") byteNeedle(source);
  const { data } = fromLatin1(
    toList(source)
      .map((byte) => byteNeedle(expectInt(byte, "a byte")))
      .join(""),
  );
  checkDigits(data.length);
  const value = BigInt(`0x0${inOrder(Buffer.from(data), byteOrder).toString("hex")}`);
  return boundedInt(isTruthy(signed) ? BigInt.asIntN(data.length * 8, value) : value);
}

export const INT_METHODS = defineMethods<Int>({
  "as_integer_ratio()": (int) => new Tuple([int, 1]),
  "bit_count()": (int) => abs(BigInt(int)).toString(2).replaceAll("0", "").length,
  "bit_length()": (int) => bitLength(BigInt(int)),
  "conjugate()": (int) => int,
  "from_bytes(bytes, byteorder?, *extra, signed?)": fromBytes,
  "to_bytes(length?, byteorder?, *extra, signed?)": toBytes,
});

function toHex({ value }: Float): string {
  if (Number.isNaN(value)) return "nan";
  const sign = isNegative(value) ? "-" : "";
  if (value === 0 || !Number.isFinite(value)) return sign + (value === 0 ? "0x0.0p+0" : "inf");
  const bits = Buffer.alloc(8);
  bits.writeDoubleBE(Math.abs(value));
  const biased = bits.readUInt16BE() >> 4;
  const exponent = Math.max(biased, 1) - 1023;
  return `${sign}0x${Math.min(biased, 1)}.${bits.toString("hex").slice(3)}p${exponent < 0 ? "" : "+"}${exponent}`;
}

export const FLOAT_METHODS = defineMethods<Float>({
  "as_integer_ratio()": ({ value }) =>
    Number.isFinite(value) ? new Tuple(exactRatio(value).map(intFrom)) : floatToInt(value),
  "conjugate()": (float) => float,
  "fromhex(string, /)": () => {
    throw unsupported("float.fromhex()");
  },
  "hex()": toHex,
  "is_integer()": ({ value }) => Number.isInteger(value),
});
