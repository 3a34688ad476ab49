import { offsetOf, stripSpace, textLength } from "../../values/code-points.js";
import { valueError } from "../../values/errors.js";
import { meter } from "../../values/meter.js";

const GAP = String.raw`[\t-\r ]`;
const WORDLIKE = String.raw`[\p{L}\p{N}_]`;
const LETTER = String.raw`[\p{L}\p{Nl}\p{No}_]`;
const BEFORE_DASH = String.raw`(?<=[\p{L}\p{N}_!"'&.,?])`;
const GAP_EDGE = `(?<=${GAP})(?!${GAP})|(?<!${GAP})(?=${GAP})`;

const AT_GAPS = new RegExp(GAP_EDGE, "u");
/** Also after a hyphen inside a word, and on both sides of a dash typed as `--`. */
const AT_GAPS_AND_HYPHENS = new RegExp(
  [
    GAP_EDGE,
    `(?<=${LETTER}-?${LETTER}-)(?=${LETTER}-?${LETTER})`,
    `${BEFORE_DASH}(?=--+${WORDLIKE})`,
    `(?=${WORDLIKE})(?<=${BEFORE_DASH}--+)`,
  ].join("|"),
  "u",
);

/** Python's `textwrap.wrap`, leaving tabs and other whitespace as they are. */
export function wrapText(
  text: string,
  width: number,
  { breakLongWords = true, breakOnHyphens = true } = {},
): string[] {
  if (width <= 0) throw valueError("the width to wrap to must be above zero");
  meter.step(text.length >>> 2);
  const pending = text.split(breakOnHyphens ? AT_GAPS_AND_HYPHENS : AT_GAPS).reverse();
  const lines: string[] = [];
  while (pending.length > 0) {
    if (lines.length > 0 && isBlank(pending.at(-1))) pending.pop();
    const line: string[] = [];
    let room = width;
    for (let piece = pending.at(-1); piece !== undefined; piece = pending.at(-1)) {
      const length = textLength(piece);
      if (length > room) {
        if (length <= width) break;
        if (breakLongWords) line.push(cut(pending, room, breakOnHyphens));
        else if (line.length === 0) line.push(pending.pop() as string);
        break;
      }
      line.push(pending.pop() as string);
      room -= length;
    }
    if (isBlank(line.at(-1))) line.pop();
    if (line.length > 0) lines.push(line.join(""));
  }
  return lines;
}

const isBlank = (piece: string | undefined): boolean => piece !== undefined && stripSpace(piece) === "";

/** Takes as much of the next piece as fits, stopping after its last hyphen if there is one. */
function cut(pending: string[], room: number, breakOnHyphens: boolean): string {
  const piece = pending.pop() as string;
  let head = piece.slice(0, offsetOf(piece, room));
  const hyphen = head.lastIndexOf("-");
  if (breakOnHyphens && hyphen > 0 && /[^-]/.test(head.slice(0, hyphen))) head = head.slice(0, hyphen + 1);
  pending.push(piece.slice(head.length));
  return head;
}
