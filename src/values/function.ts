import { Dict } from "./dict.js";
import { PyError } from "./errors.js";
import { withSuggestion } from "./suggest.js";
import { type Keywords, PyObject, type Value } from "./value.js";

export class PyFunction extends PyObject {
  readonly typeName = "function";

  constructor(
    readonly name: string,
    override readonly call: (args: readonly Value[], keywords: Keywords) => Value,
  ) {
    super();
  }

  override toRepr(): string {
    return `<function ${this.name}>`;
  }
}

/**
 * Wraps `body` in Python's rules for arguments.
 *
 *     pyFunction("get", "key, default?, *rest, **options", (key, fallback = null, rest, options) => …)
 *
 * An optional argument that was left out arrives as `undefined`, so a JavaScript default applies.
 * `*rest` arrives as a list and `**options` as a dict. Names after `*rest` are taken only by keyword.
 */
export function pyFunction(name: string, parameters: string, body: (...args: Value[]) => Value): PyFunction {
  const signature = new Signature(name, parameters);
  return new PyFunction(name, (args, keywords) => body(...signature.bind(args, keywords)));
}

export class Signature {
  private readonly names: string[];
  private readonly required: number[];
  private readonly restIndex: number;
  private readonly keywordsIndex: number;
  private readonly positionalCount: number;

  constructor(
    private readonly functionName: string,
    parameters: string,
  ) {
    const specs = parameters.split(/,\s*/).filter(Boolean);
    this.names = specs.map((spec) => spec.replace(/\?$/, ""));
    this.required = specs.flatMap((spec, index) => (/^\*|\?$/.test(spec) ? [] : [index]));
    this.restIndex = specs.findIndex((spec) => /^\*\w/.test(spec));
    this.keywordsIndex = specs.findIndex((spec) => spec.startsWith("**"));
    const firstStar = specs.findIndex((spec) => spec.startsWith("*"));
    this.positionalCount = firstStar < 0 ? specs.length : firstStar;
  }

  bind(args: readonly Value[], keywords: Keywords): Value[] {
    const bound = args.slice(0, this.positionalCount);
    if (this.restIndex >= 0) bound[this.restIndex] = args.slice(this.positionalCount);
    else if (args.length > this.positionalCount) {
      throw this.misuse(`takes at most ${this.positionalCount} arguments, but got ${args.length}`);
    }
    if (this.keywordsIndex >= 0) bound[this.keywordsIndex] = new Dict();
    if (keywords.size > 0) for (const [keyword, value] of keywords) this.bindKeyword(bound, keyword, value);
    for (const index of this.required) {
      if (bound[index] === undefined) throw this.misuse(`needs the argument '${this.names[index]}'`);
    }
    return bound;
  }

  private bindKeyword(bound: Value[], keyword: string, value: Value): void {
    const index = keyword.startsWith("*") ? -1 : this.names.indexOf(keyword);
    if (index >= 0) {
      if (bound[index] !== undefined) throw this.misuse(`got two values for the argument '${keyword}'`);
      bound[index] = value;
    } else if (this.keywordsIndex >= 0) {
      (bound[this.keywordsIndex] as Dict).set(keyword, value);
    } else {
      throw withSuggestion(this.misuse(`has no argument '${keyword}'`), keyword, this.names);
    }
  }

  private misuse(problem: string): PyError {
    return new PyError("TypeError", `${this.functionName}() ${problem}`);
  }
}
