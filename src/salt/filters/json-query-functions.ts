import { divide, negate } from "../../values/arithmetic.js";
import { characters, joinText } from "../../values/code-points.js";
import { compare, sorted } from "../../values/compare.js";
import { Dict } from "../../values/dict.js";
import { typeError, valueError } from "../../values/errors.js";
import { asText, isInt, typeName } from "../../values/inspect.js";
import { floatToInt } from "../../values/integer.js";
import { dumpJson } from "../../values/json/write.js";
import { meter } from "../../values/meter.js";
import { contains, lengthOf } from "../../values/sequence.js";
import { withSuggestion } from "../../values/suggest.js";
import { toText } from "../../values/text.js";
import { Float, PyObject, type Value } from "../../values/value.js";
import { isText } from "../arguments.js";
import { extreme, sumOf } from "./lists.js";
import { toNumber } from "./text.js";

/** `&expression`, as `sort_by` and its kin take it. */
export class ExpressionReference extends PyObject {
  readonly typeName = "expref";

  constructor(readonly apply: (input: Value) => Value) {
    super();
  }
}

/** JMESPath's name for a type, or Python's where it has none. */
export function queryType(value: Value): string {
  if (value === null) return "null";
  if (typeof value === "boolean") return "boolean";
  if (isInt(value) || value instanceof Float) return "number";
  if (isText(value)) return "string";
  if (Array.isArray(value)) return "array";
  return value instanceof Dict ? "object" : typeName(value);
}

/** A parameter is `any`, or types joined by `|`; `number[]` is a list of numbers, and `...` repeats. */
type QueryFunction = readonly [parameters: string, body: (...args: never[]) => Value];

const SORTABLE = "number[]|string[]";

function accepts(parameter: string, value: Value): boolean {
  return parameter.split("|").some((type) => {
    if (!type.endsWith("[]")) return type === "any" || type === queryType(value);
    return Array.isArray(value) && value.every((item) => `${queryType(item)}[]` === type);
  });
}

function keyed(items: Value[], key: ExpressionReference): (item: Value) => Value {
  if (!accepts(SORTABLE, items.map(key.apply)))
    throw typeError("json_query can order only by numbers or by strings");
  return key.apply;
}

const rounded = (round: (value: number) => number) => (value: Value) =>
  value instanceof Float ? floatToInt(round(value.value)) : value;

const extremeOrNull = (sign: 1 | -1) => (items: Value[], key?: ExpressionReference) =>
  items.length === 0 ? null : extreme(items, sign, key && keyed(items, key));

function asQueryNumber(value: Value): Value {
  const number = isText(value) ? toNumber(value) : value;
  return queryType(number) === "number" ? number : null;
}

const FUNCTIONS = new Map<string, QueryFunction>([
  ["abs", ["number", (value: Value) => (compare(value, 0) < 0 ? negate(value) : value)]],
  ["avg", ["number[]", (items: Value[]) => (items.length === 0 ? null : divide(sumOf(items), items.length))]],
  ["ceil", ["number", rounded(Math.ceil)]],
  ["contains", ["array|string any", contains]],
  ["ends_with", ["string string", (text: Value, end: Value) => toText(text).endsWith(toText(end))]],
  ["floor", ["number", rounded(Math.floor)]],
  [
    "join",
    [
      "string string[]",
      (glue: Value, parts: Value[]) =>
        joinText(
          parts.map((part) => toText(part)),
          toText(glue),
        ),
    ],
  ],
  ["keys", ["object", (dict: Dict) => dict.keys()]],
  ["length", ["string|array|object", lengthOf]],
  ["map", ["expref array", (each: ExpressionReference, items: Value[]) => items.map(each.apply)]],
  ["max", [SORTABLE, extremeOrNull(1)]],
  ["max_by", ["array expref", extremeOrNull(1)]],
  ["merge", ["object ...", (...dicts: Dict[]) => Dict.from(dicts.flatMap((dict) => dict.entries()))]],
  ["min", [SORTABLE, extremeOrNull(-1)]],
  ["min_by", ["array expref", extremeOrNull(-1)]],
  ["not_null", ["any ...", (...values: Value[]) => values.find((value) => value !== null) ?? null]],
  [
    "reverse",
    [
      "array|string",
      (value: Value) =>
        Array.isArray(value) ? value.toReversed() : characters(toText(value)).reverse().join(""),
    ],
  ],
  ["sort", [SORTABLE, (items: Value[]) => sorted(items)]],
  [
    "sort_by",
    ["array expref", (items: Value[], key: ExpressionReference) => sorted(items, keyed(items, key))],
  ],
  ["starts_with", ["string string", (text: Value, start: Value) => toText(text).startsWith(toText(start))]],
  ["sum", ["number[]", sumOf]],
  ["to_array", ["any", (value: Value) => (Array.isArray(value) ? value : [value])]],
  ["to_number", ["any", asQueryNumber]],
  [
    "to_string",
    ["any", (value: Value) => asText(value) ?? dumpJson(value, { separators: [",", ":"], fallback: toText })],
  ],
  ["type", ["any", queryType]],
  ["values", ["object", (dict: Dict) => dict.values()]],
]);

export function callQueryFunction(name: string, args: readonly Value[]): Value {
  const known = FUNCTIONS.get(name);
  if (known === undefined)
    throw withSuggestion(valueError(`JMESPath has no function '${name}'`), name, FUNCTIONS.keys());
  const [signature, body] = known;
  const parameters = signature.split(" ").filter((parameter) => parameter !== "...");
  const countFits = signature.endsWith("...") ? args.length > 0 : args.length === parameters.length;
  for (const argument of args) meter.stepItems(Array.isArray(argument) ? argument.length : 0);
  if (
    countFits &&
    args.every((argument, index) => accepts(parameters[index] ?? parameters[0] ?? "", argument))
  ) {
    return body(...(args as never[]));
  }
  throw typeError(
    `the JMESPath function ${name}(${signature.replaceAll(" ", ", ")}) was given (${args.map(queryType).join(", ")})`,
  );
}
