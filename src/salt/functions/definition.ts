import { RenderError } from "../../values/errors.js";
import { PyFunction, Signature } from "../../values/function.js";
import type { Value } from "../../values/value.js";
import type { SaltContext } from "../context.js";

export type SaltFunction = (context: SaltContext) => PyFunction;
export type Definition = readonly [name: string, bind: SaltFunction];

/** A call that the built-in function does not cover. Where it is allowed, the installed Salt takes it. */
export class NeedsInstalledSalt extends RenderError {
  constructor(name: string, what: string) {
    super(
      "function-not-allowed",
      `'${name}' needs an installed Salt for ${what}; add it to pillarline.allow_functions`,
    );
  }
}

/** Like `pyFunction`, for a body that takes the context first. */
export function define(
  name: string,
  parameters: string,
  body: (context: SaltContext, ...args: Value[]) => Value,
): Definition {
  const signature = new Signature(name, parameters);
  return [
    name,
    (context) => new PyFunction(name, (args, keywords) => body(context, ...signature.bind(args, keywords))),
  ];
}

/** A function that needs nothing but its arguments. */
export function definePure(name: string, parameters: string, body: (...args: Value[]) => Value): Definition {
  return define(name, parameters, (_context, ...args) => body(...args));
}

/** A filter under the name that it has as a function. */
export function defineAs(name: string, filter: PyFunction): Definition {
  return [name, () => filter];
}
