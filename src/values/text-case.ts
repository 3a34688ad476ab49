import { meter } from "./meter.js";
import { escapeMatches } from "./text.js";

const CAPITAL_SIGMA = "Σ";
const SIGMA_ENDING_A_WORD = /(?<=\p{Cased}\p{Case_Ignorable}*)Σ(?!\p{Case_Ignorable}*\p{Cased})/uy;

/** Charges for a change of case, which can make a text up to three times longer. */
function changed(text: string): string {
  meter.stepText(text.length * 4);
  meter.checkText(text.length);
  return text;
}

export const upperCase = (text: string): string => changed(text.toUpperCase());
export const lowerCase = (text: string): string => changed(text.toLowerCase());

export function caseFold(text: string): string {
  return escapeMatches(text, /[A-Z]+|\p{Changes_When_Casefolded}|[ǰΐΰẖ-ẙὐ-ῷ]/gu, (run) =>
    // Cherokee alone folds to its capitals.
    /\p{Script=Cherokee}/u.test(run) ? run.toUpperCase() : run.toLowerCase().toUpperCase().toLowerCase(),
  );
}

/** JavaScript has no title case. It differs from upper case for digraphs, ligatures, Georgian and some Greek. */
function titleOf(character: string): string {
  const upper = character.toUpperCase();
  if (character < "\x80") return upper;
  if (!/\p{Changes_When_Titlecased}/u.test(character)) return character;
  const titled = Array.from("ǅǈǋǲᾈᾉᾊᾋᾌᾍᾎᾏᾘᾙᾚᾛᾜᾝᾞᾟᾨᾩᾪᾫᾬᾭᾮᾯᾼῌῼ").find(
    (letter) => letter.toUpperCase() === upper,
  );
  if (titled !== undefined) return titled;
  return upper.replace(/(?<=.)Ι$/u, "\u0345").replace(/(?<=^[^ʼ])[A-ZԱ-Ֆ]+/u, (rest) => rest.toLowerCase());
}

function lowerAt(text: string, character: string, offset: number): string {
  if (character !== CAPITAL_SIGMA) return character.toLowerCase();
  SIGMA_ENDING_A_WORD.lastIndex = offset;
  return SIGMA_ENDING_A_WORD.test(text) ? "ς" : "σ";
}

function mapCharacters(text: string, change: (character: string, offset: number) => string): string {
  let result = "";
  let offset = 0;
  for (const character of text) {
    meter.step();
    result += change(character, offset);
    offset += character.length;
  }
  return changed(result);
}

export function capitalize(text: string): string {
  const [first = ""] = text;
  return titleOf(first) + lowerCase(text).slice(first.toLowerCase().length);
}

export function titleCase(text: string): string {
  let insideWord = false;
  return mapCharacters(text, (character, offset) => {
    const result = insideWord ? lowerAt(text, character, offset) : titleOf(character);
    insideWord = /\p{Cased}/u.test(character);
    return result;
  });
}

export function swapCase(text: string): string {
  return mapCharacters(text, (character, offset) => {
    if (/\p{Uppercase}/u.test(character)) return lowerAt(text, character, offset);
    return /\p{Lowercase}/u.test(character) ? character.toUpperCase() : character;
  });
}
