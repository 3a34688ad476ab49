import { joinText, repeatText, sliceText, textLength } from "../code-points.js";
import { valueError } from "../errors.js";
import { isNegative } from "../float.js";
import { asInt, asNumber, asText, typeName, wrongType } from "../inspect.js";
import { intToFloat } from "../integer.js";
import { meter } from "../meter.js";
import { toText } from "../text.js";
import type { Int, Value } from "../value.js";
import { floatDigits, intDigits } from "./number.js";
import { characterAt } from "./percent.js";

const SPEC =
  /^(?:(?<fill>.)?(?<align>[<>=^]))?(?<sign>[-+ ])?(?<noNegativeZero>z)?(?<alternate>#)?(?<zero>0)?(?<width>\d+)?(?<grouping>[,_])?(?:\.(?<precision>\d+))?(?<style>.)?$/su;

type Field =
  | "fill"
  | "align"
  | "sign"
  | "noNegativeZero"
  | "alternate"
  | "zero"
  | "width"
  | "grouping"
  | "precision"
  | "style";
type Spec = Readonly<Partial<Record<Field, string>>>;

/** Python's `format(value, spec)`. */
export function formatValue(value: Value, written: string): string {
  if (written === "") return toText(value);
  const text = asText(value);
  const number = asNumber(value);
  if (text === undefined && number === undefined)
    throw wrongType(value, `${typeName(value)} takes no format spec`);
  const spec: Spec | undefined = SPEC.exec(written)?.groups;
  let result: string | undefined;
  if (spec !== undefined) {
    const int = asInt(value);
    if (text !== undefined) result = formatText(text, spec);
    else if (int !== undefined && "bcdnoxX".includes(spec.style ?? "")) result = formatInt(int, spec);
    else result = formatFloat(intToFloat(number as Int), spec);
  }
  if (result === undefined)
    throw valueError(`the format spec is not valid for a value of type ${typeName(value)}`);
  return result;
}

// Each of these three returns `undefined` for a spec that its type does not allow.

function formatText(text: string, spec: Spec): string | undefined {
  const { sign, noNegativeZero, alternate, grouping, align, precision, style = "s" } = spec;
  if (sign || noNegativeZero || alternate || grouping || align === "=" || style !== "s") return undefined;
  return pad("", precision === undefined ? text : sliceText(text, 0, Number(precision)), spec, align ?? "<");
}

function formatInt(int: Int, spec: Spec): string | undefined {
  const { sign, alternate, grouping, style = "d" } = spec;
  const groupable = grouping === "," ? "d" : "dboxX";
  if (spec.precision || spec.noNegativeZero || (grouping && !groupable.includes(style))) return undefined;
  if (style === "c")
    return sign || alternate ? undefined : layOutNumber(false, "", "", characterAt(int), spec);
  const { prefix, digits } = intDigits(int, style);
  return layOutNumber(int < 0, alternate ? prefix : "", digits, "", spec, prefix === "" ? 3 : 4);
}

function formatFloat(float: number, spec: Spec): string | undefined {
  const { style = "" } = spec;
  if (!"eEfFgGn%".includes(style) || (style === "n" && spec.grouping)) return undefined;
  const text = floatDigits(
    Math.abs(style === "%" ? float * 100 : float),
    style === "%" ? "f" : style === "n" ? "g" : style,
    spec.precision === undefined ? undefined : Number(spec.precision),
    spec.alternate !== undefined,
  );
  const negative = isNegative(float) && !(spec.noNegativeZero && /^[0.]+(?:e|$)/i.test(text));
  const wholeLength = text.search(/\D|$/);
  return layOutNumber(
    negative,
    "",
    text.slice(0, wholeLength),
    text.slice(wholeLength) + (style === "%" ? "%" : ""),
    spec,
  );
}

function layOutNumber(
  negative: boolean,
  prefix: string,
  whole: string,
  rest: string,
  spec: Spec,
  groupSize = 3,
): string {
  const lead = (negative ? "-" : spec.sign === "-" ? "" : (spec.sign ?? "")) + prefix;
  const align = spec.align ?? (spec.zero ? "=" : ">");
  if (spec.grouping === undefined || whole === "") return pad(lead, whole + rest, spec, align);
  // Zeros that pad a number are grouped along with its digits.
  const width =
    align === "=" && fillOf(spec) === "0" ? Number(spec.width ?? 0) - lead.length - rest.length : 0;
  const digits = repeatText("0", width - Math.floor((width - 1) / (groupSize + 1)) - whole.length) + whole;
  const groups: string[] = [];
  meter.stepItems(digits.length);
  for (let end = digits.length; end > 0; end -= groupSize)
    groups.push(digits.slice(Math.max(end - groupSize, 0), end));
  return pad(lead, groups.reverse().join(spec.grouping) + rest, spec, align);
}

const fillOf = (spec: Spec): string => spec.fill ?? spec.zero ?? " ";

function pad(lead: string, body: string, spec: Spec, align: string): string {
  const padding = Math.max(Number(spec.width ?? 0) - lead.length - textLength(body), 0);
  const fill = (count: number): string => repeatText(fillOf(spec), count);
  if (align === "=") return joinText([lead, fill(padding), body]);
  const before = align === "<" ? 0 : align === ">" ? padding : Math.floor(padding / 2);
  return joinText([fill(before), lead, body, fill(padding - before)]);
}
