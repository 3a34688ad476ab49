import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { RenderError, type Span } from "../../values/errors.js";
import { type Diagnostic, IN_TEXT } from "../result.js";
import { folderOfRoot } from "./checkouts.js";
import { fileRead } from "./reads.js";
import { isFault, type TreeRequest, type Worktree } from "./worktree.js";

const decoder = new TextDecoder();

/** One file as the user wrote it. `path` is what templates call it, and `pathInTree` where it is kept. */
export class TreeFile {
  private decoded: string | undefined;
  private ownReads: readonly string[] | undefined;

  constructor(
    readonly path: string,
    readonly tree: Worktree,
    readonly pathInTree: string,
    readonly request: TreeRequest,
  ) {}

  get fullPath(): string {
    const prefix = this.path.slice(0, -this.pathInTree.length);
    return posix.join(folderOfRoot({ request: this.request, prefix }), this.path);
  }

  /** Of its content. */
  get reads(): readonly string[] {
    return (this.ownReads ??= [fileRead(this.request.key, this.pathInTree)]);
  }

  get start(): Span {
    return { file: this.path, line: 1 };
  }

  bytes(): Uint8Array {
    const content = this.tree.read(this.pathInTree);
    if (!isFault(content)) return content;
    const error = new RenderError(content.code, content.message);
    error.span = this.start;
    throw error;
  }

  /** The text, without a byte order mark. */
  text(): string {
    if (this.decoded !== undefined) return this.decoded;
    const bytes = this.bytes();
    const text = decoder.decode(bytes);
    if (!isUtf8(bytes)) {
      const error = new RenderError("invalid-encoding", `${this.path} is not UTF-8 text`);
      error.span = spanInText(this.path, text, text.indexOf("\ufffd"));
      throw error;
    }
    this.decoded = text;
    return text;
  }

  get isReadAsText(): boolean {
    return this.decoded !== undefined;
  }

  /** Only a file that was read as text has lines. */
  line(number: number): string | undefined {
    return this.decoded?.split(/\r\n?|\n/, number)[number - 1];
  }

  /** A line for a report. */
  quote(number: number): Quote {
    const lines = this.decoded?.split(/\r\n?|\n/, number) ?? [];
    const source = lines[number - 1]?.slice(0, LONGEST_QUOTE);
    return source === undefined ? {} : { source, ...(continuesValue(lines) && { [IN_TEXT]: true }) };
  }
}

export type Quote = Pick<Diagnostic, "source" | typeof IN_TEXT>;

const LONGEST_QUOTE = 1000;
const OPENS_COLLECTION = /^\s*(?:-\s*)*$|:(?:\s+[&!]\S*)*(?:\s*\{%.*%\})?(?:\s+#.*)?\s*$/;

/** Whether the last line is indented below one that has begun a value, as in a block scalar. */
function continuesValue(lines: readonly string[]): boolean {
  let indent = (lines.at(-1) as string).search(/\S/);
  for (let at = lines.length - 2; at >= 0 && indent > 0; at--) {
    const line = lines[at] as string;
    const own = line.search(/\S/);
    if (own === -1 || own >= indent || /^\s*(?:#|\{[%#])/.test(line)) continue;
    const isSibling = /^(\s*(?:- +)+)[^\s|>'"][^\s]*:(?:\s|$)/.exec(line)?.[1]?.length === indent;
    if (!isSibling && !OPENS_COLLECTION.test(line)) return true;
    indent = own;
  }
  return false;
}

export function spanInText(file: string, text: string, offset: number): Span {
  const lines = text.slice(0, Math.max(offset, 0)).split(/\r\n?|\n/);
  return { file, line: lines.length, column: (lines.at(-1) as string).length + 1 };
}

/** The tree of a file that is only text. */
export const INLINE: TreeRequest = { kind: "folder", key: "inline", path: "" };

/** Text that a template or an option gave, as a file that renderers can take. */
export function inlineFile(text: string, path = "<string>"): TreeFile {
  const bytes = Buffer.from(text);
  const tree: Worktree = { paths: () => [path], has: () => true, blobId: () => "", read: () => bytes };
  return new TreeFile(path, tree, path, INLINE);
}
