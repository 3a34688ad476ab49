import { Dict, type DictKind } from "../values/dict.js";
import { meter } from "../values/meter.js";
import type { Value } from "../values/value.js";
import { UNESCAPED } from "../values/yaml-escapes.js";
import type { LoadOptions } from "./construct.js";
import { CONVERTERS } from "./convert-scalar.js";
import { Cursor } from "./cursor.js";
import { Outline, type OutlineEntry, type Stretch, type TextSeries } from "./outline.js";
import { LONGEST_KEY } from "./parse.js";
import { readBlockScalar } from "./read-scalar.js";
import { implicitTag } from "./resolve.js";

const NEWLINE = 0x0a;
const SPACE = 0x20;
const DOUBLE_QUOTE = 0x22;
const HASH = 0x23;
const SINGLE_QUOTE = 0x27;
const COMMA = 0x2c;
const DASH = 0x2d;
const NINE = 0x39;
const COLON = 0x3a;
const OPEN_BRACKET = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;

/** Tabs, control characters, byte order marks and every line break but "\n". */
const UNUSUAL_CHARACTER = /[^\n -~\xa0-\u2027\u202a-\ufefe\uff00-\ufffd]/;
const START_MARKER = /^(?:#.*\n|\n){0,100}---\n/;
const SHORT_DECIMAL = /^(?:0|[1-9]\d{0,14})$/;

const LARGE_MAPPING = 1000;

const NEVER_STARTS_PLAIN = tableOf(" \n?:,[]{}#&*!|>'\"%@`");
const NEVER_STARTS_KEY = tableOf("[{|>");
const STARTS_BLOCK_SCALAR = tableOf("|>");
const MAY_END_BLOCK_PLAIN = tableOf("\n:#");
const MAY_END_FLOW_PLAIN = tableOf("\n:#?,[]{}");

type Hooks = Pick<LoadOptions, "onKey" | "onItem">;

// Made once, since filling in a stack trace costs more than reading a small file.
const NOT_SIMPLE = new Error("not simple YAML");

/**
 * Reads the YAML that most pillar files keep to, in one pass and with no nodes: block mappings and
 * lists, brackets, block scalars, and other scalars that fit on a line. At anything else, or when in
 * doubt, it gives `undefined` and leaves the text to the full parser. test/yaml/fuzz.test.ts compares the two.
 */
export function readSimpleYaml(
  text: string,
  kind: DictKind,
  series?: TextSeries,
  hooks: Hooks = {},
): Value | undefined {
  const lines = text.endsWith("\n") ? series : undefined;
  // With a model, only what differs from it needs looking over.
  const isLookedOver = lines?.outline === undefined;
  if (isLookedOver && isUnusual(text)) return undefined;
  try {
    return new SimpleReader(text, kind, isLookedOver, hooks.onKey, hooks.onItem).document(lines);
  } catch (error) {
    if (error === NOT_SIMPLE || isUnusual(text)) return undefined;
    throw error;
  }
}

function isUnusual(text: string): boolean {
  return UNUSUAL_CHARACTER.test(text) || !text.isWellFormed();
}

class SimpleReader {
  /** Ends in a line break, so that no scan of a line has to watch for the end of the text. */
  private readonly text: string;
  private readonly cursor: Cursor;
  private offset = 0;
  /** The column of the line's first token, or -1 at the end of the text. */
  private indent = 0;
  private nodesLeft = meter.limits.yaml_nodes;
  private makesOutline = false;
  /** Up to here the text has no unusual character. */
  private usualTo: number;
  /** The outline of the block mapping that was finished last. */
  private lastOutline: Outline | undefined;

  constructor(
    text: string,
    private readonly kind: DictKind,
    isLookedOver: boolean,
    private readonly onKey: Hooks["onKey"],
    private readonly onItem: Hooks["onItem"],
  ) {
    this.text = text.endsWith("\n") ? text : `${text}\n`;
    this.cursor = new Cursor(text);
    this.usualTo = isLookedOver ? this.text.length : 0;
  }

  document(series: TextSeries | undefined): Value {
    this.seekContent(START_MARKER.exec(this.text)?.[0].length ?? 0);
    if (this.indent === -1) {
      this.lookOver(this.text.length);
      return null;
    }
    this.makesOutline = series?.takesModel() ?? false;
    const root = this.blockNode(this.indent, -1, 1, this.makesOutline ? undefined : series?.outline);
    if (this.indent !== -1 || this.nodesLeft < 1) throw NOT_SIMPLE;
    this.lookOver(this.text.length);
    if (series && this.makesOutline) series.outline = this.outlineOf(root);
    return root;
  }

  private lookOver(end: number): void {
    if (end > this.usualTo && isUnusual(this.text.slice(this.usualTo, end))) throw NOT_SIMPLE;
  }

  /** Reads the node at `column`, inside the block at column `parent`. */
  private blockNode(column: number, parent: number, depth: number, model?: Outline): Value {
    if (this.atItem()) return this.sequence(column, depth);
    const start = this.offset;
    if (isIn(NEVER_STARTS_KEY, this.code())) return this.lineValue(parent, depth);
    const scalar = this.scalar(MAY_END_BLOCK_PLAIN);
    if (this.code() !== COLON) {
      this.finishLine();
      return scalar;
    }
    this.offset = start;
    return this.mapping(column, depth, model?.column === column ? model : undefined);
  }

  private mapping(column: number, depth: number, model: Outline | undefined): Dict {
    const dict = this.newDict(depth);
    const outline = this.makesOutline ? new Outline(column, dict, this.text) : undefined;
    let place = 0;
    do {
      const same = model?.findStretch(place, (stretch) => this.isAt(stretch, column));
      if (same !== undefined) {
        this.skip(same);
        for (const end = place + same.count; place < end; place++) {
          const { key, value, nodes } = (model as Outline).entries[place] as OutlineEntry;
          this.nodesLeft -= nodes;
          this.put(dict, key, value);
        }
        continue;
      }
      const { offset: start, nodesLeft } = this;
      const key = this.scalar(MAY_END_BLOCK_PLAIN);
      this.skipColon(start);
      const known = model?.places.get(key);
      if (known !== undefined) place = known + 1;
      const value = this.mappingValue(
        column,
        depth + 1,
        known === undefined ? undefined : model?.entries[known]?.inner,
      );
      if (outline !== undefined) {
        const end = this.indent === -1 ? this.text.length : this.offset;
        const nodes = nodesLeft - this.nodesLeft;
        outline.add({ start, end, key, value, nextIndent: this.indent, nodes, inner: this.outlineOf(value) });
      }
      this.put(dict, key, value);
      this.onKey?.(dict, key, start);
    } while (this.indent === column);
    if (this.indent > column) throw NOT_SIMPLE;
    if (outline !== undefined) this.lastOutline = outline;
    return dict;
  }

  private outlineOf(value: Value): Outline | undefined {
    return this.lastOutline?.dict === value ? this.lastOutline : undefined;
  }

  /** Whether its text is here, and what follows ends it as it did before. */
  private isAt({ source, nextIndent }: Stretch, column: number): boolean {
    const { text, offset: start } = this;
    const end = start + source.length;
    if ((nextIndent === -1) !== (end === text.length) || text.slice(start, end) !== source) return false;
    this.offset = end;
    const continues = this.code() === SPACE || this.atLineEnd() || (nextIndent === column && this.atItem());
    this.offset = start;
    return !continues && !(nextIndent === 0 && this.atMarker(end));
  }

  private skip({ source, nextIndent }: Stretch): void {
    this.lookOver(this.offset);
    this.offset += source.length;
    this.usualTo = Math.max(this.usualTo, this.offset);
    this.indent = nextIndent;
  }

  private mappingValue(column: number, depth: number, model: Outline | undefined): Value {
    if (!this.atLineEnd()) return this.lineValue(column, depth);
    this.finishLine();
    if (this.indent > column) return this.blockNode(this.indent, column, depth, model);
    return this.indent === column && this.atItem() ? this.sequence(column, depth) : null;
  }

  private sequence(column: number, depth: number): Value[] {
    const list = this.newList(depth);
    do {
      const dash = this.offset++;
      this.skipSpaces();
      if (this.atLineEnd()) {
        this.finishLine();
        const start = this.indent > column ? this.offset : dash + 1;
        this.append(
          list,
          start,
          this.indent > column ? this.blockNode(this.indent, column, depth + 1) : null,
        );
      } else this.append(list, this.offset, this.blockNode(column + this.offset - dash, column, depth + 1));
    } while (this.indent === column && this.atItem());
    if (this.indent > column) throw NOT_SIMPLE;
    return list;
  }

  /** Reads a value that takes the rest of its line. */
  private lineValue(parent: number, depth: number): Value {
    if (isIn(STARTS_BLOCK_SCALAR, this.code())) return this.blockScalar(parent);
    const value = this.inline(MAY_END_BLOCK_PLAIN, depth);
    this.finishLine();
    return value;
  }

  private inline(enders: Uint8Array, depth: number): Value {
    const first = this.code();
    if (first === OPEN_BRACKET) return this.flowSequence(depth);
    return first === OPEN_BRACE ? this.flowMapping(depth) : this.scalar(enders);
  }

  private flowSequence(depth: number): Value[] {
    const list = this.newList(depth);
    while (this.nextFlowEntry(list.length === 0, CLOSE_BRACKET))
      this.append(list, this.offset, this.inline(MAY_END_FLOW_PLAIN, depth + 1));
    return list;
  }

  private flowMapping(depth: number): Dict {
    const dict = this.newDict(depth);
    while (this.nextFlowEntry(dict.size === 0, CLOSE_BRACE)) {
      const start = this.offset;
      const key = this.scalar(MAY_END_FLOW_PLAIN);
      this.skipColon(start);
      this.put(dict, key, this.inline(MAY_END_FLOW_PLAIN, depth + 1));
      this.onKey?.(dict, key, start);
    }
    return dict;
  }

  /** Moves over the opener or a comma, and says whether an entry follows. If not, moves over the closer. */
  private nextFlowEntry(isFirst: boolean, closer: number): boolean {
    this.skipFlowGap();
    if (isFirst || this.code() === COMMA) {
      this.offset++;
      this.skipFlowGap();
      if (this.code() !== closer) return true;
    } else if (this.code() !== closer) throw NOT_SIMPLE;
    this.offset++;
    this.skipSpaces();
    return false;
  }

  private skipFlowGap(): void {
    this.skipSpaces();
    if (!this.atLineEnd()) return;
    this.finishLine();
    if (this.indent === -1) throw NOT_SIMPLE;
  }

  /** Stops on the token that follows. */
  private scalar(enders: Uint8Array): Value {
    const { text, offset: start } = this;
    const first = text.charCodeAt(start);
    if (first === SINGLE_QUOTE || first === DOUBLE_QUOTE) return this.quoted(first);
    if (isIn(NEVER_STARTS_PLAIN, first) || this.atItem()) throw NOT_SIMPLE;
    let end = start + 1;
    for (; ; end++) {
      const code = text.charCodeAt(end);
      if (!isIn(enders, code)) continue;
      if (code === HASH && text.charCodeAt(end - 1) !== SPACE) continue;
      if (code !== COLON) break;
      const next = text.charCodeAt(end + 1);
      if (next === SPACE || (next !== COLON && isIn(enders, next))) break;
    }
    this.offset = end;
    while (text.charCodeAt(end - 1) === SPACE) end--;
    return plainValue(text.slice(start, end));
  }

  private quoted(quote: number): string {
    const { text } = this;
    let value = "";
    let start = this.offset + 1;
    let end = start;
    for (; ; end++) {
      const code = text.charCodeAt(end);
      if (code === NEWLINE) throw NOT_SIMPLE;
      if (code === quote && (quote === DOUBLE_QUOTE || text.charCodeAt(end + 1) !== quote)) break;
      if (code !== (quote === DOUBLE_QUOTE ? BACKSLASH : SINGLE_QUOTE)) continue;
      const meaning = quote === DOUBLE_QUOTE ? UNESCAPED.get(text.charAt(end + 1)) : "'";
      if (meaning === undefined) throw NOT_SIMPLE;
      value += text.slice(start, end) + meaning;
      start = ++end + 1;
    }
    this.offset = end + 1;
    this.skipSpaces();
    return value + text.slice(start, end);
  }

  private blockScalar(parent: number): string {
    const { cursor } = this;
    cursor.offset = this.offset;
    const value = readBlockScalar(cursor, parent);
    this.seekContent(cursor.peek() === "" ? this.text.length : cursor.lineStart);
    return value;
  }

  private skipColon(keyStart: number): void {
    if (this.code() !== COLON || this.offset++ - keyStart > LONGEST_KEY) throw NOT_SIMPLE;
    if (this.code() !== SPACE && this.code() !== NEWLINE) throw NOT_SIMPLE;
    this.skipSpaces();
  }

  private finishLine(): void {
    if (this.code() === NEWLINE) this.seekContent(this.offset + 1);
    else if (this.code() === HASH) this.seekContent(this.text.indexOf("\n", this.offset) + 1);
    else throw NOT_SIMPLE;
  }

  /** From the start of a line, moves to the first token that is not a comment. */
  private seekContent(from: number): void {
    const { text } = this;
    for (let line = from; line < text.length; ) {
      let offset = line;
      let code = text.charCodeAt(offset);
      while (code === SPACE) code = text.charCodeAt(++offset);
      if (code !== NEWLINE && code !== HASH) {
        if (offset === line && this.atMarker(offset)) throw NOT_SIMPLE;
        this.offset = offset;
        this.indent = offset - line;
        return;
      }
      line = (code === HASH ? text.indexOf("\n", offset) : offset) + 1;
    }
    this.indent = -1;
  }

  private atMarker(offset: number): boolean {
    return this.text.startsWith("---", offset) || this.text.startsWith("...", offset);
  }

  private code(): number {
    return this.text.charCodeAt(this.offset);
  }

  private skipSpaces(): void {
    while (this.code() === SPACE) this.offset++;
  }

  private atLineEnd(): boolean {
    const code = this.code();
    return code === NEWLINE || code === HASH;
  }

  private atItem(): boolean {
    if (this.code() !== DASH) return false;
    const next = this.text.charCodeAt(this.offset + 1);
    return next === SPACE || next === NEWLINE;
  }

  private newDict(depth: number): Dict {
    meter.checkDepth(depth);
    const dict = new Dict();
    dict.kind = this.kind;
    return dict;
  }

  private newList(depth: number): Value[] {
    meter.checkDepth(depth);
    return [];
  }

  private put(dict: Dict, key: Value, value: Value): void {
    const { size } = dict;
    dict.set(key, value);
    if (size > LARGE_MAPPING) meter.tick();
    this.nodesLeft -= 2;
    if (dict.size === size || this.nodesLeft < 0) throw NOT_SIMPLE;
  }

  private append(list: Value[], start: number, value: Value): void {
    meter.checkList(list.push(value));
    this.onItem?.(list, list.length - 1, start);
    if (--this.nodesLeft < 0) throw NOT_SIMPLE;
  }
}

function plainValue(text: string): Value {
  if (text.charCodeAt(0) <= NINE && SHORT_DECIMAL.test(text)) return Number(text);
  const tag = implicitTag(text);
  if (tag === "!!str") return text;
  const value = CONVERTERS.get(tag)?.(text);
  if (value === undefined) throw NOT_SIMPLE;
  return value;
}

function tableOf(characters: string): Uint8Array {
  const table = new Uint8Array(128);
  for (const character of characters) table[character.charCodeAt(0)] = 1;
  return table;
}

function isIn(table: Uint8Array, code: number): boolean {
  return code < 128 && table[code] === 1;
}
