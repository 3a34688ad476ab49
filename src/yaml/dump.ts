import { typeName, wrongType } from "../values/inspect.js";
import type { Value } from "../values/value.js";
import { type EmitOptions, Emitter } from "./emit.js";
import { type RepresentOptions, represent, representScalar } from "./represent.js";
import { escapeForDoubleQuotes, escapeForSingleQuotes } from "./write-scalar.js";

export type DumpOptions = Partial<RepresentOptions & EmitOptions>;

/**
 * Salt's `safe_dump`, final line break included. By default it sorts keys, wraps at 80 columns and puts
 * brackets around the innermost collections. As in Salt, only the `utils` dumper allows Unicode unasked.
 */
export function dumpYaml(value: Value, options: DumpOptions = {}): string {
  const { dumper = "utils", flowStyle = null, sortKeys = true, scalarStyle = null } = options;
  const { allowUnicode = dumper === "utils", explicitStart = false, explicitEnd = false } = options;
  const emitter = new Emitter({ ...layout(options), allowUnicode, explicitStart, explicitEnd });
  return emitter.document(represent(value, { dumper, flowStyle, sortKeys, scalarStyle }));
}

/** libyaml ignores an indent or a width that it cannot use, and takes a negative width as none. */
function layout({ indent: wanted = 2, width = 80 }: DumpOptions): { indent: number; width: number } {
  const indent = wanted >= 2 && wanted <= 9 ? wanted : 2;
  if (width < 0) return { indent, width: Number.POSITIVE_INFINITY };
  return { indent, width: width > indent * 2 ? width : 80 };
}

/** The `yaml_dquote` filter: one line of ASCII. */
export function doubleQuoteYaml(text: string): string {
  return `"${escapeForDoubleQuotes(text, false)}"`;
}

/** The `yaml_squote` filter. */
export function singleQuoteYaml(text: string): string {
  return `'${escapeForSingleQuotes(text)}'`;
}

/** The `yaml_encode` filter. */
export function encodeYamlScalar(value: Value): string {
  const scalar = representScalar(value);
  if (!scalar) throw wrongType(value, `yaml_encode takes only a scalar, not '${typeName(value)}'`);
  return scalar.tag === "!!str" ? doubleQuoteYaml(scalar.text) : scalar.text;
}
