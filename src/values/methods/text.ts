import {
  characters,
  chargeSearch,
  joinText,
  offsetOf,
  repeatText,
  stripSpace,
  textLength,
  WHITESPACE,
} from "../code-points.js";
import { Dict } from "../dict.js";
import { encodeText } from "../encoding.js";
import { typeError, valueError } from "../errors.js";
import { characterAt } from "../format/percent.js";
import { asInt, asText, expectInt, expectText } from "../inspect.js";
import { meter } from "../meter.js";
import { getItem, isIterable, sliceIndex, toList } from "../sequence.js";
import { PySet } from "../set.js";
import { escapeMatches } from "../text.js";
import { capitalize, caseFold, lowerCase, swapCase, titleCase, upperCase } from "../text-case.js";
import { partition, splitLines, splitText } from "../text-split.js";
import { Tuple, type Value } from "../value.js";
import { defineMethods } from "./define.js";

type Bound = Value | undefined;

/** `text[start:end]` and the index that it starts at, or nothing when `start` is past `end`. */
function window(text: string, start: Bound, end: Bound): { part: string; from: number } | undefined {
  meter.stepText(text.length);
  if (start === undefined && end === undefined) return { part: text, from: 0 };
  const length = textLength(text);
  const resolve = (index: number): number => (index < 0 ? Math.max(index + length, 0) : index);
  const from = resolve(sliceIndex(start) ?? 0);
  const to = Math.min(resolve(sliceIndex(end) ?? length), length);
  return from > to ? undefined : { part: text.slice(offsetOf(text, from), offsetOf(text, to)), from };
}

const finder =
  (fromRight: boolean, mustExist: boolean) => (text: string, sub: Value, start: Bound, end: Bound) => {
    const needle = expectText(sub, "the text to find");
    chargeSearch(text, needle);
    const within = window(text, start, end);
    const offset = (fromRight ? within?.part.lastIndexOf(needle) : within?.part.indexOf(needle)) ?? -1;
    if (within && offset >= 0) return within.from + textLength(within.part.slice(0, offset));
    if (mustExist) throw valueError("the substring was not found");
    return -1;
  };

const edgeTest =
  (edge: "startsWith" | "endsWith") => (text: string, wanted: Value, start: Bound, end: Bound) => {
    const part = window(text, start, end)?.part;
    return (wanted instanceof Tuple ? wanted.items : [wanted]).some((option) => {
      const affix = expectText(option, `the argument of ${edge.toLowerCase()}()`);
      meter.stepItems(16 + affix.length);
      return part?.[edge](affix) === true;
    });
  };

function count(text: string, sub: Value, start: Bound, end: Bound): number {
  const needle = expectText(sub, "the text to count");
  chargeSearch(text, needle);
  const part = window(text, start, end)?.part;
  if (part === undefined) return 0;
  if (needle === "") return textLength(part) + 1;
  let found = 0;
  for (let at = part.indexOf(needle); at >= 0; at = part.indexOf(needle, at + needle.length)) found++;
  meter.stepItems(found);
  return found;
}

const stripper =
  (left: boolean, right: boolean) =>
  (text: string, chars: Value = null) => {
    if (chars === null) return stripSpace(text, left, right);
    const unwanted = new Set(characters(expectText(chars, "the characters to strip")));
    const widthIfUnwanted = (pair: string, single: string): number =>
      pair.length === 2 && unwanted.has(pair) ? 2 : Number(unwanted.has(single));
    let rest = text;
    for (let width = Number(left); width > 0; rest = rest.slice(width)) {
      width = widthIfUnwanted(rest.slice(0, 2), rest.slice(0, 1));
    }
    for (let width = Number(right); width > 0; rest = rest.slice(0, rest.length - width)) {
      width = widthIfUnwanted(rest.slice(-2), rest.slice(-1));
    }
    meter.stepItems(text.length - rest.length);
    return rest;
  };

/** `before` says how much of the padding goes on the left. */
const padder =
  (before: (padding: number, width: number) => number) =>
  (text: string, size: Value, fillWith: Value = " ") => {
    const width = expectInt(size, "the width");
    const fill = expectText(fillWith, "the fill character");
    if (textLength(fill) !== 1) throw typeError("the fill must be exactly one character");
    const padding = Math.max(width - textLength(text), 0);
    const left = before(padding, width);
    return joinText([repeatText(fill, left), text, repeatText(fill, padding - left)]);
  };

const splitter =
  (fromRight: boolean) =>
  (text: string, sep: Value = null, limit: Value = -1) =>
    splitText(
      text,
      sep === null ? undefined : expectText(sep, "the separator"),
      expectInt(limit, "maxsplit"),
      fromRight,
    );

/** `str.replace`. A negative `limit` is no limit. */
function replaceText(text: string, old: string, replacement: string, limit = -1): string {
  if (old !== "") return joinText(splitText(text, old, limit), replacement);
  const pieces = ["", ...characters(text), ""];
  const joined = limit < 0 ? pieces.length : limit + 1;
  return joinText(pieces.slice(0, joined), replacement) + pieces.slice(joined).join("");
}

function expandTabs(text: string, tabsize: Value = 8): string {
  const size = expectInt(tabsize, "tabsize");
  let column = 0;
  return escapeMatches(text, /[^\t\r\n]+|./gs, (run) => {
    const expanded = run === "\t" ? repeatText(" ", size > 0 ? size - (column % size) : 0) : run;
    column = run === "\r" || run === "\n" ? 0 : column + textLength(expanded);
    return expanded;
  });
}

function translate(text: string, table: Value): string {
  if (text !== "" && (table instanceof PySet || !isIterable(table)))
    throw typeError("translate() needs a table");
  return escapeMatches(text, /./gsu, (character) => {
    const target = getItem(table, character.codePointAt(0) as number);
    if (target === undefined) return character;
    return target === null ? "" : (asText(target) ?? characterAt(expectInt(target, "a translation")));
  });
}

function makeTranslation(_self: string, from: Value, to: Bound, remove: Value = ""): Dict {
  const codes = (value: Value): number[] =>
    characters(expectText(value, "an argument of maketrans()")).map(
      (character) => character.codePointAt(0) as number,
    );
  if (to === undefined) {
    if (!(from instanceof Dict)) throw typeError("the only argument of maketrans() must be a dict");
    return Dict.from(
      from.entries().map(([key, target]) => {
        const [code, extra] = asInt(key) === undefined ? codes(key) : [key];
        if (code === undefined || extra !== undefined)
          throw valueError("a key of maketrans() must be one character");
        return [code, target];
      }),
    );
  }
  const [sources, targets] = [codes(from), codes(to)];
  if (sources.length !== targets.length)
    throw valueError("the texts given to maketrans() must be equally long");
  const table = Dict.from(sources.map((code, index) => [code, targets[index] as number]));
  for (const code of codes(remove)) table.set(code, null);
  return table;
}

/** A test that passes when the text has something `required` and nothing `forbidden`. */
const classTest =
  (forbidden: RegExp, required = /./s) =>
  (text: string) => {
    meter.stepItems(text.length);
    return required.test(text) && !forbidden.test(text);
  };

// Unicode's digits that are not decimal, such as superscripts, and the commonest ideographs for numbers.
const OTHER_DIGITS =
  "²³¹፩-፱᧚⁰⁴-⁹₀-₉①-⑨⑴-⑼⒈-⒐⓪⓵-⓽⓿❶-❾➀-➈➊-➒\\u{10a40}-\\u{10a43}\\u{10e60}-\\u{10e68}\\u{11052}-\\u{1105a}\\u{1f100}-\\u{1f10a}";
const NUMBER_IDEOGRAPHS = "零一二三四五六七八九十廿卅百千万萬亿億兆壹贰貳叁參肆伍陆陸柒捌玖拾佰仟";

/** The methods of `str`, except `format` and `format_map`. */
export const TEXT_METHODS = defineMethods<string>({
  "capitalize()": capitalize,
  "casefold()": caseFold,
  "lower()": lowerCase,
  "swapcase()": swapCase,
  "title()": titleCase,
  "upper()": upperCase,

  "center(width, fillchar?, /)": padder((padding, width) => Math.floor(padding / 2) + (padding & width & 1)),
  "ljust(width, fillchar?, /)": padder(() => 0),
  "rjust(width, fillchar?, /)": padder((padding) => padding),
  "zfill(width, /)": (text, width) => {
    const signs = /^[+-]/.test(text) ? 1 : 0;
    const zeros = repeatText("0", expectInt(width, "the width") - textLength(text));
    return joinText([text.slice(0, signs), zeros, text.slice(signs)]);
  },
  "expandtabs(tabsize?)": expandTabs,

  "count(sub, start?, end?, /)": count,
  "find(sub, start?, end?, /)": finder(false, false),
  "rfind(sub, start?, end?, /)": finder(true, false),
  "index(sub, start?, end?, /)": finder(false, true),
  "rindex(sub, start?, end?, /)": finder(true, true),
  "startswith(prefix, start?, end?, /)": edgeTest("startsWith"),
  "endswith(suffix, start?, end?, /)": edgeTest("endsWith"),

  "strip(chars?, /)": stripper(true, true),
  "lstrip(chars?, /)": stripper(true, false),
  "rstrip(chars?, /)": stripper(false, true),
  "removeprefix(prefix, /)": (text, value) => {
    const prefix = expectText(value, "the prefix");
    return text.startsWith(prefix) ? text.slice(prefix.length) : text;
  },
  "removesuffix(suffix, /)": (text, value) => {
    const suffix = expectText(value, "the suffix");
    return text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text;
  },

  "split(sep?, maxsplit?)": splitter(false),
  "rsplit(sep?, maxsplit?)": splitter(true),
  "splitlines(keepends?)": (text, keepEnds = false) =>
    splitLines(text, expectInt(keepEnds, "keepends") !== 0),
  "partition(sep, /)": (text, sep) => new Tuple(partition(text, expectText(sep, "the separator"), false)),
  "rpartition(sep, /)": (text, sep) => new Tuple(partition(text, expectText(sep, "the separator"), true)),
  "join(iterable, /)": (text, items) =>
    joinText(
      toList(items).map((item) => expectText(item, "each item to join")),
      text,
    ),

  "replace(old, new, count?, /)": (text, old, replacement, limit = -1) =>
    replaceText(
      text,
      expectText(old, "the text to replace"),
      expectText(replacement, "the replacement"),
      expectInt(limit, "the count"),
    ),
  "translate(table, /)": translate,
  "maketrans(x, y?, z?, /)": makeTranslation,
  "encode(encoding?, errors?)": (text, encoding = "utf-8", errors = "strict") =>
    encodeText(text, expectText(encoding, "the encoding"), expectText(errors, "errors")),

  "isalnum()": classTest(/[^\p{L}\p{N}]/u),
  "isalpha()": classTest(/\P{L}/u),
  "isascii()": classTest(/[^\0-\x7f]/, /^/),
  "isdecimal()": classTest(/\P{Nd}/u),
  "isdigit()": classTest(new RegExp(`[^\\p{Nd}${OTHER_DIGITS}]`, "u")),
  "isidentifier()": classTest(/\P{XID_Continue}/u, /^[\p{XID_Start}_]/u),
  "islower()": classTest(/[\p{Uppercase}\p{Lt}]/u, /\p{Lowercase}/u),
  "isnumeric()": classTest(new RegExp(`[^\\p{N}${NUMBER_IDEOGRAPHS}]`, "u")),
  "isprintable()": classTest(/(?! )[\p{C}\p{Z}]/u, /^/),
  "isspace()": classTest(new RegExp(`[^${WHITESPACE}]`)),
  "istitle()": classTest(/\p{Cased}[\p{Uppercase}\p{Lt}]|(?<!\p{Cased})\p{Lowercase}/u, /\p{Cased}/u),
  "isupper()": classTest(/[\p{Lowercase}\p{Lt}]/u, /\p{Uppercase}/u),
});
