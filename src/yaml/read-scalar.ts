import { HEX_ESCAPE_DIGITS, UNESCAPED } from "../values/yaml-escapes.js";
import { type Cursor, isBlank, isBreak, isSeparator } from "./cursor.js";
import { TextBuilder } from "./text-builder.js";

// Each reader starts on a scalar's first character. `indent` is the column of the enclosing block.

const NEVER_STARTS_PLAIN = new Set(",[]{}#&*!|>'\"%@`");
const ORDINARY_IN_BLOCK = /[^ \t\n\r\x85\u2028\u2029:]*/y;
const ORDINARY_IN_FLOW = /[^ \t\n\r\x85\u2028\u2029:,[\]{}]*/y;
const ORDINARY_IN_SINGLE_QUOTES = /[^ \t\n\r\x85\u2028\u2029']+/y;
const ORDINARY_IN_DOUBLE_QUOTES = /[^ \t\n\r\x85\u2028\u2029"\\]+/y;
const BLOCK_HEADER = /[|>](?:[-+][1-9]?|[1-9][-+]?)?/y;

export function startsPlain(cursor: Cursor): boolean {
  const first = cursor.peek();
  if (first === "-") return !isSeparator(cursor.peek(1));
  if (first === "?" || first === ":") return cursor.flowDepth === 0 && !isSeparator(cursor.peek(1));
  return first !== "" && !NEVER_STARTS_PLAIN.has(first);
}

/** Also moves over the white space that follows, since only the next word shows where the scalar ends. */
export function readPlain(cursor: Cursor, indent: number): string {
  const text = new TextBuilder();
  text.add(takeWord(cursor));
  for (;;) {
    const line = cursor.lineStart;
    const gap = takeGap(cursor, indent);
    const isOutside = cursor.flowDepth === 0 && cursor.column <= indent;
    const word =
      gap === "" || isOutside || cursor.peek() === "#" || cursor.atMarker() ? "" : takeWord(cursor);
    if (word === "") {
      cursor.entryMayStart = cursor.lineStart !== line;
      return text.toString();
    }
    text.add(gap + word);
  }
}

function takeWord(cursor: Cursor): string {
  const start = cursor.offset;
  const inFlow = cursor.flowDepth > 0;
  const ordinary = inFlow ? ORDINARY_IN_FLOW : ORDINARY_IN_BLOCK;
  for (;;) {
    ordinary.lastIndex = cursor.offset;
    ordinary.test(cursor.text);
    cursor.offset = ordinary.lastIndex;
    if (cursor.peek() !== ":" || cursor.at(":")) return cursor.text.slice(start, cursor.offset);
    if (inFlow && ",?[]{}".includes(cursor.peek(1)))
      cursor.fail('inside brackets or braces, this ":" needs a space after it or quotes around its value');
    cursor.offset++;
  }
}

/** Moves over the white space between two words, and gives what it folds to. */
function takeGap(cursor: Cursor, indent: number): string {
  const start = cursor.offset;
  while (isBlank(cursor.peek())) cursor.offset++;
  const lineBreak = cursor.takeBreak();
  if (lineBreak === "") return cursor.text.slice(start, cursor.offset);
  return fold(lineBreak, takeEmptyLines(cursor, indent));
}

function takeEmptyLines(cursor: Cursor, indent: number): string {
  const breaks = new TextBuilder();
  for (;;) {
    for (; isBlank(cursor.peek()); cursor.offset++)
      if (cursor.column <= indent && cursor.peek() === "\t") cursor.failOnTab();
    if (!isBreak(cursor.peek())) return breaks.toString();
    breaks.add(cursor.takeBreak());
  }
}

function fold(lineBreak: string, emptyLines: string): string {
  return lineBreak === "\n" ? emptyLines || " " : lineBreak + emptyLines;
}

/** Unlike YAML 1.2, the later lines may start in any column. */
export function readQuoted(cursor: Cursor): string {
  const start = cursor.offset;
  const quote = cursor.peek();
  const ordinary = quote === "'" ? ORDINARY_IN_SINGLE_QUOTES : ORDINARY_IN_DOUBLE_QUOTES;
  const text = new TextBuilder();
  cursor.offset++;
  while (cursor.indent !== -1) {
    const character = cursor.peek();
    if (character === quote) {
      cursor.offset++;
      if (quote === '"' || cursor.peek() !== "'") return text.toString();
      cursor.offset++;
      text.add("'");
    } else if (character === "\\" && quote === '"') text.add(takeEscape(cursor));
    else text.add(cursor.take(ordinary)?.[0] ?? takeGap(cursor, -1));
  }
  return cursor.fail("this quote is never closed", start);
}

function takeEscape(cursor: Cursor): string {
  const start = cursor.offset++;
  if (cursor.takeBreak() !== "") return takeEmptyLines(cursor, -1);
  const letter = cursor.peek();
  cursor.offset++;
  const length = HEX_ESCAPE_DIGITS.get(letter);
  if (length === undefined)
    return (
      UNESCAPED.get(letter) ??
      cursor.fail("unknown escape in double quotes; double the backslash or use single quotes", start)
    );
  const digits = cursor.text.slice(cursor.offset, cursor.offset + length);
  if (digits.length < length || /[^0-9a-f]/i.test(digits))
    cursor.fail(`this escape needs ${length} hexadecimal digits`, start);
  const code = Number.parseInt(digits, 16);
  if (code >= 0xd800 && code <= 0xdfff)
    cursor.fail(
      "YAML cannot read an escaped surrogate, as JSON writes for emoji; use the yaml filter",
      start,
    );
  if (code > 0x10ffff) cursor.fail("this escape is not a Unicode character", start);
  cursor.offset += length;
  return String.fromCodePoint(code);
}

/** Reads a `|` or `>` scalar, and stops on the first token of the line that ends it. */
export function readBlockScalar(cursor: Cursor, indent: number): string {
  const header = cursor.take(BLOCK_HEADER)?.[0] ?? "";
  cursor.finishLine('text after "|" or ">" must start on the next line; quote a value that starts with one');
  const step = /\d/.exec(header)?.[0];
  let margin = step === undefined ? Number.POSITIVE_INFINITY : Math.max(indent, 0) + Number(step);
  const opening = takeMargins(cursor, margin);
  if (step === undefined) margin = Math.max(opening.widest, indent + 1, 1);

  const text = new TextBuilder();
  let lineBreak = "";
  let emptyLines = opening.breaks;
  let previousFolds = false;
  while (cursor.column === margin && cursor.peek() !== "") {
    const folds = header.startsWith(">") && !isBlank(cursor.peek());
    text.add(previousFolds && folds ? fold(lineBreak, emptyLines) : lineBreak + emptyLines);
    text.add(cursor.takeRestOfLine());
    previousFolds = folds;
    lineBreak = cursor.takeBreak();
    emptyLines = takeMargins(cursor, margin).breaks;
  }
  cursor.entryMayStart = true;
  if (!header.includes("-")) text.add(lineBreak);
  if (header.includes("+")) text.add(emptyLines);
  return text.toString();
}

/** Moves over empty lines and then up to `margin` spaces. */
function takeMargins(cursor: Cursor, margin: number): { breaks: string; widest: number } {
  const breaks = new TextBuilder();
  let widest = 0;
  for (;;) {
    while (cursor.column < margin && cursor.peek() === " ") cursor.offset++;
    if (cursor.column < margin && cursor.peek() === "\t") cursor.failOnTab();
    widest = Math.max(widest, cursor.column);
    if (!isBreak(cursor.peek())) return { breaks: breaks.toString(), widest };
    breaks.add(cursor.takeBreak());
  }
}
