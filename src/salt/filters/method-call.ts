import { getAttribute } from "../../values/attributes.js";
import { typeError } from "../../values/errors.js";
import { pyFunction } from "../../values/function.js";
import { expectText } from "../../values/inspect.js";
import { toText } from "../../values/text.js";
import { PyObject, type Value } from "../../values/value.js";
import { keywordsOf } from "../json-options.js";

/** A method that does not exist gives `None`. */
export const methodCall = pyFunction(
  "method_call",
  "obj, f_name, *args, **kwargs",
  (target, name, args, keywords) => {
    const method = getAttribute(target, expectText(name, "the method's name"));
    if (method === undefined) return null;
    if (method instanceof PyObject && method.call) return method.call(args as Value[], keywordsOf(keywords));
    throw typeError(`the attribute '${toText(name)}' is not a method`);
  },
);
