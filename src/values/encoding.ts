import { isUtf8 } from "node:buffer";
import { PyError, unsupported } from "./errors.js";
import { meter } from "./meter.js";
import { escapeCodePoint, escapeMatches, latin1 } from "./text.js";
import { Bytes } from "./value.js";

type Codec = "utf8" | "ascii" | "latin1" | "utf16" | "utf16le" | "utf16be";

const ALIASES: Readonly<Record<string, Codec>> = {
  u8: "utf8",
  usascii: "ascii",
  iso88591: "latin1",
  latin: "latin1",
};
const BYTE_ORDER_MARK = "\ufeff";

function codecNamed(encoding: string): Codec {
  const name = encoding.toLowerCase().replace(/[-_ ]/g, "");
  if (Object.hasOwn(ALIASES, name)) return ALIASES[name] as Codec;
  if (/^(?:utf8|ascii|latin1|utf16(?:le|be)?)$/.test(name)) return name as Codec;
  throw unsupported("an encoding other than UTF-8, UTF-16, ASCII and Latin-1");
}

/** `str.encode`. */
export function encodeText(text: string, encoding = "utf-8", errors = "strict"): Bytes {
  const codec = codecNamed(encoding);
  const unencodable = codec === "ascii" ? /[^\0-\x7f]/gu : codec === "latin1" ? /[^\0-\xff]/gu : /\p{Cs}/gu;
  const clean = escapeMatches(text, unencodable, (character) => {
    if (errors === "ignore") return "";
    if (errors === "replace") return "?";
    if (errors === "backslashreplace") return escapeCodePoint(character);
    if (errors === "xmlcharrefreplace") return `&#${character.codePointAt(0)};`;
    throw refusal(errors, "UnicodeEncodeError", `the text cannot be encoded as ${codec}`);
  });
  const form = codec.startsWith("utf16") ? "utf16le" : codec === "utf8" ? "utf8" : "latin1";
  meter.checkText(Buffer.byteLength(clean, form));
  const data = Buffer.from(codec === "utf16" ? BYTE_ORDER_MARK + clean : clean, form);
  return new Bytes(codec === "utf16be" ? data.swap16() : data);
}

const UTF8_CHARACTER =
  "[\\xc2-\\xdf][\\x80-\\xbf]|(?:\\xe0[\\xa0-\\xbf]|[\\xe1-\\xec\\xee\\xef][\\x80-\\xbf]|\\xed[\\x80-\\x9f])[\\x80-\\xbf]|" +
  "(?:\\xf0[\\x90-\\xbf]|[\\xf1-\\xf3][\\x80-\\xbf]|\\xf4[\\x80-\\x8f])[\\x80-\\xbf]{2}";

/** `bytes.decode`. */
export function decodeBytes(bytes: Bytes, encoding = "utf-8", errors = "strict"): string {
  const codec = codecNamed(encoding);
  const undecodable = (byte: string): string => {
    if (errors === "ignore") return "";
    if (errors === "replace") return "\ufffd";
    if (errors === "backslashreplace") return escapeCodePoint(byte);
    throw refusal(errors, "UnicodeDecodeError", `the bytes are not valid ${codec}`);
  };
  if (codec === "latin1") return latin1(bytes);
  if (codec === "ascii") return escapeMatches(latin1(bytes), /[\x80-\xff]/g, undecodable);
  meter.stepText(bytes.data.length);
  if (codec !== "utf8") return decodeUtf16(bytes, codec, errors);
  if (errors === "replace" || isUtf8(bytes.data)) return Buffer.from(bytes.data).toString();
  return escapeMatches(latin1(bytes), new RegExp(`${UTF8_CHARACTER}|[\\x80-\\xff]`, "g"), (run) =>
    run.length === 1 ? undecodable(run) : Buffer.from(run, "latin1").toString(),
  );
}

function decodeUtf16({ data }: Bytes, codec: Codec, errors: string): string {
  if (data.length % 2 === 0) {
    const bigEndian = codec === "utf16be" || (codec === "utf16" && data[0] === 0xfe && data[1] === 0xff);
    const text = (bigEndian ? Buffer.from(data).swap16() : Buffer.from(data)).toString("utf16le");
    if (text.isWellFormed())
      return codec === "utf16" && text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text;
  }
  throw refusal(errors, "UnicodeDecodeError", `the bytes are not valid ${codec}`);
}

function refusal(errors: string, type: string, message: string): Error {
  return errors === "strict" ? new PyError(type, message) : unsupported("this way to handle encoding errors");
}
