import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { modulo } from "../../src/values/arithmetic.js";
import { callMethod } from "../../src/values/attributes.js";
import { PyDateTime } from "../../src/values/datetime.js";
import { Dict } from "../../src/values/dict.js";
import { formatValue } from "../../src/values/format/spec.js";
import { parseJson } from "../../src/values/json/read.js";
import { dumpJson } from "../../src/values/json/write.js";
import { Float, Tuple } from "../../src/values/value.js";
import {
  expectSameAsPython,
  joined,
  letters,
  numbers,
  oneOf,
  scalars,
  source,
  texts,
  values,
  words,
} from "./python.js";

const maybe = (list) => fc.oneof(oneOf(""), words(list));
const sequence = (...parts) => fc.tuple(...parts).map((texts) => texts.join(""));
const precisions = maybe(".0 .1 .2 .6 .17 .30");

describe("formatting agrees with Python", () => {
  const percent = (format, value) => [`${source(format)} % ${source(value)}`, () => modulo(format, value)];

  it("for one % conversion", () => {
    const format = sequence(
      oneOf("%"),
      joined(letters("-+ #0"), 2),
      maybe("1 7 12"),
      precisions,
      letters("sradiuoxXeEfFgGc"),
    );
    expectSameAsPython([format, fc.oneof(numbers, numbers, values)], 6000, percent);
  });

  it("for whole % strings", () => {
    const args = oneOf(
      3,
      "a",
      [1],
      new Tuple([]),
      new Tuple([4, 5]),
      new Tuple([-4, 2, 1]),
      Dict.of({ a: 1, "(a)": 2 }),
    );
    expectSameAsPython([joined(words("%s %d %% % (a) %(a)s %((a))r %*d %.*f x l"), 3), args], 3000, percent);
  });

  it("for format specs", () => {
    const spec = sequence(
      maybe("< > ^ = *< 0= 0> 😀^"),
      maybe("+ -"),
      maybe("#"),
      maybe("0"),
      maybe("1 8 9 12"),
      maybe(", _"),
      precisions,
      maybe("s d b o x X n e E f F g G %"),
    );
    expectSameAsPython([fc.oneof(numbers, scalars), spec], 12_000, (value, text) => [
      `format(${source(value)}, ${source(text)})`,
      () => formatValue(value, text),
    ]);
  });

  it("for fields, read as string.Formatter reads them in Jinja's sandbox", () => {
    const format = joined(
      words("{} {} {0} {1} {n} {{ }} { } {!r} {n!s:>4} {:{}} {0:{1}} {2[0]} {n.real} : ! x"),
      4,
    );
    expectSameAsPython([format], 3000, (text) => [
      `__import__("string").Formatter().format(${source(text)}, "é", 3, [7], n=5)`,
      () => callMethod(text, "format", ["é", 3, [7]], new Map([["n", 5]])),
    ]);
  });

  it.runIf(process.platform === "linux")("for dates", () => {
    const directive = sequence(
      oneOf("%"),
      maybe("- _ 0 ^"),
      letters("aAbBcCdDeFgGhHIjklmMpPrRsSTuUVwWxXyYzZ%"),
    );
    expectSameAsPython([fc.nat(2 ** 31 - 1), fc.oneof(directive, oneOf("%f é"))], 1500, (seconds, format) => [
      `datetime.datetime.fromtimestamp(${seconds}.25).strftime(${source(format)})`,
      () => PyDateTime.fromTimestamp(seconds + 0.25).strftime(format),
    ]);
  });

  it("in Python 3.11's z option", () => {
    expect(formatValue(new Float(-0.001), "z.1f")).toBe("0.0");
  });
});

describe("JSON agrees with Python", () => {
  it("when written", () => {
    expectSameAsPython(
      [values, oneOf(null, 0, 2, "\t"), fc.boolean(), fc.boolean()],
      3000,
      (value, indent, sortKeys, ensureAscii) => [
        `json.dumps(${source(value)}, indent=${source(indent)}, sort_keys=${source(sortKeys)}, ensure_ascii=${source(ensureAscii)})`,
        () => dumpJson(value, { indent, sortKeys, ensureAscii }),
      ],
    );
  });

  it("when read", () => {
    const scraps = joined(
      fc.oneof(words('{ } [ ] , : "a" "\\u00e9\\n" "\\x" 0 -0 1 .5 e3 - true null NaN -Infinity'), texts),
      5,
    );
    expectSameAsPython(
      [
        fc.oneof(
          scraps,
          values.map((value) => dumpJson(value)),
        ),
      ],
      5000,
      (text) => [`json.loads(${source(text)})`, () => parseJson(text)],
      { sameErrors: true },
    );
  });

  it("and points at the fault without quoting it", () => {
    expect(() => parseJson('{"a": hunter2}')).toThrow(
      expect.objectContaining({ offset: 6, message: "expected a value" }),
    );
  });
});
