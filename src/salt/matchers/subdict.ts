import { Dict } from "../../values/dict.js";
import { PyError } from "../../values/errors.js";
import { globMatcher } from "../../values/fnmatch.js";
import { meter } from "../../values/meter.js";
import { compileRegex } from "../../values/regex/regex.js";
import { toText } from "../../values/text.js";
import { Tuple, type Value } from "../../values/value.js";
import type { MatchSubject } from "../context.js";
import { followKeys, splitPath } from "../traverse.js";

export type PatternSyntax = "glob" | "regex" | "exact";

type Warner = Pick<MatchSubject, "warn">;

/** One way to read `a:b:c` as a path and a pattern. No path means the whole dict. */
interface Reading {
  readonly path: readonly string[] | undefined;
  readonly pattern: Pattern;
}

/**
 * Salt's `subdict_match`. Any delimiter in `a:b:c` may be the one between the path and the value,
 * so each is tried, longest path first.
 */
export class SubdictTarget {
  private readonly readings: Reading[] = [];

  constructor(expression: string, delimiter: string, syntax: PatternSyntax) {
    const parts = splitPath(expression, delimiter);
    meter.step(parts.length * parts.length);
    for (let length = parts.length - 1; length > 0; length--) {
      const wholeDict = length === 1 && parts[0] === "*";
      this.readings.push({
        path: wholeDict ? undefined : parts.slice(0, length),
        pattern: new Pattern(wholeDict ? expression : parts.slice(length).join(delimiter), syntax),
      });
    }
  }

  matches(data: Dict, warner: Warner, depth = 0): boolean {
    meter.checkDepth(depth);
    for (const { path, pattern } of this.readings) {
      const found = path === undefined ? data : followKeys(data, path);
      if (found !== undefined && pattern.matchesFound(found, warner, depth)) return true;
    }
    return false;
  }
}

class Pattern {
  private test: ((lowercased: string) => boolean) | "invalid" | undefined;
  private asTarget: SubdictTarget | undefined;
  private afterWildcard: Pattern | undefined;

  constructor(
    private readonly text: string,
    private readonly syntax: PatternSyntax,
  ) {}

  matchesFound(found: Value, warner: Warner, depth: number): boolean {
    if (found instanceof Dict) return found.size > 0 && this.matchesDict(found, warner, depth);
    const members = found instanceof Tuple ? found.items : found;
    if (!Array.isArray(members)) return this.matchesText(found, warner);
    return members.some(
      (member: Value) =>
        (member instanceof Dict && this.matchesDict(member, warner, depth)) ||
        this.matchesText(member, warner),
    );
  }

  /** A dict matches by a key, by a path inside it, or after `*:` by any of its values. */
  private matchesDict(dict: Dict, warner: Warner, depth: number): boolean {
    if (!this.text.startsWith("*:")) return this.matchesKeyOrPath(dict, warner, depth);
    const rest = (this.afterWildcard ??= new Pattern(this.text.slice(2), this.syntax));
    if (rest.matchesKeyOrPath(dict, warner, depth)) return true;
    return dict.values().some((value) => {
      if (value instanceof Dict) return rest.matchesDict(value, warner, depth + 1);
      return (Array.isArray(value) ? value : [value]).some((item) => rest.matchesText(item, warner));
    });
  }

  private matchesKeyOrPath(dict: Dict, warner: Warner, depth: number): boolean {
    if (this.text === "*" || dict.has(this.text)) return true;
    if (dict.keys().some((key) => this.matchesText(key, warner))) return true;
    // Salt forgets a custom delimiter here.
    return (this.asTarget ??= new SubdictTarget(this.text, ":", this.syntax)).matches(
      dict,
      warner,
      depth + 1,
    );
  }

  private matchesText(value: Value, warner: Warner): boolean {
    meter.step();
    this.test ??= this.compile();
    if (this.test !== "invalid") return this.test(toText(value).toLowerCase());
    warner.warn("invalid-target", `'${this.text}' is not a valid regular expression, so it matches nothing`);
    return false;
  }

  private compile(): ((lowercased: string) => boolean) | "invalid" {
    // Salt lowercases regular expressions too, which turns \D into \d.
    const pattern = this.text.toLowerCase();
    if (this.syntax === "glob") return globMatcher(pattern);
    if (this.syntax === "exact") return (text) => text === pattern;
    try {
      const regex = compileRegex(pattern, 0);
      return (text) => Boolean(regex.match(text));
    } catch (error) {
      if (error instanceof PyError) return "invalid";
      throw error;
    }
  }
}
