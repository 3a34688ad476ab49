import { repeatText } from "../code-points.js";
import { sorted } from "../compare.js";
import { Dict } from "../dict.js";
import { valueError } from "../errors.js";
import { floatRepr } from "../float.js";
import { asItems, asText, typeName, wrongType } from "../inspect.js";
import { meter } from "../meter.js";
import { escapeMatches } from "../text.js";
import { Float, type Value } from "../value.js";

/** The arguments of `json.dumps`, with its defaults. */
export interface JsonOptions {
  readonly indent?: number | string | null | undefined;
  readonly sortKeys?: boolean | undefined;
  readonly separators?: readonly [item: string, key: string] | undefined;
  readonly ensureAscii?: boolean | undefined;
  readonly allowNan?: boolean | undefined;
  readonly skipKeys?: boolean | undefined;
  /** Python's `default`: gives a stand-in for a value that JSON has no form for. */
  readonly fallback?: ((value: Value) => Value) | undefined;
}

export function dumpJson(value: Value, options: JsonOptions = {}): string {
  return new JsonWriter(options).write(value, 1, "\n");
}

/** Any character that a JSON string in ASCII cannot hold as it is. */
export const NEEDS_ESCAPE = /[^ !#-[\]-~]/;

class JsonWriter {
  private readonly indent: string | undefined;
  private readonly itemSeparator: string;
  private readonly keySeparator: string;

  constructor(private readonly options: JsonOptions) {
    const { indent, separators } = options;
    this.indent = typeof indent === "number" ? repeatText(" ", indent) : (indent ?? undefined);
    [this.itemSeparator, this.keySeparator] = separators ?? [this.indent === undefined ? ", " : ",", ": "];
  }

  /** `margin` is the line break and indentation of the line that the value starts on. */
  write(value: Value, depth: number, margin: string): string {
    const text = asText(value);
    if (text !== undefined) return this.quote(text);
    const scalar = this.scalar(value);
    if (scalar !== undefined) return scalar;
    meter.checkDepth(depth);
    const inner = this.indent === undefined ? "" : margin + this.indent;
    const separator = this.itemSeparator + inner;
    let body = "";
    let count = 0;
    const append = (part: string): void => {
      body += count++ === 0 ? part : separator + part;
      meter.checkText(body.length);
    };
    const items = asItems(value);
    if (items !== undefined) {
      for (const item of items) append(this.write(item, depth + 1, inner));
    } else if (value instanceof Dict) {
      this.eachEntry(value, (item, key) => {
        const name = this.keyText(key);
        if (name !== undefined)
          append(this.quote(name) + this.keySeparator + this.write(item, depth + 1, inner));
      });
    } else if (this.options.fallback) {
      return this.write(this.options.fallback(value), depth + 1, margin);
    } else {
      throw wrongType(value, `an object of type ${typeName(value)} cannot be written as JSON`);
    }
    meter.stepItems(16 + count * 4);
    if (count > 0 && this.indent !== undefined) body = inner + body + margin;
    return items === undefined ? `{${body}}` : `[${body}]`;
  }

  private eachEntry(dict: Dict, visit: (item: Value, key: Value) => void): void {
    if (!this.options.sortKeys) dict.forEach(visit);
    else for (const key of sortedKeys(dict)) visit(dict.get(key) as Value, key);
  }

  private keyText(key: Value): string | undefined {
    const text = asText(key) ?? this.scalar(key);
    if (text !== undefined || this.options.skipKeys) return text;
    throw wrongType(key, `a JSON key must be a str, int, float, bool or None, not ${typeName(key)}`);
  }

  private scalar(value: Value): string | undefined {
    if (typeof value !== "object" || value === null) return String(value);
    if (!(value instanceof Float)) return undefined;
    if (Number.isFinite(value.value)) return floatRepr(value.value);
    if (this.options.allowNan === false) throw valueError("JSON has no form for NaN or infinity");
    return String(value.value);
  }

  private quote(text: string): string {
    meter.stepText(text.length);
    if (!NEEDS_ESCAPE.test(text)) return `"${text}"`;
    const quoted = JSON.stringify(text);
    meter.checkText(quoted.length);
    if (this.options.ensureAscii === false) return quoted;
    return escapeMatches(
      quoted,
      /[^ -~]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
  }
}

const SURROGATE = /[\ud800-\udfff]/;

/** JavaScript's own sort orders text as Python does, as long as it has no surrogates. */
function sortedKeys(dict: Dict): Value[] {
  const keys = dict.keys();
  if (!dict.hasOnlyTextKeys || SURROGATE.test((keys as string[]).join())) return sorted(keys);
  meter.step(keys.length);
  return (keys as string[]).sort();
}
