import { unsupported } from "../errors.js";
import { meter } from "../meter.js";
import {
  type CharacterSet,
  type CodeRange,
  REGEX_FLAGS,
  type RegexNode,
  regexError,
  type Width,
  widthOf,
} from "./tree.js";

export interface ParsedRegex {
  readonly root: RegexNode;
  readonly groupCount: number;
  readonly groupNames: ReadonlyMap<string, number>;
}

/** Reads the syntax of Python 3.11's `re`, and refuses what it refuses. */
export function parseRegex(pattern: string, flags: number): ParsedRegex {
  return new RegexParser(pattern, flags).parse();
}

const { IGNORECASE, MULTILINE, DOTALL, UNICODE, VERBOSE, ASCII } = REGEX_FLAGS;
const FLAG_LETTERS: Readonly<Record<string, number>> = {
  i: IGNORECASE,
  m: MULTILINE,
  s: DOTALL,
  u: UNICODE,
  x: VERBOSE,
  a: ASCII,
};
export const CONTROL_ESCAPES: Readonly<Record<string, number>> = {
  a: 7,
  b: 8,
  t: 9,
  n: 10,
  v: 11,
  f: 12,
  r: 13,
};
const LARGEST_COUNT = 2 ** 32 - 2;

class RegexParser {
  private offset = 0;
  /** By group number. A group has no width yet while it is open. */
  private readonly widths: (Width | undefined)[] = [undefined];
  private readonly groupNames = new Map<string, number>();

  constructor(
    private readonly pattern: string,
    private flags: number,
  ) {}

  parse(): ParsedRegex {
    for (let match; (match = this.skipIgnored().take(/\(\?([aimsux]+)\)/y)); )
      this.applyFlags(match[1] as string);
    const root = this.choice(1);
    if (this.offset < this.pattern.length) this.fail("unbalanced parenthesis");
    return { root, groupCount: this.widths.length - 1, groupNames: this.groupNames };
  }

  private take(expected: RegExp): RegExpExecArray | null {
    expected.lastIndex = this.offset;
    const match = expected.exec(this.pattern);
    if (match) this.offset = expected.lastIndex;
    return match;
  }

  private fail(problem: string): never {
    throw regexError(problem, this.offset);
  }

  private skipIgnored(): this {
    while (
      this.take(/\(\?#(?:\\.|[^\\)])*\)/sy) ||
      (this.flags & VERBOSE && this.take(/[\t-\r ]+|#(?:\\.|[^\\\n])*/sy))
    )
      meter.step();
    return this;
  }

  private applyFlags(added: string, removed = ""): void {
    const mask = (letters: string): number =>
      Array.from(letters).reduce((all, letter) => all | (FLAG_LETTERS[letter] ?? 0), 0);
    const [on, off] = [mask(added), mask(removed)];
    if (on & off || (on & ASCII && on & UNICODE)) this.fail("flags that contradict each other");
    this.flags = (this.flags | on) & ~off & ~(on & UNICODE ? ASCII : 0);
  }

  private choice(depth: number): RegexNode {
    const parts = [this.sequence(depth)];
    while (this.take(/\|/y)) parts.push(this.sequence(depth));
    return parts.length === 1 ? (parts[0] as RegexNode) : { kind: "choice", parts };
  }

  private sequence(depth: number): RegexNode {
    meter.checkDepth(depth);
    const parts: RegexNode[] = [];
    while (!this.skipIgnored().take(/(?=[|)]|$)/y)) {
      meter.step(depth);
      if (this.quantifier()) this.fail("nothing to repeat");
      const atom = this.atom(depth);
      parts.push(atom.kind === "anchor" ? atom : this.repeated(atom));
    }
    return { kind: "sequence", parts };
  }

  private quantifier(): Width | undefined {
    const match = this.take(/[*+?]|\{(?!\})(\d*)(,?)(\d*)\}/y);
    if (match === null) return undefined;
    const [symbol, low, comma, high] = match;
    if (low === undefined) return [symbol === "+" ? 1 : 0, symbol === "?" ? 1 : Number.POSITIVE_INFINITY];
    const [min, max] = [Number(low), comma ? Number(high || Number.POSITIVE_INFINITY) : Number(low)];
    if (min > max || Math.max(min, Number(high)) > LARGEST_COUNT) this.fail("a bad repeat count");
    return [min, max];
  }

  private repeated(body: RegexNode): RegexNode {
    const [min, max] = this.skipIgnored().quantifier() ?? [];
    if (min === undefined || max === undefined) return body;
    const mode = this.take(/[?+]/y)?.[0];
    const repeat: RegexNode = { kind: "repeat", min, max, lazy: mode === "?", body };
    return mode === "+" ? { kind: "atomic", body: repeat } : repeat;
  }

  private atom(depth: number): RegexNode {
    if (this.take(/\(/y)) return this.group(depth + 1);
    if (this.take(/\[/y)) return this.characterSet();
    if (this.take(/\./y)) return this.set(this.flags & DOTALL ? [] : [[10, 10]], [], true);
    const anchor = this.take(/[$^]|\\[AZbB]/y);
    if (anchor) return { kind: "anchor", name: anchor[0], flags: this.flags };
    const reference = this.take(/\\(?![0-7]{3})([1-9]\d?)/y);
    if (reference) return { kind: "reference", ...this.closedGroup(Number(reference[1])), flags: this.flags };
    const member = this.member();
    return typeof member === "string" ? this.set([], [member]) : this.set([[member, member]], []);
  }

  private set(ranges: CodeRange[], classes: string[], negated = false): CharacterSet {
    return { kind: "set", ranges, classes, negated, flags: this.flags };
  }

  /** A code point, or the letter of a class. */
  private member(): number | string {
    const plain = this.take(/[^\\]/uy) ?? this.take(/\\([^\da-zA-Z])/uy);
    if (plain) return (plain[1] ?? plain[0]).codePointAt(0) as number;
    const letter = this.take(/\\([dDsSwWabtnvfr])/y)?.[1];
    if (letter) return CONTROL_ESCAPES[letter] ?? letter;
    if (this.take(/\\N\{/y)) throw unsupported("\\N{…} in a regular expression");
    const hex = this.take(/\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})/y)?.[0].slice(2);
    const code = hex ? Number.parseInt(hex, 16) : Number.parseInt(this.take(/\\([0-7]{1,3})/y)?.[1] ?? "", 8);
    return code <= (hex ? 0x10ffff : 0xff) ? code : this.fail("a bad escape");
  }

  private characterSet(): CharacterSet {
    const negated = this.take(/\^/y) !== null;
    const ranges: CodeRange[] = [];
    const classes: string[] = [];
    do {
      meter.step();
      if (this.offset >= this.pattern.length) this.fail("an unterminated character set");
      const low = this.member();
      const high = this.take(/-(?=[^\]])/y) ? this.member() : undefined;
      if (high === undefined) {
        if (typeof low === "string") classes.push(low);
        else ranges.push([low, low]);
      } else if (typeof low === "number" && typeof high === "number" && low <= high) ranges.push([low, high]);
      else this.fail("a bad character range");
    } while (!this.take(/\]/y));
    return this.set(ranges, classes, negated);
  }

  private group(depth: number): RegexNode {
    const outerFlags = this.flags;
    const node = this.groupBody(depth);
    if (!this.take(/\)/y)) this.fail("a missing ')'");
    this.flags = outerFlags;
    return node;
  }

  private groupBody(depth: number): RegexNode {
    if (!this.take(/\?/y)) return this.capture(depth);
    const name = this.take(/P<([\p{XID_Start}_]\p{XID_Continue}*)>/uy)?.[1];
    if (name !== undefined) {
      if (this.groupNames.has(name)) this.fail("a repeated group name");
      this.groupNames.set(name, this.widths.length);
      return this.capture(depth);
    }
    const referenced = this.take(/P=([^)]+)/y)?.[1];
    if (referenced)
      return { kind: "reference", ...this.closedGroup(this.groupNames.get(referenced)), flags: this.flags };
    if (this.take(/>/y)) return { kind: "atomic", body: this.choice(depth) };
    const opener = this.take(/<?[=!]/y)?.[0];
    if (opener) return this.lookAround(opener, depth);
    const tested = this.take(/\(([^)]+)\)/y)?.[1];
    if (tested) return this.condition(this.groupNames.get(tested) ?? Number(tested), depth);
    const scoped =
      this.take(/([aimsux]*)(?:-([imsx]+))?:/y) ?? this.fail("an unknown or misplaced extension");
    this.applyFlags(scoped[1] as string, scoped[2]);
    return this.choice(depth);
  }

  private capture(depth: number): RegexNode {
    const index = this.widths.push(undefined) - 1;
    const body = this.choice(depth);
    this.widths[index] = widthOf(body);
    return { kind: "group", index, body };
  }

  private closedGroup(index = 0): { index: number; width: Width } {
    return {
      index,
      width: this.widths[index] ?? this.fail("a reference to a group that is unknown or still open"),
    };
  }

  private lookAround(opener: string, depth: number): RegexNode {
    const body = this.choice(depth);
    const [min, max] = widthOf(body);
    if (opener.startsWith("<") && min !== max) this.fail("a look-behind whose width is not fixed");
    return { kind: "look", opener, body };
  }

  private condition(index: number, depth: number): RegexNode {
    const group = this.closedGroup(index);
    const yes = this.sequence(depth);
    const no: RegexNode = this.take(/\|/y) ? this.sequence(depth) : { kind: "sequence", parts: [] };
    return { kind: "condition", ...group, parts: [yes, no] };
  }
}
