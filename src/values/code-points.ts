import { meter } from "./meter.js";

// Python indexes text by code point and JavaScript by UTF-16 unit. They agree unless a surrogate is there.
const SURROGATE = /[\ud800-\udfff]/;

/** The characters that `str.isspace` accepts, for use inside a character class. */
export const WHITESPACE =
  "\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000";

const ONE_SPACE = new RegExp(`[${WHITESPACE}]`);

export function isSpaceAt(text: string, offset: number): boolean {
  const unit = text.charCodeAt(offset);
  return (unit <= 0x20 || unit >= 0x85) && ONE_SPACE.test(text.charAt(offset));
}

/** `str.strip()`, whose idea of white space is not JavaScript's. */
export function stripSpace(text: string, left = true, right = true): string {
  let start = 0;
  let end = text.length;
  if (left) while (start < end && isSpaceAt(text, start)) start++;
  if (right) while (end > start && isSpaceAt(text, end - 1)) end--;
  meter.stepItems(text.length - (end - start));
  return text.slice(start, end);
}

export function hasSurrogates(text: string): boolean {
  meter.stepText(text.length);
  return SURROGATE.test(text);
}

const widthAt = (text: string, offset: number): number => ((text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1);

/** `len(text)`. */
export function textLength(text: string): number {
  if (!hasSurrogates(text)) return text.length;
  meter.stepItems(text.length);
  let count = 0;
  for (let offset = 0; offset < text.length; offset += widthAt(text, offset)) count++;
  return count;
}

/** The UTF-16 offset of the code point numbered `index`, or the end of the text. */
export function offsetOf(text: string, index: number): number {
  if (!hasSurrogates(text)) return Math.min(index, text.length);
  let offset = 0;
  for (let count = 0; count < index && offset < text.length; count++) offset += widthAt(text, offset);
  meter.stepItems(offset);
  return offset;
}

/** `text[start:end]` for indexes that are not negative. */
export function sliceText(text: string, start: number, end: number): string {
  return text.slice(offsetOf(text, start), offsetOf(text, end));
}

/** `list(text)`. */
export function characters(text: string): string[] {
  meter.checkList(textLength(text));
  meter.stepItems(text.length);
  return Array.from(text);
}

export function compareText(left: string, right: string): number {
  if (left === right) return 0;
  if (!hasSurrogates(left) && !hasSurrogates(right)) return left < right ? -1 : 1;
  let offset = 0;
  while (left.charCodeAt(offset) === right.charCodeAt(offset)) offset++;
  meter.stepItems(offset);
  return (left.codePointAt(offset) ?? -1) - (right.codePointAt(offset) ?? -1);
}

/** Charges for a search, which at worst compares `needle` at every place and cannot be interrupted. */
export function chargeSearch(text: string, needle: string): void {
  const places = Math.max(text.length - needle.length, 0);
  meter.step(Math.floor((text.length * 4 + places * needle.length) / 1024));
}

/** `text * count`. */
export function repeatText(text: string, count: number): string {
  if (count <= 0 || text === "") return "";
  meter.checkText(text.length * count);
  meter.stepText(text.length * count);
  return text.repeat(count);
}

/** `separator.join(parts)`, within the size limit. */
export function joinText(parts: readonly string[], separator = ""): string {
  let length = separator.length * Math.max(parts.length - 1, 0);
  for (const part of parts) length += part.length;
  meter.checkText(length);
  meter.stepText(length + parts.length * 16);
  return parts.join(separator);
}
