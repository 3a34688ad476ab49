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
  const digits = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  if (digits.length <= 2) return `\\x${digits.padStart(2, "0")}`;
  return digits.length <= 4 ? `\\u${digits.padStart(4, "0")}` : `\\U${digits.padStart(8, "0")}`;
}
