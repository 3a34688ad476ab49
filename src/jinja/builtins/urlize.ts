import { sliceText, textLength, WHITESPACE } from "../../values/code-points.js";
import { sorted } from "../../values/compare.js";
import { valueError } from "../../values/errors.js";
import { pyFunction } from "../../values/function.js";
import { expectInt, expectText, isTruthy } from "../../values/inspect.js";
import { escape } from "../../values/markup.js";
import { meter } from "../../values/meter.js";
import { toList } from "../../values/sequence.js";
import { escapeMatches } from "../../values/text.js";
import { textMethod } from "./text-filters.js";

const W = String.raw`\p{L}\p{N}_`;
const HOSTS = [
  String.raw`(?:https?://|www\.)(?:[${W}%\-]+\.)*(?:[a-z]{2,63}|xn--[${W}%]{2,59})`,
  String.raw`(?:[${W}%\-]{2,63}\.)+(?:com|net|int|edu|gov|org|info|mil)`,
  String.raw`https?://(?:\d{1,3}(?:\.\d{1,3}){3}|\[(?:[\da-f]{0,4}:){2}(?:[\da-f]{0,4}:?){1,6}\])`,
];
const WEB_ADDRESS = new RegExp(String.raw`^(?:${HOSTS.join("|")})(?::\d{1,5})?(?:[/?#].*)?$`, "iu");
const MAIL_ADDRESS = new RegExp(String.raw`^.+@[${W}][${W}.\-]*\.[${W}]+$`, "u");
const SCHEME = new RegExp(String.raw`^[${W}.+\-]{2,}:/{0,2}$`, "u");
const WORD = new RegExp(`[^${WHITESPACE}]+`, "g");
const BRACKETS = [
  ["(", ")"],
  ["<", ">"],
  ["&lt;", "&gt;"],
] as const;

export const urlize = pyFunction(
  "urlize",
  "value, trim_url_limit?, nofollow?, target?, rel?, extra_schemes?",
  (value, limit = null, noFollow = false, target = null, rel = null, extraSchemes = null) => {
    const relations = new Set([...(textMethod(rel ?? "", "split") as string[]), "noopener"]);
    if (isTruthy(noFollow)) relations.add("nofollow");
    const targetAttribute = isTruthy(target) ? ` target="${escape(target).text}"` : "";
    const attributes = ` rel="${escape(sorted(relations).join(" ")).text}"${targetAttribute}`;
    const schemes = toList(extraSchemes ?? []).map((scheme) => expectText(scheme, "a scheme"));
    if (!schemes.every((scheme) => SCHEME.test(scheme))) throw valueError('a scheme must look like "ftp://"');
    const longest = limit === null ? Number.POSITIVE_INFINITY : expectInt(limit, "trim_url_limit");

    const link = (text: string): string => {
      if (WEB_ADDRESS.test(text)) {
        const label = textLength(text) > longest ? `${sliceText(text, 0, longest)}...` : text;
        return `<a href="${/^https?:\/\//.test(text) ? "" : "https://"}${text}"${attributes}>${label}</a>`;
      }
      const address = text.replace(/^mailto:/, "");
      if (MAIL_ADDRESS.test(address) && (address !== text || !/^www\.|^@|:/.test(text))) {
        return `<a href="mailto:${address}">${address}</a>`;
      }
      const hasScheme = schemes.some((scheme) => text !== scheme && text.startsWith(scheme));
      return hasScheme ? `<a href="${text}"${attributes}>${text}</a>` : text;
    };
    return escapeMatches(escape(value).text, WORD, (word) => {
      const [start, end] = coreOf(word);
      return word.slice(0, start) + link(word.slice(start, end)) + word.slice(end);
    });
  },
);

/** The bounds of a word without the punctuation around it. A bracket opened inside it keeps its partner. */
function coreOf(word: string): [start: number, end: number] {
  meter.step(word.length);
  const start = /^(?:[(<]|&lt;)*/.exec(word)?.[0].length ?? 0;
  let end = word.length;
  while (end > start) {
    if (word.endsWith("&gt;", end)) end -= 4;
    else if (")>.,".includes(word.charAt(end - 1))) end--;
    else break;
  }
  for (const [open, close] of BRACKETS) {
    const core = word.slice(start, end);
    let opened = core.split(open).length - 1;
    if (opened < core.split(close).length) continue;
    for (; opened > 0 && word.includes(close, end); opened--) end = word.indexOf(close, end) + close.length;
  }
  return [start, end];
}
