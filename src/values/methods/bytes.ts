import { decodeBytes } from "../encoding.js";
import { valueError } from "../errors.js";
import { asText, expectInt, expectText, typeName, wrongType } from "../inspect.js";
import { meter } from "../meter.js";
import { byteNeedle, toList } from "../sequence.js";
import { escapeMatches, fromLatin1, latin1 } from "../text.js";
import { splitLines } from "../text-split.js";
import { Bytes, Tuple, type Value } from "../value.js";
import { defineMethods, type Method, type Methods } from "./define.js";
import { TEXT_METHODS } from "./text.js";

// Bytes borrow the methods of text. The bytes that text would take for letters or spaces are first moved
// to Unicode's private use area, where they are neither. Going back to bytes drops the high half again.
const PRIVATE_USE = 0xe000;

const disguise = (raw: string): string =>
  escapeMatches(raw, /[\x1c-\x1f\x80-\xff]/g, (byte) =>
    String.fromCharCode(PRIVATE_USE + byte.charCodeAt(0)),
  );

function asArgument(value: Value): Value {
  if (asText(value) !== undefined) throw wrongType(value, "bytes are required, not 'str'");
  if (value instanceof Tuple)
    return new Tuple(value.items.map((item) => (item instanceof Tuple ? item : asArgument(item))));
  return value instanceof Bytes ? disguise(latin1(value)) : value;
}

function asResult(value: Value): Value {
  if (Array.isArray(value)) return value.map(asResult);
  if (value instanceof Tuple) return new Tuple(value.items.map(asResult));
  return typeof value === "string" ? fromLatin1(value) : value;
}

const SEARCHES = ["count", "find", "rfind", "index", "rindex"];
const BORROWED = [
  ...SEARCHES,
  ..."capitalize lower swapcase title upper center ljust rjust zfill expandtabs startswith endswith".split(
    " ",
  ),
  ..."strip lstrip rstrip removeprefix removesuffix split rsplit partition rpartition join replace".split(
    " ",
  ),
  ..."isalnum isalpha isdigit islower isspace istitle isupper".split(" "),
];

function borrow(name: string): Method<Bytes> {
  const method = TEXT_METHODS.get(name) as Method<string>;
  const firstArgument = (value: Value): Value => {
    if (name === "join") return toList(value).map(asArgument);
    return SEARCHES.includes(name) ? disguise(byteNeedle(value)) : asArgument(value);
  };
  return (self, args, keywords) =>
    asResult(
      method(
        disguise(latin1(self)),
        args.map((value, index) => (index === 0 ? firstArgument(value) : asArgument(value))),
        new Map(Array.from(keywords, ([keyword, value]) => [keyword, asArgument(value)])),
      ),
    );
}

function expectBytes(value: Value, what: string): Bytes {
  if (!(value instanceof Bytes)) throw wrongType(value, `${what} must be bytes, not ${typeName(value)}`);
  return value;
}

function toHex({ data }: Bytes, sep: Value | undefined, groupSize: Value = 1): string {
  meter.checkText(data.length * 3);
  meter.stepItems(data.length);
  const hex = Buffer.from(data).toString("hex");
  const size = expectInt(groupSize, "bytes_per_sep") * 2;
  if (sep === undefined) return hex;
  const separator = sep instanceof Bytes ? latin1(sep) : expectText(sep, "the separator");
  if (!/^[\0-\x7f]$/.test(separator)) throw valueError("the separator must be one ASCII character");
  if (size === 0) return hex;
  let end = size > 0 ? hex.length % size || size : -size;
  let result = hex.slice(0, end);
  while (end < hex.length) result += separator + hex.slice(end, (end += Math.abs(size)));
  return result;
}

export const BYTES_METHODS: Methods<Bytes> = new Map([
  ...BORROWED.map((name) => [name, borrow(name)] as const),
  ...defineMethods<Bytes>({
    "decode(encoding?, errors?)": (self, encoding = "utf-8", errors = "strict") =>
      decodeBytes(self, expectText(encoding, "the encoding"), expectText(errors, "errors")),
    "hex(sep?, bytes_per_sep?)": toHex,
    "fromhex(string, /)": (_self, text) => {
      const groups = expectText(text, "the argument of fromhex()").split(/[\t-\r ]+/);
      meter.step(groups.length);
      if (groups.some((group) => group.length % 2 === 1 || /[^\da-f]/i.test(group))) {
        throw valueError("the text is not pairs of hexadecimal digits");
      }
      return new Bytes(Buffer.from(groups.join(""), "hex"));
    },
    "isascii()": (self) => !/[\x80-\xff]/.test(latin1(self)),
    "splitlines(keepends?)": (self, keepEnds = false) =>
      splitLines(latin1(self), expectInt(keepEnds, "keepends") !== 0, /\r\n?|\n/g).map(fromLatin1),
    "maketrans(frm, to, /)": (_self, from, to) => {
      const [sources, targets] = [expectBytes(from, "frm").data, expectBytes(to, "to").data];
      if (sources.length !== targets.length)
        throw valueError("the bytes given to maketrans() must be equally long");
      meter.stepItems(sources.length);
      const table = Uint8Array.from({ length: 256 }, (_, byte) => byte);
      sources.forEach((byte, index) => table.fill(targets[index] as number, byte, byte + 1));
      return new Bytes(table);
    },
    "translate(table, delete?)": ({ data }, table, remove = fromLatin1("")) => {
      const targets = table === null ? undefined : expectBytes(table, "the table").data;
      if (targets && targets.length !== 256) throw valueError("the table must be 256 bytes long");
      const unwanted = new Set(expectBytes(remove, "delete").data);
      meter.stepItems(data.length);
      return new Bytes(data.filter((byte) => !unwanted.has(byte)).map((byte) => targets?.[byte] ?? byte));
    },
  }),
]);
