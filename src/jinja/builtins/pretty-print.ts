import { joinText, textLength, WHITESPACE } from "../../values/code-points.js";
import { compare } from "../../values/compare.js";
import { Dict } from "../../values/dict.js";
import { PyError } from "../../values/errors.js";
import { typeName } from "../../values/inspect.js";
import { meter } from "../../values/meter.js";
import { PySet } from "../../values/set.js";
import { reprInside, toRepr } from "../../values/text.js";
import { splitLines } from "../../values/text-split.js";
import { Tuple, type Value } from "../../values/value.js";
import { Group } from "../runtime/lookup.js";

const WIDTH = 80;
const WORD_AND_GAP = new RegExp(`[^${WHITESPACE}]*[${WHITESPACE}]*`, "g");

/** Python's `pprint.pformat`: dict keys sorted, and one item a line where a value does not fit. */
export function prettyPrint(value: Value): string {
  if (typeof value !== "string" || textLength(toRepr(value)) <= WIDTH) return layOut(value, 0, 0, 0);
  const pieces = textPieces(value, WIDTH - 1, 1);
  return pieces.length === 1 ? toRepr(value) : `(${joinText(pieces, "\n ")})`;
}

/** `column` is where the value starts, and `trailing` how many characters will follow it on its last line. */
function layOut(value: Value, column: number, trailing: number, depth: number): string {
  meter.checkDepth(depth);
  const flat = oneLine(value);
  if (textLength(flat) <= WIDTH - column - trailing) return flat;
  const stack = <T>(
    open: string,
    items: readonly T[],
    close: string,
    label: (item: T) => [string, Value],
  ): string => {
    const margin = column + open.length;
    const lines = items.map((item, index) => {
      const [prefix, inner] = label(item);
      const after = index === items.length - 1 ? trailing + close.length : 1;
      return prefix + layOut(inner, margin + textLength(prefix), after, depth + 1);
    });
    return open + joinText(lines, `,\n${" ".repeat(margin)}`) + close;
  };
  const bare = (item: Value): [string, Value] => ["", item];

  if (typeof value === "string" && value !== "") {
    return joinText(textPieces(value, WIDTH - column, trailing), `\n${" ".repeat(column)}`);
  }
  if (Array.isArray(value)) return stack("[", value, "]", bare);
  if (value instanceof Tuple && !(value instanceof Group)) {
    return stack("(", value.items, value.items.length === 1 ? ",)" : ")", bare);
  }
  if (value instanceof PySet && value.size > 0) return stack("{", value.items().sort(anyOrder), "}", bare);
  if (!(value instanceof Dict) || value.size === 0) return flat;
  if (value.kind === "plain")
    return stack("{", sortedEntries(value), "}", ([key, item]) => [`${oneLine(key)}: `, item]);
  return stack("OrderedDict([", value.entries(), "])", (entry) => bare(new Tuple(entry)));
}

function oneLine(value: Value): string {
  if (Array.isArray(value)) return `[${reprInside(value, value, oneLine)}]`;
  if (value instanceof Tuple && !(value instanceof Group)) {
    return `(${reprInside(value, value.items, oneLine)}${value.items.length === 1 ? "," : ""})`;
  }
  if (!(value instanceof Dict) || value.kind !== "plain") return toRepr(value);
  return `{${reprInside(value, sortedEntries(value), ([key, item]) => `${oneLine(key)}: ${oneLine(item)}`)}}`;
}

function sortedEntries(dict: Dict): [Value, Value][] {
  return dict.entries().sort(([left], [right]) => anyOrder(left, right));
}

/** Values that cannot be compared go by the names of their types. */
function anyOrder(left: Value, right: Value): number {
  try {
    return compare(left, right);
  } catch (error) {
    if (!(error instanceof PyError)) throw error;
    return compare(typeName(left), typeName(right));
  }
}

/** Splits a string at line ends, then between words, into quoted pieces that fit in `width`. */
function textPieces(text: string, width: number, trailing: number): string[] {
  const lines = splitLines(text, true);
  return lines.flatMap((line, index) => {
    const lastWidth = index === lines.length - 1 ? width - trailing : width;
    const words = (line.match(WORD_AND_GAP) ?? []).filter((word) => word !== "");
    if (textLength(toRepr(line)) <= lastWidth) return [toRepr(line)];
    const pieces = [""];
    words.forEach((word, position) => {
      meter.step();
      const current = pieces.pop() as string;
      const fits = textLength(toRepr(current + word)) <= (position === words.length - 1 ? lastWidth : width);
      pieces.push(...(fits || current === "" ? [current + word] : [current, word]));
    });
    return pieces.map(toRepr);
  });
}
