import { equals } from "../../values/compare.js";
import type { Dict } from "../../values/dict.js";
import { RenderError } from "../../values/errors.js";
import { encodeExactly } from "../../values/json/codec.js";
import { meter } from "../../values/meter.js";
import type { Value } from "../../values/value.js";
import { loadYaml } from "../../yaml/load.js";
import { loadYamlex } from "../../yaml/yamlex.js";

const MOST_ANSWERS = 256;
const LONGEST_REMEMBERED = 100_000;

/**
 * By file and path: an answer, and the text up to the end of its line. A file that names the minion has a new
 * text for each, and when all of them fail, each asks for the same few lines.
 */
const answers = new Map<string, { readonly start: string; readonly offset: number }>();

/** Where each key and item of a document starts. Finding out is slow, so it waits until a line is wanted. */
export class Offsets {
  private readonly children = new Map<Value, [key: Value, offset: number][]>();
  private root: Value | undefined;

  constructor(
    private readonly file: string,
    private readonly text: string,
  ) {}

  of(path: readonly Value[]): number {
    return meter.unmetered(() => this.find(path));
  }

  private find(path: readonly Value[]): number {
    const { text } = this;
    const question = this.file + encodeExactly([...path]);
    const known = answers.get(question);
    // A later key can replace one that a merge brought in.
    if (known !== undefined && text.startsWith(known.start) && !text.includes("<<")) return known.offset;

    let [value, offset] = [(this.root ??= this.read()), 0];
    for (const step of path) {
      const children = this.children.get(value);
      const child = Array.isArray(value)
        ? children?.[step as number]
        : children?.findLast(([key]) => equals(key, step));
      if (child === undefined) return offset;
      offset = child[1];
      value = (Array.isArray(value) ? value[step as number] : (value as Dict).get(step)) ?? null;
    }
    const end = text.indexOf("\n", offset) + 1;
    if (end > 0 && text.length <= LONGEST_REMEMBERED) {
      if (answers.size >= MOST_ANSWERS) answers.clear();
      answers.set(question, { start: text.slice(0, end), offset });
    }
    return offset;
  }

  private read(): Value {
    const note = (parent: Dict | Value[], key: Value, offset: number): void => {
      if (!this.children.has(parent)) this.children.set(parent, []);
      this.children.get(parent)?.push([key, offset]);
    };
    for (const load of [loadYaml, loadYamlex]) {
      try {
        return load(this.text, { onKey: note, onItem: note }) ?? false;
      } catch (error) {
        if (!(error instanceof RenderError)) throw error;
      }
    }
    // Some JSON is neither. The file's first line then stands for every path.
    return false;
  }
}
