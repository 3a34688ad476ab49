import { typeError } from "../errors.js";
import { Signature } from "../function.js";
import type { Keywords, Value } from "../value.js";

export type Method<Self> = (self: Self, args: readonly Value[], keywords: Keywords) => Value;
export type Methods<Self> = ReadonlyMap<string, Method<Self>>;

/**
 * Builds the methods of one type. Each key is a signature as `pyFunction` takes it, such as
 * `"get(key, default?, /)"`. A final `/` refuses keywords, as most of Python's built-in methods do.
 */
export function defineMethods<Self>(
  bodies: Readonly<Record<string, (self: Self, ...args: Value[]) => Value>>,
): Methods<Self> {
  const methods = new Map<string, Method<Self>>();
  for (const [declaration, body] of Object.entries(bodies)) {
    const [name = "", parameters = ""] = declaration.split(/[()]/);
    const positionalOnly = parameters.endsWith("/");
    const signature = new Signature(name, parameters.replace(/, \/$/, ""));
    methods.set(name, (self, args, keywords) => {
      if (positionalOnly && keywords.size > 0) throw typeError(`${name}() takes no keyword arguments`);
      return body(self, ...signature.bind(args, keywords));
    });
  }
  return methods;
}

/** For a parameter that Python takes only by keyword: declare `*extra` before it and pass that here. */
export function refuseExtra(name: string, extra: Value): void {
  if ((extra as Value[]).length > 0) throw typeError(`${name}() got too many positional arguments`);
}
