import type { Dict } from "../values/dict.js";
import { typeError, valueError } from "../values/errors.js";
import { Signature } from "../values/function.js";
import { asText, expectInt, expectText, isTruthy, typeName } from "../values/inspect.js";
import type { JsonOptions } from "../values/json/write.js";
import { toList } from "../values/sequence.js";
import { type Keywords, NO_KEYWORDS, PyObject, type Value } from "../values/value.js";

const DUMPS = new Signature(
  "dumps",
  "indent?, sort_keys?, separators?, ensure_ascii?, allow_nan?, skipkeys?, default?, check_circular?",
);

/** Reads the keyword arguments of `json.dumps`. Salt's callers differ in whether they escape to ASCII unasked. */
export function jsonOptions(keywords: Keywords, asciiByDefault: boolean): JsonOptions {
  const [
    indent = null,
    sortKeys = false,
    separators = null,
    ascii = asciiByDefault,
    allowNan = true,
    skipKeys = false,
    fallback = null,
  ] = DUMPS.bind([], keywords);
  return {
    indent: indent === null ? null : (asText(indent) ?? expectInt(indent, "indent")),
    sortKeys: isTruthy(sortKeys),
    separators: separators === null ? undefined : separatorPair(separators),
    ensureAscii: isTruthy(ascii),
    allowNan: isTruthy(allowNan),
    skipKeys: isTruthy(skipKeys),
    fallback: fallback === null ? undefined : (value) => callWith(fallback, value),
  };
}

export function keywordsOf(options: Value): Map<string, Value> {
  return new Map((options as Dict).entries() as [string, Value][]);
}

function separatorPair(separators: Value): [string, string] {
  const [item, key, extra] = toList(separators).map((separator) => expectText(separator, "a separator"));
  if (item === undefined || key === undefined || extra !== undefined)
    throw valueError("separators must be a pair");
  return [item, key];
}

function callWith(callee: Value, argument: Value): Value {
  if (callee instanceof PyObject && callee.call) return callee.call([argument], NO_KEYWORDS);
  throw typeError(`'${typeName(callee)}' object is not callable`);
}
