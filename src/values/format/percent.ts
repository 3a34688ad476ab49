import { repeatText, sliceText, textLength } from "../code-points.js";
import { toFloat, toInt } from "../convert.js";
import { Dict } from "../dict.js";
import { PyError, typeError, valueError } from "../errors.js";
import { isNegative } from "../float.js";
import { asInt, asNumber, asText, expectInt, typeName, wrongType } from "../inspect.js";
import { escape } from "../markup.js";
import { meter } from "../meter.js";
import { Range } from "../range.js";
import { byteNeedle, getItem } from "../sequence.js";
import { fromLatin1, latin1, toAscii, toRepr, toText } from "../text.js";
import { Undefined } from "../undefined.js";
import { Bytes, Tuple, type Value } from "../value.js";
import { floatDigits, intDigits } from "./number.js";

/** The type of the format string, which decides how values are put into it. */
type Flavour = "text" | "markup" | "bytes";

interface Conversion {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  readonly style: string;
}

const CONVERSION = /([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?[hlL]?(.?)/suy;

/** `format % values`. */
export function formatPercent(format: string, values: Value, flavour: Flavour = "text"): string {
  let pending = values instanceof Tuple ? values.items.toReversed() : [values];
  const take = (): Value => {
    if (pending.length === 0) throw typeError("not enough arguments for the format string");
    return pending.pop() as Value;
  };
  const size = (written: string): number =>
    written === "*" ? expectInt(take(), "a * in a format") : Number(written);
  let result = "";
  let offset = 0;
  for (let mark = format.indexOf("%"); mark >= 0; mark = format.indexOf("%", offset)) {
    meter.step();
    result += format.slice(offset, mark);
    offset = mark + 1;
    if (format[offset] === "%") {
      result += format.charAt(offset++);
      continue;
    }
    if (format[offset] === "(") {
      const end = closingParenthesis(format, offset);
      pending = [lookUp(values, format.slice(offset + 1, end), flavour)];
      offset = end + 1;
    }
    CONVERSION.lastIndex = offset;
    const [whole, flags = "", writtenWidth = "", writtenPrecision, style = ""] = CONVERSION.exec(
      format,
    ) as RegExpExecArray;
    if (style === "") throw valueError("the format string ends in the middle of a conversion");
    offset += whole.length;
    const width = size(writtenWidth);
    const precision = writtenPrecision === undefined ? undefined : Math.max(size(writtenPrecision), 0);
    result += convert(
      take(),
      { flags: width < 0 ? `-${flags}` : flags, width: Math.abs(width), precision, style },
      flavour,
    );
    meter.checkText(result.length + format.length - offset);
  }
  if (pending.length > 0 && !isSubscriptable(values, flavour))
    throw typeError("too many arguments for the format string");
  meter.stepText(format.length);
  return result + format.slice(offset);
}

/** Python takes whatever has items for a mapping, and lets a mapping go unused. */
function isSubscriptable(values: Value, flavour: Flavour): boolean {
  if (flavour === "markup")
    return !(values instanceof Tuple) && (asText(values) !== undefined || isSubscriptable(values, "text"));
  if (values instanceof Bytes) return flavour === "text";
  return (
    values instanceof Dict || Array.isArray(values) || values instanceof Range || values instanceof Undefined
  );
}

function closingParenthesis(format: string, start: number): number {
  for (let offset = start, depth = 0; offset < format.length; offset++) {
    if (format[offset] === "(") depth++;
    else if (format[offset] === ")" && --depth === 0) return offset;
  }
  throw valueError("a key in the format string is not closed");
}

function lookUp(values: Value, key: string, flavour: Flavour): Value {
  const value = getItem(values, flavour === "bytes" ? fromLatin1(key) : key);
  if (value !== undefined) return value;
  if (values instanceof Dict) throw new PyError("KeyError", `the format string needs the key '${key}'`);
  throw typeError(`a format string with keys needs a dict, not ${typeName(values)}`);
}

function convert(value: Value, conversion: Conversion, flavour: Flavour): string {
  const { flags, width, precision, style } = conversion;
  const pad = (text: string): string => {
    const padding = width === 0 ? "" : repeatText(" ", width - textLength(text));
    return flags.includes("-") ? text + padding : padding + text;
  };
  if (style === "c") return pad(flavour === "bytes" ? oneByte(value) : oneCharacter(value, flavour));
  if (!"diuoxXeEfFgG".includes(style)) {
    const text = convertText(value, style, flavour);
    return pad(precision === undefined ? text : sliceText(text, 0, precision));
  }
  const { negative, prefix, digits } = convertNumber(value, conversion, flavour);
  const lead = (negative ? "-" : flags.includes("+") ? "+" : flags.includes(" ") ? " " : "") + prefix;
  const zeros = flags.includes("0") && !flags.includes("-") ? width - lead.length - digits.length : 0;
  return pad(lead + repeatText("0", zeros) + digits);
}

function convertText(value: Value, style: string, flavour: Flavour): string {
  if (flavour === "bytes" && (style === "s" || style === "b")) {
    if (value instanceof Bytes) return latin1(value);
    throw wrongType(value, `%${style} in bytes needs bytes, not ${typeName(value)}`);
  }
  if (style === "s") return flavour === "markup" ? escape(value).text : toText(value);
  if (style !== "r" && style !== "a") throw valueError("the format string has an unknown conversion");
  const text = style === "r" && flavour !== "bytes" ? toRepr(value) : toAscii(value);
  return flavour === "markup" ? escape(text).text : text;
}

function convertNumber(value: Value, { flags, precision, style }: Conversion, flavour: Flavour) {
  const needsInt = "oxX".includes(style);
  // Markup wraps each value in an object that converts with int() and float(), but is no int itself.
  const accepted =
    flavour === "markup" ? !needsInt : (needsInt ? asInt(value) : asNumber(value)) !== undefined;
  if (!accepted)
    throw wrongType(value, `%${style} needs ${needsInt ? "an integer" : "a number"}, not ${typeName(value)}`);
  const alternate = flags.includes("#");
  if ("eEfFgG".includes(style)) {
    const float = toFloat(value).value;
    return {
      negative: isNegative(float),
      prefix: "",
      digits: floatDigits(Math.abs(float), style, precision, alternate),
    };
  }
  const int = toInt(value);
  const { prefix, digits } = intDigits(int, style);
  return {
    negative: int < 0,
    prefix: alternate ? prefix : "",
    digits: repeatText("0", (precision ?? 0) - digits.length) + digits,
  };
}

function oneByte(value: Value): string {
  const byte = byteNeedle(value);
  if (byte.length !== 1) throw typeError("%c needs a single byte");
  return byte;
}

function oneCharacter(value: Value, flavour: Flavour): string {
  const text = asText(value);
  if (flavour === "markup" || (text === undefined ? asInt(value) === undefined : textLength(text) !== 1)) {
    throw wrongType(value, "%c needs an integer or a single character");
  }
  return text ?? characterAt(toInt(value));
}

/** Python's `chr`. */
export function characterAt(code: number | bigint): string {
  if (code < 0 || code > 0x10ffff) throw new PyError("OverflowError", "no character has that number");
  return String.fromCodePoint(Number(code));
}
