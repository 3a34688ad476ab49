import { add, modulo } from "../../values/arithmetic.js";
import { callMethod } from "../../values/attributes.js";
import { joinText, repeatText, textLength, WHITESPACE } from "../../values/code-points.js";
import type { Dict } from "../../values/dict.js";
import { typeError, valueError } from "../../values/errors.js";
import { type PyFunction, pyFunction } from "../../values/function.js";
import { asText, expectInt, expectText, isTruthy } from "../../values/inspect.js";
import { Markup } from "../../values/markup.js";
import { meter } from "../../values/meter.js";
import { getSlice, lengthOf } from "../../values/sequence.js";
import { escapeMatches, toText } from "../../values/text.js";
import { splitLines } from "../../values/text-split.js";
import { NO_KEYWORDS, Tuple, type Value } from "../../values/value.js";
import type { Settings } from "../settings.js";
import { wrapText } from "./wrap-text.js";

/** As `str`, but Markup stays Markup. */
export const softText = (value: Value): string | Markup => (value instanceof Markup ? value : toText(value));

export function textMethod(value: Value, name: string, ...args: Value[]): Value {
  return callMethod(softText(value), name, args, NO_KEYWORDS) as Value;
}

const TITLE_WORD = new RegExp(`[^-({[<${WHITESPACE}]+`, "g");
const WORD = /[\p{L}\p{N}_]+/gu;

export function textFilters(settings: Settings): PyFunction[] {
  return [
    ...["capitalize", "lower", "upper"].map((name) =>
      pyFunction(name, "s", (text) => textMethod(text, name)),
    ),
    pyFunction("center", "value, width?", (text, width = 80) => textMethod(text, "center", width)),
    pyFunction("format", "value, *args, **kwargs", format),
    pyFunction("indent", "s, width?, first?, blank?", indent),
    pyFunction("replace", "s, old, new, count?", (text, old, replacement, count = null) =>
      textMethod(toText(text), "replace", toText(old), toText(replacement), count ?? -1),
    ),
    pyFunction("string", "value", softText),
    pyFunction("title", "s", (text) => escapeMatches(toText(text), TITLE_WORD, titleWord)),
    pyFunction("trim", "value, chars?", (text, characters = null) => textMethod(text, "strip", characters)),
    pyFunction("truncate", "s, length?, killwords?, end?, leeway?", truncate),
    pyFunction("wordcount", "s", countWords),
    pyFunction(
      "wordwrap",
      "s, width?, break_long_words?, wrapstring?, break_on_hyphens?",
      (text, width = 79, breakLongWords = true, separator = null, breakOnHyphens = true) => {
        const options = {
          breakLongWords: isTruthy(breakLongWords),
          breakOnHyphens: isTruthy(breakOnHyphens),
        };
        const newline = expectText(separator ?? settings.syntax.newline_sequence, "wrapstring");
        const wrap = (line: string): string =>
          joinText(wrapText(line, expectInt(width, "width"), options), newline);
        return joinText(splitLines(expectText(text, "the text to wrap")).map(wrap), newline);
      },
    ),
  ];
}

function titleWord(word: string): string {
  const [first = ""] = word;
  return first.toUpperCase() + word.slice(first.length).toLowerCase();
}

function countWords(value: Value): number {
  let count = 0;
  for (const _ of toText(value).matchAll(WORD)) {
    meter.step();
    count++;
  }
  return count;
}

function format(template: Value, positional: Value, named: Value): Value {
  const [args, keywords] = [positional as Value[], named as Dict];
  if (args.length > 0 && keywords.size > 0)
    throw typeError("format takes positional or keyword arguments, not both");
  return modulo(softText(template), keywords.size > 0 ? keywords : new Tuple(args));
}

function indent(value: Value, width: Value = 4, first: Value = false, blank: Value = false): Value {
  const margin = asText(width) ?? repeatText(" ", expectInt(width, "the width of an indent"));
  const [indentsFirst, indentsBlank] = [isTruthy(first), isTruthy(blank)];
  const lines = splitLines(`${expectText(value, "the text to indent")}\n`).map((line, index) =>
    (index === 0 ? indentsFirst : indentsBlank || line !== "") ? margin + line : line,
  );
  const text = joinText(lines, "\n");
  return value instanceof Markup ? new Markup(text) : text;
}

function truncate(
  value: Value,
  length: Value = 255,
  killWords: Value = false,
  end: Value = "...",
  leeway: Value = null,
): Value {
  const limit = expectInt(length, "the length to truncate to");
  const slack = expectInt(leeway ?? 5, "leeway");
  const room = limit - textLength(expectText(end, "end"));
  if (room < 0 || slack < 0)
    throw valueError("truncate needs a length that fits its end, and no negative leeway");
  if (lengthOf(value) <= limit + slack) return value;
  expectText(value, "the text to truncate");
  const kept = getSlice(value, null, room);
  return add(isTruthy(killWords) ? kept : ((textMethod(kept, "rsplit", " ", 1) as Value[])[0] as Value), end);
}
