import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { textLength } from "../../src/values/code-points.js";
import { globMatcher } from "../../src/values/fnmatch.js";
import { compileRegex, escapeRegex, REGEX_FLAGS } from "../../src/values/regex/regex.js";
import { expectSameAsPython, joined, letters, oneOf, source, texts, words } from "./python.js";

const subjects = joined(letters("aaabbAB1 _-\né٣😀"), 7);
const flags = oneOf(
  0,
  0,
  0,
  ...["IGNORECASE", "MULTILINE", "DOTALL", "ASCII", "VERBOSE"].map((name) => REGEX_FLAGS[name]),
);
const characters = words(
  "a a b B . é 😀 \\d \\w \\W \\s \\S \\n \\x61 \\- [ab] [^a] [A-b] [\\w-] [^\\W\\d] [\\s\\S] []a]",
);
const repeats = oneOf("", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{,2}", "{1,}");
const repeated = (atoms) => fc.tuple(atoms, repeats).map((parts) => parts.join(""));
const runs = joined(
  fc.oneof(repeated(characters), repeated(characters), words("^ $ \\A \\Z \\b | (?<=a) (?<!\\w.) (?!b)")),
  3,
);
const groups = fc
  .tuple(words("( ( (?: (?= (?i: (?-i: (?s:"), runs, oneOf(")", ")", ")?", ")??"))
  .map((parts) => parts.join(""));
const patterns = joined(fc.oneof(runs, groups, words("(a|b)+ (?:ab)* (\\w\\d?){2}")), 3);

const describeMatch = (match, text) =>
  match
    ? [
        textLength(text.slice(0, match.startOffset)),
        textLength(text.slice(0, match.endOffset)),
        match.groups(),
      ]
    : null;
const compiled = (pattern, flag) => `re.compile(${source(pattern)}, ${flag})`;

describe("regular expressions agree with Python", () => {
  const firstMatch = (pattern, flag, text, method) => [
    `(m := ${compiled(pattern, flag)}.${method}(${source(text)})) and [m.start(), m.end(), list(m.groups())]`,
    () => describeMatch(compileRegex(pattern, flag)[method](text), text),
  ];

  it("in the first match", () => {
    expectSameAsPython([patterns, flags, subjects, words("match search")], 1500, firstMatch);
  });

  it("in all matches", () => {
    expectSameAsPython([patterns, flags, subjects], 1000, (pattern, flag, text) => [
      `(lambda r, t: [[[m.start(), m.end(), list(m.groups())] for m in r.finditer(t)], r.sub("-", t, 2)])(${compiled(pattern, flag)}, ${source(text)})`,
      () => {
        const regex = compileRegex(pattern, flag);
        return [regex.matches(text).map((match) => describeMatch(match, text)), regex.sub("-", text, 2)];
      },
    ]);
  });

  it("in references and conditions", () => {
    const pattern = fc
      .tuple(words("(a) (?P<n>a|b)? (\\w+) (?:(a)|b)"), words("\\1 (?P=n) \\1* (?(1)a|b) (?(n)b) \\2"))
      .map((parts) => parts.join(""));
    expectSameAsPython([pattern, flags, subjects, oneOf("search")], 600, firstMatch);
  });

  it("in what is a syntax error", () => {
    const scraps = joined(
      words(
        "a b ( ) (?: (?P<n> (?#c) (?<= [ ] [^ - ^ * ? { } {1} {2,1} , | \\ \\q \\0 \\8 \\141 \\u00e9 \\d #",
      ),
      5,
    );
    expectSameAsPython([scraps, flags, subjects, oneOf("search")], 4000, firstMatch);
  });

  it("in replacement templates", () => {
    const templates = joined(
      words("x $1 \\1 \\2 \\3 \\g<0> \\g<n> \\g<z> \\g \\n \\\\ \\- \\q \\0 \\101 \\400 0"),
      3,
    );
    expectSameAsPython([templates, subjects], 1000, (template, text) => [
      `re.sub("(?P<n>a)(b)?", ${source(template)}, ${source(text)})`,
      () => compileRegex("(?P<n>a)(b)?").sub(template, text),
    ]);
  });

  it("in escaping", () => {
    expectSameAsPython([fc.oneof(texts, fc.string())], 300, (text) => [
      `re.escape(${source(text)})`,
      () => escapeRegex(text),
    ]);
  });

  it("in Python 3.11's atomic groups and possessive repeats", () => {
    expect(compileRegex("(?>a*)a").search("aaa")).toBeUndefined();
    expect(compileRegex("a++(b)").search("aab").groups()).toEqual(["b"]);
  });
});

describe("globs", () => {
  it("agree with Python", () => {
    const globs = joined(words("a b * * ? [ ] ! - ^ \\ . 😀 [a-c] [!a] [c-a] []]"), 5);
    expectSameAsPython([globs, joined(letters("aaabb-]![\\/\n😀"), 3)], 8000, (glob, text) => [
      `fnmatch.fnmatchcase(${source(text)}, ${source(glob)})`,
      () => globMatcher(glob)(text),
    ]);
  });

  it("do not backtrack over many stars", () => {
    expect(globMatcher(`${"*a".repeat(40)}*b`)("a".repeat(5000))).toBe(false);
  });
});
