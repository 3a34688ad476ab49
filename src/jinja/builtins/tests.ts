import { modulo } from "../../values/arithmetic.js";
import { callMethod } from "../../values/attributes.js";
import { compare, equals } from "../../values/compare.js";
import { Dict } from "../../values/dict.js";
import { type PyFunction, pyFunction } from "../../values/function.js";
import { slotOf } from "../../values/hash.js";
import { asItems, asNumber, asText, isInt } from "../../values/inspect.js";
import { Markup } from "../../values/markup.js";
import { contains, isIterable, iterate } from "../../values/sequence.js";
import { toText } from "../../values/text.js";
import { Undefined } from "../../values/undefined.js";
import { Bytes, Float, NO_KEYWORDS, PyObject, type Value } from "../../values/value.js";
import type { Comparison } from "../parse/nodes.js";
import { TemplateModule } from "../runtime/module.js";
import type { Functions, Settings } from "../settings.js";

export const COMPARISONS: Readonly<Record<Comparison, (left: Value, right: Value) => boolean>> = {
  "==": equals,
  "!=": (left, right) => !equals(left, right),
  "<": (left, right) => compare(left, right) < 0,
  "<=": (left, right) => compare(left, right) <= 0,
  ">": (left, right) => compare(left, right) > 0,
  ">=": (left, right) => compare(left, right) >= 0,
  in: (item, container) => contains(container, item),
  "not in": (item, container) => !contains(container, item),
};

const COMPARISON_NAMES: readonly (readonly [Comparison, ...string[]])[] = [
  ["==", "eq", "equalto"],
  ["!=", "ne"],
  ["<", "lt", "lessthan"],
  ["<=", "le"],
  [">", "gt", "greaterthan"],
  [">=", "ge"],
];

const PREDICATES: Readonly<Record<string, (value: Value) => Value>> = {
  boolean: (value) => typeof value === "boolean",
  callable: (value) => value instanceof PyObject && value.call !== undefined,
  defined: (value) => !(value instanceof Undefined),
  escaped: (value) => value instanceof Markup || value instanceof TemplateModule,
  even: (value) => equals(modulo(value, 2), 0),
  false: (value) => value === false,
  float: (value) => value instanceof Float,
  integer: isInt,
  // A strict undefined value fails when asked.
  iterable: (value) => (value instanceof Undefined ? Boolean(iterate(value)) : isIterable(value)),
  lower: (value) => callMethod(toText(value), "islower", [], NO_KEYWORDS) as boolean,
  mapping: (value) => value instanceof Dict,
  none: (value) => value === null,
  number: (value) => asNumber(value) !== undefined,
  odd: (value) => equals(modulo(value, 2), 1),
  sequence: isSequence,
  string: (value) => asText(value) !== undefined,
  true: (value) => value === true,
  undefined: (value) => value instanceof Undefined,
  upper: (value) => callMethod(toText(value), "isupper", [], NO_KEYWORDS) as boolean,
};

/** Anything with both a length and items, which takes in dicts and strings. */
function isSequence(value: Value): boolean {
  if (value instanceof Undefined) return !value.strict;
  if (asText(value) !== undefined || asItems(value) !== undefined) return true;
  if (value instanceof PyObject) return value.length !== undefined && value.getItem !== undefined;
  return value instanceof Dict || value instanceof Bytes;
}

export function jinjaTests(settings: Settings): Functions {
  const isNameIn = (known: Functions) => (value: Value) => known.has(slotOf(value) as string);
  const tests: PyFunction[] = [
    ...Object.entries(PREDICATES).map(([name, holds]) => pyFunction(name, "value", holds)),
    ...COMPARISON_NAMES.flatMap((names) =>
      names.map((name) => pyFunction(name, "a, b", COMPARISONS[names[0]])),
    ),
    pyFunction("in", "value, seq", COMPARISONS.in),
    pyFunction("divisibleby", "value, num", (value, divisor) => equals(modulo(value, divisor), 0)),
    pyFunction("sameas", "value, other", (value, other) => value === other),
    pyFunction("filter", "value", isNameIn(settings.filters)),
    pyFunction("test", "value", isNameIn(settings.tests)),
  ];
  return new Map(tests.map((test) => [test.name, test]));
}
