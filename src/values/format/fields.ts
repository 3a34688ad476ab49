import { PyError, RenderError, valueError } from "../errors.js";
import { typeName } from "../inspect.js";
import { escape, Markup } from "../markup.js";
import { meter } from "../meter.js";
import { getItem } from "../sequence.js";
import { toAscii, toRepr, toText } from "../text.js";
import type { Value } from "../value.js";
import { formatValue } from "./spec.js";

export interface FormatArguments {
  readonly positional: readonly Value[];
  readonly named: (name: string) => Value | undefined;
  readonly getAttribute: (value: Value, name: string) => Value | undefined;
}

/** `str.format` as Jinja's sandbox runs it, where `{0.key}` finds an item too. A Markup escapes each field. */
export function formatFields(format: string | Markup, args: FormatArguments): string | Markup {
  if (typeof format === "string") return new FieldFormatter(args, formatValue).expand(format, 0);
  return new Markup(new FieldFormatter(args, formatEscaped).expand(format.text, 0));
}

function formatEscaped(value: Value, spec: string): string {
  if (!(value instanceof Markup)) return escape(formatValue(value, spec)).text;
  if (spec !== "") throw valueError("Markup takes no format spec");
  return value.text;
}

const BRACE = /\{\{|\}\}|[{}]/g;
const FIELD_HEAD = /((?:[^{}[:!]|\[[^\]]*\])*)(?:!(.))?([:}])/suy;
const ACCESSOR = /\.([^.[]+)|\[([^\]]+)\]/y;
const CONVERSIONS = new Map([
  ["s", toText],
  ["r", toRepr],
  ["a", toAscii],
]);
const DEEPEST_SPEC = 2;

class FieldFormatter {
  private nextIndex = 0;
  private numberedByHand = false;

  constructor(
    private readonly args: FormatArguments,
    private readonly format: (value: Value, spec: string) => string,
  ) {}

  expand(text: string, depth: number): string {
    if (depth > DEEPEST_SPEC) throw valueError("the fields of a format string are nested too deeply");
    meter.stepText(text.length);
    let result = "";
    for (let offset = 0; ; ) {
      BRACE.lastIndex = offset;
      const brace = BRACE.exec(text);
      if (brace === null) return result + text.slice(offset);
      if (brace[0] === "}") throw valueError("a format string has a single '}'");
      const [replacement, end] =
        brace[0] === "{" ? this.field(text, brace.index + 1, depth) : [brace[0].charAt(0), brace.index + 2];
      result += text.slice(offset, brace.index) + replacement;
      offset = end;
      meter.step();
      meter.checkText(result.length + text.length - offset);
    }
  }

  private field(text: string, start: number, depth: number): [replacement: string, end: number] {
    FIELD_HEAD.lastIndex = start;
    const [head, name = "", conversion, terminator] = FIELD_HEAD.exec(text) ?? [];
    if (head === undefined) throw valueError("a format string has a malformed field");
    const specStart = start + head.length;
    let end = specStart;
    for (let open = terminator === ":" ? 1 : 0; open > 0; end++) {
      if (end >= text.length) throw valueError("a format string has a field that is not closed");
      open += text[end] === "{" ? 1 : text[end] === "}" ? -1 : 0;
    }
    let value = this.resolve(name);
    if (conversion !== undefined) {
      const convert = CONVERSIONS.get(conversion);
      if (convert === undefined) throw valueError("a format string has an unknown conversion");
      value = convert(value);
    }
    return [this.format(value, this.expand(text.slice(specStart, end - 1), depth + 1)), end];
  }

  private resolve(name: string): Value {
    if (name === "" ? this.numberedByHand : /^\d+$/.test(name) && this.nextIndex > 0) {
      throw valueError("a format string mixes {} with numbered fields");
    }
    if (name === "") return this.argument(String(this.nextIndex++));
    this.numberedByHand ||= /^\d+$/.test(name);
    let offset = name.search(/[.[]|$/);
    let value = this.argument(name.slice(0, offset));
    while (offset < name.length) {
      ACCESSOR.lastIndex = offset;
      const [accessor, attribute, key = ""] = ACCESSOR.exec(name) ?? [];
      if (accessor === undefined) throw valueError("a format string has a malformed field name");
      value = this.member(value, attribute ?? key, attribute !== undefined);
      offset += accessor.length;
    }
    return value;
  }

  private argument(name: string): Value {
    const isIndex = /^\d+$/.test(name);
    const value = isIndex ? this.args.positional[Number(name)] : this.args.named(name);
    if (value !== undefined) return value;
    if (isIndex)
      throw new PyError(
        "IndexError",
        `the format string needs more than ${this.args.positional.length} arguments`,
      );
    throw new PyError("KeyError", `the format string needs the argument '${name}'`);
  }

  private member(owner: Value, name: string, dotted: boolean): Value {
    meter.step();
    const item = (): Value | undefined => getItem(owner, !dotted && /^\d+$/.test(name) ? Number(name) : name);
    const attribute = (): Value | undefined => this.args.getAttribute(owner, name);
    for (const find of dotted ? [attribute, item] : [item, attribute]) {
      const value = find();
      if (value !== undefined) return value;
    }
    throw new RenderError("undefined-value", `${typeName(owner)} has no '${name}' for the format string`);
  }
}
