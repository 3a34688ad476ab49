import { escapeMatches } from "../values/text.js";
import { escapeCharacter } from "../values/yaml-escapes.js";
import type { Output } from "./output.js";
import type { ScalarItem, ScalarStyle } from "./represent.js";
import { implicitTag } from "./resolve.js";

/** Where a scalar is written. */
export interface Place {
  readonly inFlow: boolean;
  /** A key with no `?` before it, which must keep to one line. */
  readonly isBareKey: boolean;
  /** The column of the scalar's later lines. */
  readonly indent: number;
}

export interface ScalarOptions {
  readonly allowUnicode: boolean;
  readonly indent: number;
}

export const LINE_BREAK = /[\n\r\x85\u2028\u2029]/;

const UNPRINTABLE = /[^\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const NOT_ASCII = /[^\n -~]/;
const ESCAPED_WITH_UNICODE = /[^ !#-[\]-~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/gu;
const ESCAPED_IN_ASCII = /[^ !#-[\]-~]/gu;
const SPACE_THEN_BREAK = / [\n\u2028\u2029]/;
const BREAK_THEN_SPACE = /[\n\u2028\u2029] /;
const NEVER_PLAIN = /^(?:---|\.\.\.|[-?](?: |$)|[ #,[\]{}&*!|>'"%@`])|:(?: |$)| #| $|[\n\u2028\u2029]/;
const NOT_PLAIN_IN_FLOW = /[,?[\]{}:]/;
const LONE_SPACE = /(?<=[^ ]) (?=[^ ])/;
const FIRST_SPACE_OF_RUN = /(?<=[^ ]) (?!$)/;
const LAST_SPACE_OF_RUN = /(?<!^) (?! )/;
const LINES = /([^\n\u2028\u2029]*)([\n\u2028\u2029]*)/g;
const ENDS_IN_BREAK = /[\n\u2028\u2029]$/;
const ENDS_IN_EMPTY_LINE = /(?:^|[\n\u2028\u2029])[\n\u2028\u2029]$/;

/** Writes a scalar in the style that libyaml picks. */
export function writeScalar(output: Output, item: ScalarItem, place: Place, options: ScalarOptions): void {
  const { text, tag } = item;
  const style = chooseStyle(item, place, options);
  if (tag !== "!!str" && implicitTag(text) !== tag) output.word(tag);
  else if (tag !== "!!str" && style !== null) output.word("!");

  if (style === "|" || style === ">") writeBlock(output, text, style, place, options);
  else if (style === '"') writeDoubleQuoted(output, text, place, options);
  else if (style === "'") writeSingleQuoted(output, text, place);
  else {
    output.word("");
    writeWrapped(output, text, place);
  }
}

export function escapeForDoubleQuotes(text: string, allowUnicode: boolean): string {
  return escapeMatches(text, allowUnicode ? ESCAPED_WITH_UNICODE : ESCAPED_IN_ASCII, escapeCharacter);
}

/** In single quotes a lone "\n" would fold to a space, so each run of line breaks takes one more. */
export function escapeForSingleQuotes(text: string): string {
  return escapeMatches(text, /'|(?<![\n\x85\u2028\u2029])\n/g, (match) => match + match);
}

/** Gives `null` for no quotes at all. */
function chooseStyle(
  { text, tag, style }: ScalarItem,
  place: Place,
  options: ScalarOptions,
): ScalarStyle | null {
  const needsEscapes = (options.allowUnicode ? UNPRINTABLE : NOT_ASCII).test(text);
  if (style === '"' || needsEscapes || SPACE_THEN_BREAK.test(text)) return '"';
  if (style === "|" || style === ">")
    return place.inFlow || place.isBareKey || text === "" || text.endsWith(" ") ? '"' : style;
  if (BREAK_THEN_SPACE.test(text)) return '"';
  const wouldMislead =
    NEVER_PLAIN.test(text) ||
    (place.inFlow && NOT_PLAIN_IN_FLOW.test(text)) ||
    (tag === "!!str" && implicitTag(text) !== tag);
  return wouldMislead ? "'" : style;
}

/** Once past the width, a space that `joint` matches becomes a line break. */
function writeWrapped(output: Output, line: string, place: Place, joint = LONE_SPACE): void {
  const [first = "", ...rest] = place.isBareKey ? [line] : line.split(joint);
  output.write(first);
  for (const word of rest) {
    if (output.isPastWidth) output.moveTo(place.indent);
    else output.write(" ");
    output.write(word);
  }
}

function writeSingleQuoted(output: Output, text: string, place: Place): void {
  output.word("'");
  for (const [, line = "", breaks] of escapeForSingleQuotes(text).matchAll(LINES)) {
    writeWrapped(output, line, place);
    if (!breaks) break;
    output.endLine(breaks);
    output.moveTo(place.indent);
  }
  output.write("'");
}

/** Here a run of spaces may break too: a backslash keeps the spaces that then open the next line. */
function writeDoubleQuoted(output: Output, text: string, place: Place, options: ScalarOptions): void {
  const escaped = escapeForDoubleQuotes(text, options.allowUnicode);
  const [first = "", ...rest] = place.isBareKey ? [escaped] : escaped.split(FIRST_SPACE_OF_RUN);
  output.word(`"${first}`);
  for (const word of rest) {
    if (output.isPastWidth) {
      output.moveTo(place.indent);
      output.write(word.startsWith(" ") ? `\\${word}` : word);
    } else output.write(` ${word}`);
  }
  output.write('"');
}

function writeBlock(
  output: Output,
  text: string,
  style: "|" | ">",
  place: Place,
  options: ScalarOptions,
): void {
  const step = /^[ \n\u2028\u2029]/.test(text) ? options.indent : "";
  output.isOpenEnded = ENDS_IN_EMPTY_LINE.test(text);
  const chomping = output.isOpenEnded ? "+" : ENDS_IN_BREAK.test(text) ? "" : "-";
  output.word(`${style}${step}${chomping}`);
  output.endLine();
  for (const { 0: whole, 1: line = "", 2: breaks = "", index } of text.matchAll(LINES)) {
    if (line !== "") {
      output.moveTo(place.indent);
      if (style === "|") output.write(line);
      else writeWrapped(output, line, place, LAST_SPACE_OF_RUN);
    }
    const next = text.charAt(index + whole.length);
    const wouldFold = style === ">" && /^[^ ]/.test(line) && breaks.startsWith("\n") && /[^ ]/.test(next);
    if (breaks !== "") output.endLine(wouldFold ? `\n${breaks}` : breaks);
  }
}
