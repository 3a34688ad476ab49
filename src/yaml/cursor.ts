import { yamlError } from "./nodes.js";

const REST_OF_LINE = /[^\n\r\x85\u2028\u2029]*/y;
const BYTE_ORDER_MARK = "\ufeff";

export function isBlank(character: string): boolean {
  return character === " " || character === "\t";
}

/** YAML 1.1 has three line breaks beyond ASCII. */
export function isBreak(character: string): boolean {
  const code = character.charCodeAt(0);
  if (code < 0x85) return code === 0x0a || code === 0x0d;
  return code === 0x85 || code === 0x2028 || code === 0x2029;
}

/** White space, or the end of the text. */
export function isSeparator(character: string): boolean {
  return character === "" || isBlank(character) || isBreak(character);
}

/** A place in a YAML text, and the moves over what lies between its tokens. */
export class Cursor {
  offset = 0;
  lineStart = 0;
  /** How many brackets and braces are open. */
  flowDepth = 0;
  /** Whether a block entry may start here: first on its line, or after `-`, `?` or the `:` of a `?`. */
  entryMayStart = true;

  constructor(readonly text: string) {
    if (text.startsWith(BYTE_ORDER_MARK)) this.offset = this.lineStart = 1;
  }

  get column(): number {
    return this.offset - this.lineStart;
  }

  /** The column of the next token, or -1 where the document ends, which closes every block. */
  get indent(): number {
    return this.peek() === "" || this.atMarker() ? -1 : this.column;
  }

  /** Gives "" at the end of the text. */
  peek(ahead = 0): string {
    return this.text.charAt(this.offset + ahead);
  }

  /** Whether `indicator` is next and stands alone, as the `-` of a list item does. */
  at(indicator: string): boolean {
    return this.peek() === indicator && isSeparator(this.peek(1));
  }

  atMarker(marker?: "---" | "..."): boolean {
    if (this.column !== 0) return false;
    if (marker === undefined) return this.atMarker("---") || this.atMarker("...");
    return this.text.startsWith(marker, this.offset) && isSeparator(this.peek(marker.length));
  }

  /** Moves past a match of a sticky pattern that holds no line break. */
  take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.offset;
    const match = pattern.exec(this.text);
    if (match) this.offset = pattern.lastIndex;
    return match;
  }

  takeRestOfLine(): string {
    return this.take(REST_OF_LINE)?.[0] ?? "";
  }

  /** Moves past one line break and gives it as a scalar would hold it, or "" when there is none. */
  takeBreak(): string {
    const character = this.peek();
    if (!isBreak(character)) return "";
    this.offset += character === "\r" && this.peek(1) === "\n" ? 2 : 1;
    this.lineStart = this.offset;
    return character === "\u2028" || character === "\u2029" ? character : "\n";
  }

  /** Ends a header line, on which only a comment may be left. */
  finishLine(complaint: string): void {
    while (isBlank(this.peek())) this.offset++;
    if (this.peek() === "#") this.takeRestOfLine();
    if (this.takeBreak() === "" && this.peek() !== "") this.fail(complaint);
  }

  /** Moves over `length` characters, then over white space and comments. */
  skipToToken(length = 0): void {
    this.offset += length;
    for (;;) {
      const character = this.peek();
      if (character === " ") this.offset++;
      else if (character === "#") this.takeRestOfLine();
      // libyaml drops a mark at the start of any line, but counts it as a column.
      else if (character === BYTE_ORDER_MARK && this.column === 0) this.offset++;
      else if (character === "\t") {
        if (this.flowDepth === 0 && this.entryMayStart) this.failOnTab();
        this.offset++;
      } else if (this.takeBreak() === "") return;
      else this.entryMayStart = true;
    }
  }

  failOnTab(): never {
    this.fail("a tab is used as indentation; YAML needs spaces");
  }

  fail(message: string, offset = this.offset): never {
    // Text that was pasted from a web page has these, and they look like spaces. The error may show a line later.
    const hint = lineAndOneAbove(this.text, offset).includes("\xa0")
      ? "; a no-break space (U+00A0) is near, which YAML takes for a letter"
      : "";
    throw yamlError(message + hint, offset);
  }
}

function lineAndOneAbove(text: string, offset: number): string {
  const breakAbove = text.lastIndexOf("\n", offset);
  const end = text.indexOf("\n", offset);
  return text.slice(text.lastIndexOf("\n", breakAbove - 1) + 1, end === -1 ? undefined : end);
}
