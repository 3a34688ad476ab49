import { Output } from "./output.js";
import type { CollectionItem, Item } from "./represent.js";
import { implicitTag } from "./resolve.js";
import { LINE_BREAK, type ScalarOptions, writeScalar } from "./write-scalar.js";

export interface EmitOptions extends ScalarOptions {
  readonly width: number;
  readonly explicitStart: boolean;
  readonly explicitEnd: boolean;
}

type Role = "item" | "bare key" | "in mapping";

const LONGEST_BARE_KEY_BYTES = 128;

/** Lays a document out as libyaml's emitter does. */
export class Emitter {
  private readonly output: Output;
  private readonly anchored = new Set<Item>();

  constructor(private readonly options: EmitOptions) {
    this.output = new Output(options.width);
  }

  document(root: Item): string {
    const { output, options } = this;
    if (options.explicitStart) output.word("---");
    this.item(root, undefined, false, "item");
    output.moveTo(0);
    if (options.explicitEnd || output.isOpenEnded) output.text.add("...\n");
    return output.text.toString();
  }

  /** `parent` is the column of the enclosing collection's entries. */
  private item(item: Item, parent: number | undefined, inFlow: boolean, role: Role): void {
    const { output, options } = this;
    const indent = (parent ?? 0) + options.indent;
    if (item.kind === "scalar") {
      const place = { inFlow, isBareKey: role === "bare key", indent };
      return writeScalar(output, item, place, options);
    }
    if (this.anchored.has(item)) return output.word(`*${item.anchor}${role === "bare key" ? " " : ""}`);
    if (item.anchor !== undefined) {
      this.anchored.add(item);
      output.word(`&${item.anchor}`);
    }
    if (item.kind === "set") output.word("!!set");
    if (inFlow || item.isFlow || item.children.length === 0) return this.flow(item, indent);
    // A list that follows its key stays in the key's column.
    const followsKey = item.kind === "sequence" && role === "in mapping" && !output.inMargin;
    this.block(item, parent === undefined || followsKey ? (parent ?? 0) : indent);
  }

  private flow(collection: CollectionItem, indent: number): void {
    const { output } = this;
    const wrap = (): void => {
      if (output.isPastWidth) output.moveTo(indent);
    };
    output.openBracket(collection.kind === "sequence" ? "[" : "{");
    forEachEntry(collection, (key, value, isFirst) => {
      if (!isFirst) output.write(",");
      wrap();
      if (!key) return this.item(value, indent, true, "item");
      if (this.fitsAsBareKey(key)) this.bareKey(key, indent, true);
      else {
        output.word("?");
        this.item(key, indent, true, "in mapping");
        wrap();
        output.word(":");
      }
      this.item(value, indent, true, "in mapping");
    });
    output.write(collection.kind === "sequence" ? "]" : "}");
  }

  private block(collection: CollectionItem, indent: number): void {
    const { output } = this;
    forEachEntry(collection, (key, value) => {
      if (!key) output.openEntry("-", indent);
      else if (this.fitsAsBareKey(key)) {
        output.moveTo(indent);
        this.bareKey(key, indent, false);
      } else {
        output.openEntry("?", indent);
        this.item(key, indent, false, "in mapping");
        output.openEntry(":", indent);
      }
      this.item(value, indent, false, key ? "in mapping" : "item");
    });
  }

  private bareKey(key: Item, indent: number, inFlow: boolean): void {
    this.item(key, indent, inFlow, "bare key");
    this.output.write(":");
  }

  private fitsAsBareKey(key: Item): boolean {
    if (this.anchored.has(key)) return true;
    if (key.kind !== "scalar") return key.children.length === 0;
    const tag = key.tag === "!!str" || implicitTag(key.text) === key.tag ? "" : key.tag;
    return !LINE_BREAK.test(key.text) && Buffer.byteLength(tag + key.text) <= LONGEST_BARE_KEY_BYTES;
  }
}

function forEachEntry(
  { kind, children }: CollectionItem,
  visit: (key: Item | undefined, value: Item, isFirst: boolean) => void,
): void {
  children.forEach((child, index) => {
    if (kind === "sequence") visit(undefined, child, index === 0);
    else if (index % 2 === 1) visit(children[index - 1], child, index === 1);
  });
}
