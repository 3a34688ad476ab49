import { Dict } from "./dict.js";
import { DictView } from "./dict-views.js";
import { typeError } from "./errors.js";
import { formatFields } from "./format/fields.js";
import { PyFunction } from "./function.js";
import { asInt, typeName } from "./inspect.js";
import { Markup } from "./markup.js";
import { BYTES_METHODS } from "./methods/bytes.js";
import { defineMethods, type Method, type Methods } from "./methods/define.js";
import { DICT_METHODS, ORDERED_DICT_METHODS } from "./methods/dict.js";
import { LIST_METHODS, SEQUENCE_METHODS } from "./methods/list.js";
import { MARKUP_METHODS } from "./methods/markup.js";
import { FLOAT_METHODS, INT_METHODS } from "./methods/number.js";
import { SET_METHODS, VIEW_METHODS } from "./methods/set.js";
import { TEXT_METHODS } from "./methods/text.js";
import { Range } from "./range.js";
import { getItem } from "./sequence.js";
import { PySet } from "./set.js";
import { Bytes, Float, type Int, type Keywords, PyObject, Tuple, type Value } from "./value.js";

/** Python's `getattr` for the names that Jinja's sandbox allows. Never a JavaScript property. */
export function getAttribute(value: Value, name: string): Value | undefined {
  const method = methodsOf(value)?.get(name);
  if (method !== undefined) return new BoundMethod(value, name, method);
  if (value instanceof PyObject) return value.getAttribute?.(name);
  if (value instanceof Float) return name === "real" ? value : name === "imag" ? new Float(0) : undefined;
  const int = asInt(value);
  if (int === undefined) return undefined;
  if (name === "real" || name === "numerator") return int;
  return name === "imag" ? 0 : name === "denominator" ? 1 : undefined;
}

/** `value.name(…)` without making a bound method. Returns `undefined` when no built-in method has the name. */
export function callMethod(
  value: Value,
  name: string,
  args: readonly Value[],
  keywords: Keywords,
): Value | undefined {
  return methodsOf(value)?.get(name)?.(value, args, keywords);
}

/** The built-in methods of a value, to suggest one for a slip. */
export function attributeNames(value: Value): Iterable<string> {
  return methodsOf(value)?.keys() ?? [];
}

class BoundMethod extends PyFunction {
  constructor(
    private readonly owner: Value,
    name: string,
    method: Method<Value>,
  ) {
    super(name, (args, keywords) => method(owner, args, keywords));
  }

  override equals(other: Value): boolean {
    return other instanceof BoundMethod && other.owner === this.owner && other.name === this.name;
  }

  override toRepr(): string {
    return `<built-in method ${this.name} of ${typeName(this.owner)} object>`;
  }
}

const FORMAT_METHODS: Methods<string | Markup> = new Map([
  [
    "format",
    (format, positional, keywords) =>
      formatFields(format, { positional, named: (name) => keywords.get(name), getAttribute }),
  ],
  ...defineMethods<string | Markup>({
    "format_map(mapping, /)": (format, mapping) => {
      const named = (name: string): Value | undefined => {
        if (mapping instanceof Dict || mapping instanceof PyObject) return getItem(mapping, name);
        throw typeError(`format_map() needs a dict, not ${typeName(mapping)}`);
      };
      return formatFields(format, { positional: [], named, getAttribute });
    },
  }),
]);

/** Gives one type the methods of another, to which `convert` turns it. */
function adapt<From, To>(methods: Methods<To>, convert: (self: From) => To): Methods<From> {
  return new Map(
    Array.from(methods, ([name, method]) => [
      name,
      (self, args, keywords) => method(convert(self), args, keywords),
    ]),
  );
}

const ALL_TEXT_METHODS: Methods<string> = new Map([...TEXT_METHODS, ...FORMAT_METHODS]);
const ALL_MARKUP_METHODS: Methods<Markup> = new Map([...MARKUP_METHODS, ...FORMAT_METHODS]);
const TUPLE_METHODS = adapt(SEQUENCE_METHODS, (tuple: Tuple) => tuple.items);
const RANGE_METHODS = adapt(SEQUENCE_METHODS, (range: Range) => range.iterate());
const BOOL_METHODS = adapt(INT_METHODS, (flag: boolean): Int => Number(flag));

/** Each table is returned only for the type that it was written for, which makes the cast safe. */
function methodsOf(value: Value): Methods<Value> | undefined {
  return tableFor(value) as Methods<Value> | undefined;
}

function tableFor(value: Value): Methods<never> | undefined {
  if (typeof value === "string") return ALL_TEXT_METHODS;
  if (value instanceof Dict) return value.kind === "plain" ? DICT_METHODS : ORDERED_DICT_METHODS;
  if (Array.isArray(value)) return LIST_METHODS;
  if (typeof value !== "object") return typeof value === "boolean" ? BOOL_METHODS : INT_METHODS;
  if (value instanceof Tuple) return TUPLE_METHODS;
  if (value instanceof Float) return FLOAT_METHODS;
  if (value instanceof Bytes) return BYTES_METHODS;
  if (value instanceof Markup) return ALL_MARKUP_METHODS;
  if (value instanceof PySet) return SET_METHODS;
  if (value instanceof Range) return RANGE_METHODS;
  return value instanceof DictView && value.part !== "values" ? VIEW_METHODS : undefined;
}
