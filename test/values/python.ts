import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect } from "vitest";
import { Dict } from "../../src/values/dict.js";
import { DataError, PyError } from "../../src/values/errors.js";
import { toAscii } from "../../src/values/text.js";
import { Bytes, Float, intFrom, Tuple } from "../../src/values/value.js";

const EVALUATE = `
import datetime, fnmatch, json, re, sys, warnings
from math import inf, nan
warnings.simplefilter("ignore")
def outcome(expression):
    try:
        return ascii(eval(expression))
    except Exception as error:
        return "raises " + ("re.error" if isinstance(error, re.error) else type(error).__name__)
json.dump([outcome(expression) for expression in json.load(sys.stdin)], sys.stdout)
`;

function outcome(run) {
  try {
    return toAscii(run());
  } catch (error) {
    if (error instanceof DataError) return "raises JSONDecodeError";
    return error instanceof PyError ? `raises ${error.type}` : `crashes with ${String(error)}`;
  }
}

const SEED = Number(process.env.VALUES_SEED ?? 1);
const SCALE = Number(process.env.VALUES_SCALE ?? 1);

/**
 * Draws `count` inputs. `toCase` turns each into a Python expression and our own way to compute it.
 * Both must print the same, or both must fail, and with `sameErrors` by the same exception.
 */
export function expectSameAsPython(arbitraries, count, toCase, { sameErrors = false } = {}) {
  const cases = fc
    .sample(fc.tuple(...arbitraries), { seed: SEED, numRuns: count * SCALE })
    .map((input) => toCase(...input));
  const input = JSON.stringify(cases.map(([expression]) => expression));
  const expected = JSON.parse(
    execFileSync("python3", ["-c", EVALUATE], { input, encoding: "utf8", maxBuffer: 2 ** 30 }),
  );
  const coarse = (text) => (!sameErrors && text.startsWith("raises") ? "raises" : text);
  const mismatches = cases.flatMap(([expression, run], index) => {
    const got = outcome(run);
    return coarse(got) === coarse(expected[index]) ? [] : [`${expression} is ${expected[index]}, not ${got}`];
  });
  expect(
    mismatches
      .sort((a, b) => a.length - b.length)
      .slice(0, 12)
      .join("\n"),
  ).toBe("");
  const successes = expected.filter((text) => !text.startsWith("raises")).length;
  expect(successes).toBeGreaterThan(cases.length / 10);
}

/** A value as Python source. */
export const source = (value) => `(${toAscii(value)})`;

export const oneOf = (...options) => fc.constantFrom(...options);
export const letters = (text) => oneOf(...Array.from(text));
export const words = (list) => oneOf(...list.split(" "));
export const joined = (part, maxLength) =>
  fc.array(part, { maxLength, size: "max" }).map((parts) => parts.join(""));

export const texts = fc.oneof(
  joined(oneOf("a", "b", " ", ","), 6),
  joined(letters("aAbZ19_-+. \t\n\r\v\x1c\x85\xa0'\"\\éßΣσİǆﬁ²٣😀～\u200b"), 5),
);
export const smallInts = fc.integer({ min: -4, max: 9 });
export const ints = fc.oneof(
  smallInts,
  fc.maxSafeInteger(),
  fc.bigInt({ min: -(2n ** 90n), max: 2n ** 90n }).map(intFrom),
  fc.integer({ min: -99_999, max: 99_999 }),
);
export const floats = fc
  .oneof(
    fc.double(),
    fc.integer({ min: -99_999, max: 99_999 }).map((thousandths) => thousandths / 1000),
    oneOf(0, -0, 0.5, 1, -1, 2.5, 1e15, 1e16, 1e-4, 1e-5, 999_999.5, 1e22, 1e23, Infinity, -Infinity),
  )
  .filter((value) => !Number.isNaN(value))
  .map((value) => new Float(value));
export const numbers = fc.oneof(ints, floats, fc.boolean());
export const bytes = texts.map((text) => new Bytes(Buffer.from(text)));
export const scalars = fc.oneof(texts, smallInts, numbers, oneOf(null));

export const nested = (leaves, keys = leaves) =>
  fc.letrec((again) => {
    const items = fc.array(again("value"), { maxLength: 3 });
    const entries = fc.array(fc.tuple(keys, again("value")), { maxLength: 3 });
    return {
      value: fc.oneof(
        { maxDepth: 2 },
        leaves,
        items,
        items.map((list) => new Tuple(list)),
        entries.map((pairs) => Dict.from(pairs)),
      ),
    };
  }).value;
export const values = nested(scalars);
