import { textLength } from "../values/code-points.js";
import { meter } from "../values/meter.js";
import { Cursor, isSeparator } from "./cursor.js";
import { checkExpansion, checkNodeCount } from "./expansion.js";
import { mappingNode, type Node, type Pair, scalarNode, sequenceNode, yamlError } from "./nodes.js";
import { readBlockScalar, readPlain, readQuoted, startsPlain } from "./read-scalar.js";
import { readDirectives, readTag, type TagHandles } from "./read-tag.js";
import { implicitTag } from "./resolve.js";

export const LONGEST_KEY = 1024;

const FORBIDDEN = /[^\t\n\r -~\x85\xa0-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;
const ANCHOR_NAME = /[&*]([-\w]+)/y;

/** The anchor and the tag written before a node. */
interface Properties {
  readonly offset: number;
  anchor: string | undefined;
  tag: string | undefined;
}

/**
 * Parses one document as libyaml, Salt's parser, does. That is YAML 1.1, but lax about the indentation
 * of brackets and quotes, and strict about tabs. Gives `undefined` for a text that holds no document.
 */
export function parseDocument(text: string): Node | undefined {
  const forbidden = text.search(FORBIDDEN);
  if (forbidden !== -1) {
    const hint = text[forbidden] === "\0" ? "; if the file is UTF-16, save it as UTF-8" : "";
    throw yamlError(`YAML allows a control character only as an escape in double quotes${hint}`, forbidden);
  }
  return new Parser(text).document();
}

class Parser {
  private readonly cursor: Cursor;
  private readonly handles: TagHandles;
  private readonly anchors = new Map<string, Node>();
  private nodeCount = 0;
  private depth = 0;

  constructor(text: string) {
    this.cursor = new Cursor(text);
    this.cursor.skipToToken();
    this.handles = readDirectives(this.cursor);
  }

  document(): Node | undefined {
    const { cursor } = this;
    if (cursor.peek() === "") return undefined;
    if (cursor.atMarker("...")) cursor.fail('"..." ends a document, but none has started');
    if (cursor.atMarker("---")) this.skip(3);
    const root = this.blockNode(-1, false);
    if (cursor.indent !== -1) this.failOnLeftover();
    while (cursor.atMarker("...")) this.skip(3);
    if (cursor.peek() !== "") cursor.fail("a second YAML document starts here, but only one is allowed");
    if (this.anchors.size > 0) checkExpansion(root);
    return root;
  }

  /** Reads what follows a `-`, `?` or `:` of the block at column `indent`. It may be nothing. */
  private blockNode(indent: number, inMapping: boolean): Node {
    const { cursor } = this;
    // Properties on a line of their own belong to the whole block, not to its first key.
    let above: Properties | undefined;
    for (;;) {
      const { indent: column, offset, lineStart, entryMayStart } = cursor;
      if (column === -1 || column < indent) break;
      if (this.atBlockScalar()) return this.finish(this.blockScalar(indent), above);
      if (cursor.at("-") && (column > indent || inMapping))
        return this.finish(this.blockSequence(column), above);
      if (column === indent) break;
      if (cursor.at("?")) return this.finish(this.blockMapping(column), above);

      const beside = this.properties();
      const endsLine = cursor.lineStart !== lineStart;
      if (beside && (endsLine || cursor.peek() === "" || this.atBlockScalar())) {
        above = this.combine(above, beside);
        continue;
      }
      const isAlias = cursor.peek() === "*";
      const node = this.inlineContent(indent, beside);
      if (entryMayStart && this.atKeyColon(offset, lineStart))
        return this.finish(this.blockMapping(column, this.finish(node, beside)), above);
      if (isAlias && above) this.failOnAliasProperties(above);
      return this.finish(node, beside ? this.combine(above, beside) : above);
    }
    return this.finish(this.empty(above), above);
  }

  private blockSequence(column: number): Node {
    const { cursor } = this;
    const node = sequenceNode("!!seq", [], cursor.offset);
    meter.checkDepth(++this.depth);
    while (cursor.indent === column && cursor.at("-")) {
      this.skipBlockIndicator();
      node.items.push(this.blockNode(column, false));
    }
    this.depth--;
    return node;
  }

  private blockMapping(column: number, firstKey?: Node): Node {
    const { cursor } = this;
    const node = mappingNode("!!map", [], firstKey?.offset ?? cursor.offset);
    meter.checkDepth(++this.depth);
    if (firstKey) node.pairs.push([firstKey, this.blockValue(column)]);
    while (cursor.indent === column) node.pairs.push(this.blockPair(column));
    this.depth--;
    return node;
  }

  private blockPair(column: number): Pair {
    const { cursor } = this;
    if (cursor.at("?")) {
      this.skipBlockIndicator();
      const key = this.blockNode(column, true);
      if (cursor.indent !== column || !cursor.at(":")) return [key, this.empty()];
      this.skipBlockIndicator();
      return [key, this.blockNode(column, true)];
    }
    const { offset, lineStart } = cursor;
    if (!cursor.entryMayStart || cursor.at("-")) this.failOnLeftover();
    const properties = this.properties();
    const key = this.finish(this.inlineContent(column, properties), properties);
    if (!this.atKeyColon(offset, lineStart)) cursor.fail('expected a key and ": " on this line', offset);
    return [key, this.blockValue(column)];
  }

  private blockValue(column: number): Node {
    this.skip(1);
    return this.blockNode(column, true);
  }

  private blockScalar(indent: number): Node {
    const { offset } = this.cursor;
    const node = scalarNode("!!str", readBlockScalar(this.cursor, indent), offset);
    this.cursor.skipToToken();
    return node;
  }

  /** Reads an alias, a flow collection or a scalar that is not a block. */
  private inlineContent(indent: number, properties: Properties | undefined): Node {
    const { cursor } = this;
    const { offset } = cursor;
    const first = cursor.peek();
    if (first === "[" || first === "{") return this.flowCollection(indent);
    if (first === "*") return properties ? this.failOnAliasProperties(properties) : this.alias();
    if (first === "'" || first === '"') {
      const node = scalarNode("!!str", readQuoted(cursor), offset);
      this.skip(0);
      return node;
    }
    if (cursor.indent !== -1 && startsPlain(cursor)) {
      const text = readPlain(cursor, indent);
      cursor.skipToToken();
      return scalarNode(implicitTag(text), text, offset);
    }
    if (properties) return this.empty(properties);
    if (first === ":") cursor.fail('this ":" has no key before it');
    if (first === "," && cursor.flowDepth > 0) cursor.fail("this comma has no item before it");
    return cursor.fail("expected a value here; quote one that starts with punctuation");
  }

  private flowCollection(indent: number): Node {
    const { cursor } = this;
    const { offset } = cursor;
    const opener = cursor.peek();
    const closer = opener === "[" ? "]" : "}";
    const node = opener === "[" ? sequenceNode("!!seq", [], offset) : mappingNode("!!map", [], offset);
    meter.checkDepth(++this.depth);
    cursor.flowDepth++;
    this.skip(1);
    while (cursor.peek() !== closer) {
      if (cursor.indent === -1) cursor.fail(`this "${opener}" is never closed`, offset);
      const [key, value] = this.flowEntry(indent, closer);
      if (node.kind === "mapping") node.pairs.push([key, value ?? this.empty()]);
      else node.items.push(value ? mappingNode("!!map", [[key, value]], key.offset) : key);
      if (cursor.peek() === ",") this.skip(1);
      else if (cursor.peek() !== closer && cursor.indent !== -1)
        cursor.fail(`expected "," or "${closer}" here, since a "${opener}" is still open`);
    }
    cursor.flowDepth--;
    this.depth--;
    this.skip(1);
    return node;
  }

  /** Reads a lone node, or a key and its value. */
  private flowEntry(indent: number, closer: string): readonly [Node, Node?] {
    const { cursor } = this;
    const { offset, lineStart } = cursor;
    if (cursor.peek() !== "?") {
      const node = this.flowNode(indent);
      return this.atKeyColon(offset, lineStart) ? [node, this.flowValue(indent, closer)] : [node];
    }
    this.skip(1);
    const hasKey = !`,:${closer}`.includes(cursor.peek());
    const key = hasKey ? this.flowNode(indent) : this.empty();
    // In a list, libyaml loses the "," or ":" that follows a "?" with no key.
    if (!hasKey && closer === "]" && cursor.peek() !== closer) this.skip(1);
    return [key, cursor.peek() === ":" ? this.flowValue(indent, closer) : this.empty()];
  }

  private flowValue(indent: number, closer: string): Node {
    this.skip(1);
    return `,${closer}`.includes(this.cursor.peek()) ? this.empty() : this.flowNode(indent);
  }

  private flowNode(indent: number): Node {
    const properties = this.properties();
    return this.finish(this.inlineContent(indent, properties), properties);
  }

  /** Outside brackets this stops at the end of the line, since the next line may start a block. */
  private properties(): Properties | undefined {
    const { cursor } = this;
    const { lineStart } = cursor;
    let properties: Properties | undefined;
    while (cursor.flowDepth > 0 || cursor.lineStart === lineStart) {
      const { offset } = cursor;
      const anchor = cursor.peek() === "&" ? this.anchorName() : undefined;
      const tag = anchor === undefined && cursor.peek() === "!" ? readTag(cursor, this.handles) : undefined;
      if (anchor === undefined && tag === undefined) break;
      properties = this.combine(properties, { offset, anchor, tag });
      this.skip(0);
    }
    return properties;
  }

  private combine(earlier: Properties | undefined, later: Properties): Properties {
    if (!earlier) return later;
    if ((earlier.anchor && later.anchor) || (earlier.tag && later.tag))
      this.cursor.fail("a value may have only one anchor and one tag", later.offset);
    return { offset: earlier.offset, anchor: earlier.anchor ?? later.anchor, tag: earlier.tag ?? later.tag };
  }

  private anchorName(): string {
    const { cursor } = this;
    const { offset } = cursor;
    const name = cursor.take(ANCHOR_NAME)?.[1];
    if (name !== undefined && (isSeparator(cursor.peek()) || "?:,]}%@`".includes(cursor.peek()))) return name;
    return cursor.fail('this is not a valid anchor name; quote a value that starts with "&" or "*"', offset);
  }

  private alias(): Node {
    const { offset } = this.cursor;
    const node = this.anchors.get(this.anchorName());
    if (!node)
      return this.cursor.fail(
        'this alias has no finished anchor before it; quote a value that starts with "*"',
        offset,
      );
    this.skip(0);
    return node;
  }

  private empty(properties?: Properties): Node {
    return scalarNode("!!null", "", properties?.offset ?? this.cursor.offset);
  }

  /** An anchor is known only once its node is complete, which is what keeps cycles out. */
  private finish(node: Node, properties: Properties | undefined): Node {
    checkNodeCount(++this.nodeCount);
    if (!properties) return node;
    const { anchor, tag, offset } = properties;
    if (tag !== undefined && tag !== "!") node.tag = tag;
    else if (tag === "!" && node.kind === "scalar") {
      // A lone "!" makes libyaml type even quoted text as if it were plain, and a missing value as text.
      const isMissing = node.text === "" && node.tag === "!!null";
      node.tag = isMissing ? "!!str" : implicitTag(node.text);
    }
    if (anchor === undefined) return node;
    if (this.anchors.has(anchor)) this.cursor.fail("this anchor's name is already in use", offset);
    this.anchors.set(anchor, node);
    return node;
  }

  /** Whether the next token is the colon of a key that started at `offset`, on the line at `lineStart`. */
  private atKeyColon(offset: number, lineStart: number): boolean {
    const { cursor } = this;
    if (cursor.lineStart !== lineStart) return false;
    if (cursor.flowDepth > 0 ? cursor.peek() !== ":" : !cursor.at(":")) return false;
    const isShort =
      cursor.offset - offset <= LONGEST_KEY ||
      textLength(cursor.text.slice(offset, cursor.offset)) <= LONGEST_KEY;
    return isShort || cursor.fail(`a key may be at most ${LONGEST_KEY} characters long`, offset);
  }

  private atBlockScalar(): boolean {
    return this.cursor.peek() === "|" || this.cursor.peek() === ">";
  }

  /** Moves to the next token, past one that no block entry may follow on the same line. */
  private skip(length: number): void {
    this.cursor.entryMayStart = false;
    this.cursor.skipToToken(length);
  }

  private skipBlockIndicator(): void {
    if (!this.cursor.entryMayStart)
      this.cursor.fail(`an entry that starts with "${this.cursor.peek()} " needs a line of its own`);
    this.cursor.skipToToken(1);
  }

  private failOnAliasProperties({ offset }: Properties): never {
    return this.cursor.fail("an alias cannot have an anchor or a tag", offset);
  }

  /** Explains a token that no open block can take. */
  private failOnLeftover(): never {
    const { cursor } = this;
    if (cursor.at(":"))
      return cursor.fail('unexpected ":"; check the indentation, or quote a value that holds ": "');
    if (!cursor.entryMayStart) return cursor.fail("unexpected text after a value; quote the whole value");
    if (cursor.at("-")) return cursor.fail("this list item does not line up with a list above it");
    return cursor.fail("this line's indentation does not fit the block above it");
  }
}
