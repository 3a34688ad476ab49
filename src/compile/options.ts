import { Dict } from "../values/dict.js";
import { isTruthy } from "../values/inspect.js";
import { toText } from "../values/text.js";

/** Reads the master's options as Salt does: by truth, with a default for one that is unset. */
export class Options {
  constructor(readonly opts: Dict) {}

  flag(name: string, fallback = false): boolean {
    const value = this.opts.get(name);
    return value === undefined ? fallback : isTruthy(value);
  }

  text(name: string): string | undefined {
    return this.flag(name) ? toText(this.opts.get(name) ?? null) : undefined;
  }

  names(name: string): string[] {
    const value = this.opts.get(name);
    return Array.isArray(value) ? value.map((item) => toText(item)) : [];
  }

  mapping(name: string): Dict {
    const value = this.opts.get(name);
    return value instanceof Dict ? value : new Dict();
  }

  get renderer(): string {
    return this.text("renderer") ?? "jinja|yaml";
  }

  get mergeStrategy(): string {
    return this.text("pillar_source_merging_strategy") ?? "smart";
  }
}
