import type { Spelling } from "../../compile/result.js";

const WORD = /[\p{L}\p{N}_]+/gu;
const PART = /[\p{L}\p{N}]+/gu;
const FIRST_QUOTATION = /(['"])(.*?)\1/;
const LONGEST_FILE_NAME = 255;

/**
 * The words of a message that are built only from the minion's id and words of the file, in any case.
 * A name with nothing of the id could be any value that the file sets, a password too, so it gives none.
 */
export function spelledWords(message: string, spelling: Spelling | undefined): string {
  if (!spelling) return "";
  const ofFile = new Set(["", ...(spelling.fileText.toLowerCase().match(PART) ?? [])]);
  const id = (spelling.minion ?? "").toLowerCase().match(PART)?.join("") ?? "";
  /** One piece of the id, with or without a word of the file on each side. */
  const isBuilt = (part: string): boolean => {
    for (let start = 0; start <= part.length; start++) {
      if (!ofFile.has(part.slice(0, start))) continue;
      for (let end = start; end <= part.length && id.includes(part.slice(start, end)); end++)
        if (ofFile.has(part.slice(end))) return true;
    }
    return false;
  };
  const partsOf = (word: string) => word.toLowerCase().split("_");
  const built = (text: string): string[] =>
    (text.match(WORD) ?? []).filter(
      (word) => word.length <= LONGEST_FILE_NAME && partsOf(word).every(isBuilt),
    );
  const isOfId = (part: string) =>
    !ofFile.has(part) || (part.length >= Math.min(3, id.length) && id.includes(part));
  return built(FIRST_QUOTATION.exec(message)?.[2] ?? "")
    .flatMap(partsOf)
    .some(isOfId)
    ? built(message).join(" ")
    : "";
}
