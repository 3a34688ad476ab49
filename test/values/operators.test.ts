import fc from "fast-check";
import { describe, it } from "vitest";
import * as arithmetic from "../../src/values/arithmetic.js";
import { compare, equals, sorted } from "../../src/values/compare.js";
import { round, toFloat, toInt } from "../../src/values/convert.js";
import { typeError } from "../../src/values/errors.js";
import { isTruthy } from "../../src/values/inspect.js";
import { Range } from "../../src/values/range.js";
import { contains, getItem, getSlice, lengthOf, toList } from "../../src/values/sequence.js";
import { PySet } from "../../src/values/set.js";
import { Float } from "../../src/values/value.js";
import {
  bytes,
  expectSameAsPython,
  floats,
  ints,
  joined,
  letters,
  nested,
  numbers,
  oneOf,
  smallInts,
  source,
  texts,
  values,
  words,
} from "./python.js";

const OPERATORS = {
  "+": arithmetic.add,
  "-": arithmetic.subtract,
  "*": arithmetic.multiply,
  "/": arithmetic.divide,
  "//": arithmetic.floorDivide,
  "%": arithmetic.modulo,
  "**": arithmetic.power,
  "==": equals,
  "<": (left, right) => compare(left, right) < 0,
  ">=": (left, right) => compare(left, right) >= 0,
  in: (item, container) => contains(container, item),
};
const binary = (left, operator, right) => [
  `${source(left)} ${operator} ${source(right)}`,
  () => OPERATORS[operator](left, right),
];
const sameErrors = { sameErrors: true };
const alike = nested(oneOf(0, 1, true, new Float(1), "a", "😀", "～", null));

describe("operators agree with Python", () => {
  it("on numbers", () => {
    expectSameAsPython([numbers, words("+ - * / // % == < >="), numbers], 6000, binary, sameErrors);
  });

  it("on powers", () => {
    expectSameAsPython([numbers, oneOf("**"), smallInts], 1000, binary, sameErrors);
    const hundredths = (min, max) => fc.integer({ min, max }).map((count) => new Float(count / 100));
    // C libraries are not always right in the last bit, so the reference is computed with more digits.
    expectSameAsPython([hundredths(1, 99_999), hundredths(-900, 900)], 500, (base, exponent) => [
      `float((D := __import__("decimal").Decimal)(${source(base)}) ** D(${source(exponent)}))`,
      () => arithmetic.power(base, exponent),
    ]);
  });

  it("on containers and mixed types", () => {
    const operands = fc.oneof(alike, texts, bytes, smallInts);
    expectSameAsPython([operands, words("+ - * == < >= in"), operands], 6000, binary, sameErrors);
  });

  it("in repr, truth and sign", () => {
    expectSameAsPython([fc.oneof(values, floats, bytes)], 2000, (value) => [
      `[${source(value)}, bool(${source(value)})]`,
      () => [value, isTruthy(value)],
    ]);
    expectSameAsPython([numbers], 200, (value) => [
      `[-${source(value)}, +${source(value)}]`,
      () => [arithmetic.negate(value), arithmetic.positive(value)],
    ]);
  });

  it("in indexes and slices", () => {
    const ranges = fc.tuple(smallInts, smallInts, oneOf(1, 2, -1, -3)).map((bounds) => new Range(...bounds));
    const sequences = fc.oneof(texts, bytes, ranges, fc.array(smallInts), alike);
    const bounds = fc.oneof(smallInts, oneOf(null, true, 2n ** 70n));
    expectSameAsPython([sequences, bounds, bounds, oneOf(null, 1, -1, 2, -2, 0)], 3000, (value, ...slice) => [
      `${source(value)}[${slice.map(source).join(":")}]`,
      () => getSlice(value, ...slice),
    ]);
    expectSameAsPython([sequences, bounds], 2000, (value, index) => [
      `[${source(value)}[${source(index)}], len(${source(value)}), list(${source(value)})]`,
      () => {
        if (getItem(value, index) === undefined) throw typeError("no such item");
        return [getItem(value, index), lengthOf(value), toList(value)];
      },
    ]);
  });

  it("in sorting, which is stable in both directions", () => {
    const lists = fc.oneof(
      fc.array(texts),
      fc.array(oneOf(0, 1, true, false, new Float(1), new Float(0.5))),
      fc.array(alike),
    );
    expectSameAsPython([lists, fc.boolean()], 1000, (list, reverse) => [
      `sorted(${source(list)}, reverse=${source(reverse)})`,
      () => sorted(list, undefined, reverse),
    ]);
  });

  it("in the order of a set of numbers", () => {
    const members = fc.oneof(
      ints,
      fc.nat(70),
      smallInts.map((halves) => new Float(halves / 2)),
    );
    expectSameAsPython([fc.array(members, { maxLength: 40, size: "max" })], 500, (list) => [
      `set(${source(list)})`,
      () => new PySet(list),
    ]);
  });
});

describe("conversions agree with Python", () => {
  const numerals = joined(
    fc.oneof(words("0 1 7 9 12"), letters("-+_. ef٣\n\x1c"), words("0x 0b 0o inf NaN 99999999999999999999")),
    4,
  );

  it("in int", () => {
    expectSameAsPython(
      [fc.oneof(numerals, values)],
      3000,
      (value) => [`int(${source(value)})`, () => toInt(value)],
      sameErrors,
    );
    expectSameAsPython(
      [numerals, oneOf(0, 1, 2, 8, 16, 36)],
      3000,
      (text, base) => [`int(${source(text)}, ${base})`, () => toInt(text, base)],
      sameErrors,
    );
  });

  it("in float", () => {
    expectSameAsPython(
      [fc.oneof(numerals, values)],
      3000,
      (value) => [`float(${source(value)})`, () => toFloat(value)],
      sameErrors,
    );
  });

  it("in round", () => {
    expectSameAsPython(
      [numbers, fc.oneof(smallInts, oneOf(null, 320, -308))],
      3000,
      (value, places) => [`round(${source(value)}, ${source(places)})`, () => round(value, places)],
      sameErrors,
    );
  });
});
