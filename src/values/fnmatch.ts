import { cached } from "./cache.js";
import { meter } from "./meter.js";
import { guardMatch } from "./regex/guard.js";
import { characterSource } from "./regex/translate.js";

const WILDCARD = /[*?[]/;

export function hasWildcard(pattern: string): boolean {
  return WILDCARD.test(pattern);
}

/** The text that every match of a glob starts with. */
export function literalPrefix(pattern: string): string {
  return pattern.split(WILDCARD, 1)[0] as string;
}

/** Python's `fnmatch.fnmatchcase`. A `*` crosses slashes and line breaks, and nothing can be escaped. */
export const globMatcher: (pattern: string) => (text: string) => boolean = cached((pattern) => {
  const firstSpecial = pattern.search(WILDCARD);
  if (firstSpecial < 0) return (text) => text === pattern;
  const prefix = pattern.slice(0, firstSpecial);
  if (pattern === `${prefix}*`) return (text) => text.startsWith(prefix);
  const regex = guardMatch(0, () => new RegExp(translate(pattern), "u"));
  return (text) =>
    text.startsWith(prefix) && guardMatch(text.length * pattern.length, () => regex.test(text));
});

const TOKEN = /\*+|\[(?:![^]|[^!])[^\]]*\]|[^]/gu;

function translate(pattern: string): string {
  const pieces = [""];
  for (const [token] of pattern.matchAll(TOKEN)) {
    meter.stepText(256 + (token === "[" ? pattern.length : 0));
    if (token.startsWith("*")) pieces.push("");
    else
      pieces[pieces.length - 1] +=
        token === "?" ? "[^]" : token.length > 2 ? translateSet(token.slice(1, -1)) : sourceOf(token);
  }
  const [first, ...rest] = pieces;
  const last = rest.pop();
  // The earliest place for each piece between two stars is always the best, so the match never goes back.
  const middle = rest.map((piece, index) => `(?=([^]*?${piece}))\\${index + 1}`).join("");
  return `^${first}${middle}${last === undefined ? "" : `[^]*${last}`}$`;
}

const codeOf = (character: string): number => character.codePointAt(0) as number;
const sourceOf = (character: string): string => characterSource(codeOf(character));

function translateSet(body: string): string {
  const negated = body.startsWith("!");
  const members = body
    .slice(negated ? 1 : 0)
    .replace(/([^])(?:-([^]))?/gu, (_all, low: string, high: string = low) =>
      codeOf(low) > codeOf(high) ? "" : `${sourceOf(low)}-${sourceOf(high)}`,
    );
  return `[${negated ? "^" : ""}${members}]`;
}
