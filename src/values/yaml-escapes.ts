// The escapes of YAML's double quotes. They sit here because Salt's Jinja prints them too.
import { escapeCodePoint } from "./text.js";

const LETTERS: readonly (readonly [letter: string, character: string])[] = [
  ["0", "\0"],
  ["a", "\x07"],
  ["b", "\b"],
  ["t", "\t"],
  ["n", "\n"],
  ["v", "\v"],
  ["f", "\f"],
  ["r", "\r"],
  ["e", "\x1b"],
  ['"', '"'],
  ["\\", "\\"],
  ["N", "\x85"],
  ["_", "\xa0"],
  ["L", "\u2028"],
  ["P", "\u2029"],
];

/** What a backslash and each letter mean in double quotes. */
export const UNESCAPED: ReadonlyMap<string, string> = new Map([
  ...LETTERS,
  [" ", " "],
  ["\t", "\t"],
  ["/", "/"],
]);

export const HEX_ESCAPE_DIGITS: ReadonlyMap<string, number> = new Map([
  ["x", 2],
  ["u", 4],
  ["U", 8],
]);

const LETTER_OF = new Map(LETTERS.map(([letter, character]) => [character, letter]));

export function escapeCharacter(character: string): string {
  const letter = LETTER_OF.get(character);
  if (letter !== undefined) return `\\${letter}`;
  // The rest are spelled as in Python, but with their digits in capitals.
  const escape = escapeCodePoint(character);
  return escape.slice(0, 2) + escape.slice(2).toUpperCase();
}
