import { chargeSearch, isSpaceAt, stripSpace } from "./code-points.js";
import { valueError } from "./errors.js";
import { meter } from "./meter.js";

/** `str.split`, or `str.rsplit` when `fromRight`. A negative `limit` is no limit. */
export function splitText(
  text: string,
  separator: string | undefined,
  limit = -1,
  fromRight = false,
): string[] {
  if (separator === "") throw valueError("the separator must not be empty");
  chargeSearch(text, separator ?? "");
  const parts: string[] = [];
  const trim = (rest: string): string =>
    separator === undefined ? stripSpace(rest, !fromRight, fromRight) : rest;
  let rest = trim(text);
  while (parts.length !== limit) {
    const start = findSeparator(rest, separator, fromRight);
    if (start < 0) break;
    const [before, after] = [rest.slice(0, start), rest.slice(start + (separator?.length ?? 1))];
    meter.checkList(parts.push(fromRight ? after : before) + 1);
    rest = trim(fromRight ? before : after);
  }
  if (rest !== "" || separator !== undefined) parts.push(rest);
  meter.stepText(text.length * (separator === undefined ? 8 : 1) + parts.length * 32);
  return fromRight ? parts.reverse() : parts;
}

function findSeparator(text: string, separator: string | undefined, fromRight: boolean): number {
  if (separator !== undefined) return fromRight ? text.lastIndexOf(separator) : text.indexOf(separator);
  for (let count = 0; count < text.length; count++) {
    const offset = fromRight ? text.length - 1 - count : count;
    if (isSpaceAt(text, offset)) return offset;
  }
  return -1;
}

const LINE_BREAK = /\r\n|[\n-\r\x1c-\x1e\x85\u2028\u2029]/g;

export function splitLines(text: string, keepEnds = false, lineBreak = LINE_BREAK): string[] {
  const lines: string[] = [];
  let start = 0;
  for (const match of text.matchAll(lineBreak)) {
    const next = match.index + match[0].length;
    meter.checkList(lines.push(text.slice(start, keepEnds ? next : match.index)));
    start = next;
  }
  if (start < text.length) lines.push(text.slice(start));
  meter.stepText(text.length + lines.length * 64);
  return lines;
}

export function partition(text: string, separator: string, fromRight: boolean): string[] {
  const [before = "", after] = splitText(text, separator, 1, fromRight);
  if (after !== undefined) return [before, separator, after];
  return fromRight ? ["", "", text] : [text, "", ""];
}
