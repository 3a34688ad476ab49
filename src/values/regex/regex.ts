import { cached } from "../cache.js";
import { joinText } from "../code-points.js";
import { PyError } from "../errors.js";
import { escape, Markup } from "../markup.js";
import { meter } from "../meter.js";
import { escapeMatches, toText } from "../text.js";
import { guardMatch } from "./guard.js";
import { CONTROL_ESCAPES, type ParsedRegex, parseRegex } from "./parse.js";
import { type Placement, type Translation, translateRegex } from "./translate.js";
import { isAnchored, pathCount, regexError } from "./tree.js";

export { REGEX_FLAGS } from "./tree.js";

const compileKey = cached((key) => new Regex(key.slice(1), key.charCodeAt(0)));

/** Python's `re.compile`. A bad pattern throws a PyError of type `re.error`. */
export function compileRegex(pattern: string, flags = 0): Regex {
  return compileKey(String.fromCharCode(flags) + pattern);
}

/** Python's `re.escape`. */
export function escapeRegex(text: string): string {
  return escapeMatches(text, /[()[\]{}?*+\-|^$\\.&~# \t-\r]/g, (character) => `\\${character}`);
}

export class RegexMatch {
  /** Where the match starts and ends, in UTF-16 units. */
  readonly startOffset: number;
  readonly endOffset: number;

  constructor(
    private readonly found: RegExpExecArray,
    private readonly groupSlots: readonly number[],
    private readonly groupNames: ReadonlyMap<string, number>,
  ) {
    this.startOffset = found.index;
    this.endOffset = found.index + found[0].length;
  }

  /** The text of a group, or `null` when the group took no part in the match. */
  group(which: number | string = 0): string | null {
    const slot = this.groupSlots[typeof which === "number" ? which : (this.groupNames.get(which) ?? -1)];
    if (slot === undefined) throw new PyError("IndexError", "the regular expression has no such group");
    return this.found[slot] ?? null;
  }

  groups(): (string | null)[] {
    return this.groupSlots.slice(1).map((slot) => this.found[slot] ?? null);
  }
}

const TEMPLATE_PART = /[^\\]+|\\(?:g<([^>]*)>|(0[0-7]{0,2}|[0-7]{3})|(\d\d?)|([^]?))/g;

export class Regex {
  private readonly parsed: ParsedRegex;
  private readonly translations: Partial<Record<Placement, Translation>> = {};
  /** Only a choice or a lazy repeat can put an empty match ahead of a longer one at the same place. */
  private readonly mayPreferEmpty: boolean;
  private readonly anchored: boolean;

  constructor(
    private readonly pattern: string,
    flags: number,
  ) {
    this.parsed = parseRegex(pattern, flags);
    this.mayPreferEmpty = /\||[*+?}]\?/.test(pattern);
    this.anchored = isAnchored(this.parsed.root);
  }

  match(text: string): RegexMatch | undefined {
    return this.guarded(text, 1, () => this.exec("match", text, 0));
  }

  search(text: string): RegexMatch | undefined {
    return this.matches(text, 1)[0];
  }

  sub(replacement: string | ((match: RegexMatch) => string), subject: string | Markup, limit = 0): string {
    const text = toText(subject);
    const replace =
      typeof replacement === "string"
        ? this.compileTemplate(replacement, subject instanceof Markup)
        : replacement;
    let result = "";
    let done = 0;
    for (const match of this.matches(text, limit)) {
      result += text.slice(done, match.startOffset) + replace(match);
      done = match.endOffset;
      meter.checkText(result.length + text.length - done);
    }
    return result + text.slice(done);
  }

  /** The first `limit` matches that do not overlap, or all of them when `limit` is 0. */
  matches(text: string, limit = 0): RegexMatch[] {
    return this.guarded(text, this.anchored ? 1 : text.length + 1, () => {
      const found: RegexMatch[] = [];
      for (let match = this.searchFrom(text, 0); match && limit >= 0; match = this.after(match, text)) {
        meter.step();
        meter.checkList(found.push(match));
        if (found.length === limit) break;
      }
      return found;
    });
  }

  private after({ startOffset, endOffset }: RegexMatch, text: string): RegexMatch | undefined {
    if (endOffset > startOffset) return this.searchFrom(text, endOffset);
    if (endOffset === text.length) return undefined;
    const longer = this.mayPreferEmpty ? this.exec("advancing", text, endOffset) : undefined;
    return longer ?? this.searchFrom(text, endOffset + (splitsPair(text, endOffset + 1) ? 2 : 1));
  }

  private searchFrom(text: string, offset: number): RegexMatch | undefined {
    let match = this.exec("search", text, offset);
    // V8 can find an empty match between the two halves of one character.
    while (match && splitsPair(text, match.startOffset))
      match = this.exec("search", text, match.startOffset + 1);
    return match;
  }

  private exec(placement: Placement, text: string, offset: number): RegexMatch | undefined {
    const { regex, groupSlots } = (this.translations[placement] ??= translateRegex(
      this.parsed.root,
      placement,
    ));
    regex.lastIndex = offset;
    const found = regex.exec(text);
    return found ? new RegexMatch(found, groupSlots, this.parsed.groupNames) : undefined;
  }

  private guarded<T>(text: string, starts: number, work: () => T): T {
    meter.stepText(text.length + this.pattern.length * 4);
    return guardMatch(starts * pathCount(this.parsed.root, text.length) * this.pattern.length, work);
  }

  /** Python joins a template's groups with the subject's own `join`, and that of a Markup escapes. */
  private compileTemplate(template: string, inMarkup: boolean): (match: RegexMatch) => string {
    const parts = Array.from(template.matchAll(TEMPLATE_PART), (part) => this.templatePart(part));
    const escapes = inMarkup && parts.some((part) => typeof part === "number");
    return (match) => {
      const text = joinText(
        parts.map((part) => (typeof part === "string" ? part : (match.group(part) ?? ""))),
      );
      return escapes ? escape(text).text : text;
    };
  }

  /** Literal text, or the number of a group. */
  private templatePart(part: RegExpExecArray): string | number {
    meter.step();
    const [written, name, octal, digits, escaped] = part;
    const reference = name ?? digits;
    if (reference !== undefined) {
      const index = /^\d+$/.test(reference) ? Number(reference) : this.parsed.groupNames.get(reference);
      if (index !== undefined && index <= this.parsed.groupCount) return index;
      throw regexError("a reference to an unknown group in the replacement", part.index);
    }
    const code = octal === undefined ? CONTROL_ESCAPES[escaped ?? ""] : Number.parseInt(octal, 8);
    if (code !== undefined && code <= 0xff) return String.fromCharCode(code);
    if (code !== undefined || /^[a-z]?$/i.test(escaped ?? "-"))
      throw regexError("a bad escape in the replacement", part.index);
    return escaped === "\\" ? escaped : written;
  }
}

function splitsPair(text: string, offset: number): boolean {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff;
}
