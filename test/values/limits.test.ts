import { describe, expect, it } from "vitest";
import { add, modulo, multiply, power } from "../../src/values/arithmetic.js";
import { callMethod } from "../../src/values/attributes.js";
import { compare, equals } from "../../src/values/compare.js";
import { toInt } from "../../src/values/convert.js";
import { deepCopy, freeze } from "../../src/values/copy.js";
import { Dict } from "../../src/values/dict.js";
import { formatValue } from "../../src/values/format/spec.js";
import { parseJson } from "../../src/values/json/read.js";
import { dumpJson } from "../../src/values/json/write.js";
import { DEFAULT_LIMITS, meter } from "../../src/values/meter.js";
import { Range } from "../../src/values/range.js";
import { compileRegex } from "../../src/values/regex/regex.js";
import { toRepr } from "../../src/values/text.js";
import { Float, NO_KEYWORDS, Tuple } from "../../src/values/value.js";

const LIMITS = { ...DEFAULT_LIMITS, text_bytes: 100_000, steps: 200_000, seconds: 60 };
const HUGE = 10 ** 12;

const wrapped = (times, wrap) => Array.from({ length: times }).reduce(wrap, "leaf");
const deep = () => wrapped(100_000, (inner) => [inner]);
const doubled = () => wrapped(60, (inner) => [inner, inner]);
const method = (value, name, ...args) => callMethod(value, name, args, NO_KEYWORDS);

function cyclic() {
  const list = [];
  list.push(list);
  return list;
}

describe("a limit stops", () => {
  it.each([
    ["a repeated text", "text_bytes", () => multiply("ab", HUGE)],
    ["joined texts", "text_bytes", () => wrapped(60, (text) => add(text, text))],
    ["padding", "text_bytes", () => method("a", "center", HUGE)],
    ["a replacement", "text_bytes", () => method("a".repeat(1000), "replace", "a", "b".repeat(1000))],
    ["a % width", "text_bytes", () => modulo("%999999999999d", 1)],
    ["a precision", "text_bytes", () => formatValue(new Float(1), ".999999999999f")],
    ["a regex replacement", "text_bytes", () => compileRegex("").sub("b".repeat(1000), "a".repeat(1000))],
    ["the repr of doubled aliases", "text_bytes", () => toRepr(doubled())],
    ["the JSON of doubled aliases", "text_bytes", () => dumpJson(doubled())],
    [
      "a key of doubled tuples",
      "text_bytes",
      () => new Dict().has(wrapped(60, (inner) => new Tuple([inner, inner]))),
    ],
    ["a repeated list", "list_items", () => multiply([1], HUGE)],
    ["a range", "range_items", () => new Range(0, HUGE)],
    ["a power", "integer_digits", () => power(9, HUGE)],
    [
      "repeated squaring",
      "integer_digits",
      () => Array.from({ length: 60 }).reduce((int) => multiply(int, int), 3),
    ],
    ["a long numeral", "integer_digits", () => toInt("9".repeat(50_000))],
    ["a long JSON numeral", "integer_digits", () => parseJson("9".repeat(50_000))],
    ["comparing doubled aliases", "steps", () => equals(doubled(), doubled())],
    ["a quadratic search", "steps", () => method("a".repeat(2 ** 24), "rfind", `${"a".repeat(2 ** 20)}b`)],
    ["comparing cycles", "depth", () => compare(cyclic(), cyclic())],
    ["the JSON of a cycle", "depth", () => dumpJson(cyclic())],
    ["a deep repr", "depth", () => toRepr(deep())],
    ["a deep copy", "depth", () => deepCopy(deep())],
    ["a deep freeze", "depth", () => freeze(deep())],
    ["a deep key", "depth", () => new Dict().has(wrapped(100_000, (inner) => new Tuple([inner])))],
    ["deep JSON", "depth", () => parseJson("[".repeat(100_000))],
    ["a deep regex", "depth", () => compileRegex("(".repeat(100_000))],
  ])("%s, by %s", (_what, limit, work) => {
    expect(() => meter.run(LIMITS, work)).toThrow(expect.objectContaining({ code: "limit-exceeded", limit }));
  });

  it("a regex that backtracks without end, and the next match still works", () => {
    const regex = compileRegex("(a+)+$");
    expect(() => meter.run({ ...LIMITS, seconds: 0.05 }, () => regex.search(`${"a".repeat(60)}!`))).toThrow(
      expect.objectContaining({ limit: "seconds" }),
    );
    expect(regex.search("a".repeat(60)).endOffset).toBe(60);
  });
});

describe("within the limits", () => {
  it("a power of 0, 1 or -1 takes any exponent", () => {
    expect([0, 1, -1].map((base) => power(base, 10n ** 30n + 1n))).toEqual([0, 1, -1]);
  });

  it("a cycle prints as Python prints it", () => {
    expect(toRepr(cyclic())).toBe("[[...]]");
  });

  it("a copy keeps aliases and is no longer frozen", () => {
    const shared = Object.assign(Dict.of({ ports: [80] }), { aliased: true, kind: "ordered" });
    const [first, second] = deepCopy(freeze([shared, shared]));
    first.get("ports").push(443);
    expect(second).toBe(first);
    expect(first).toMatchObject({ aliased: true, kind: "ordered", frozen: false });
    expect(() => shared.get("ports").push(443)).toThrow(TypeError);
  });
});
