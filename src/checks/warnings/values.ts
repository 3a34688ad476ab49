// Warnings about values that are not what their lines seem to say.
import type { Rendered, Traced } from "../../inspect/explain/trace.js";
import { Dict } from "../../values/dict.js";
import { RenderError } from "../../values/errors.js";
import { encodeValue } from "../../values/json/codec.js";
import { type KeyPath, keyText, valueAt } from "../../values/key-path.js";
import type { Value } from "../../values/value.js";
import type { Node } from "../../yaml/nodes.js";
import { parseDocument } from "../../yaml/parse.js";
import type { Notice } from "../check.js";
import { Remembered, warningAt } from "./warning.js";

/** `1.10` and `007`. A zero after `0.5` or `2.0` changes no meaning, and Salt reads the mode `644` as `0644`. */
const LOSES_A_DIGIT = /([-:,[] +|[,[])([1-9]\d*\.\d*[1-9]0+|(?!0[0-7]{3}\b)0\d+)(?= *(?:$|[,\]}#\r]))/gm;
const PILLAR_GET = /pillar(?:\.get|\.item|\.fetch|\[['"])|\bpillar\.get\b/;

export class ValueWarnings {
  private readonly remembered = new Remembered();
  private readonly ofDocument = new WeakMap<object, Notice[]>();
  private readonly nulls = new WeakMap<Dict, readonly KeyPath[]>();

  of(traced: Traced): Notice[] {
    const found = [...this.doubts(traced), ...this.emptyBlocks(traced)];
    for (const render of traced.trace.renders.values()) {
      const { document } = render;
      let lost = this.ofDocument.get(document);
      if (!lost) this.ofDocument.set(document, (lost = this.lostDigits(render)));
      found.push(...lost);
    }
    return found;
  }

  private doubts({ result, trace }: Traced): Notice[] {
    const { doubts = [] } = result.reads;
    const hasNone = doubts.length > 0 && result.ok && encodeValue(result.pillar).includes("None");
    return doubts.flatMap(({ kind, span }) => {
      if (kind === "printed-none" && !hasNone) return [];
      const file = trace.fileCalled(span.file);
      const warn = () => {
        const line = file?.line(span.line) ?? "";
        if (/^\s*#/.test(line)) return undefined;
        if (kind === "printed-none")
          return warningAt(kind, "a value of None is printed here, and becomes the text None", span, file);
        const message =
          "pillar.get gives its default here, since there is no pillar yet while this file is rendered";
        return PILLAR_GET.test(line) ? warningAt(kind, message, span, file) : undefined;
      };
      return this.remembered.get(file, `${kind} ${span.line}`, warn) ?? [];
    });
  }

  private lostDigits({ document: { source }, space }: Rendered): Notice[] {
    if (source === undefined) return [];
    let numbers: Set<number> | undefined;
    return [...source.text.matchAll(LOSES_A_DIGIT)].flatMap(
      ({ 1: before = "", 2: written = "", index: start }) => {
        const index = start + before.length;
        const span = source.spanAt(index);
        const file = space.known(span.file);
        const isFloat = written.includes(".");
        const message = `a number here loses its ${isFloat ? "last" : "first"} 0, as ${isFloat ? "1.10 becomes 1.1" : "01 becomes 1"}; put it in quotes`;
        // The same text may be inside a block of text, or in quotes.
        const warn = () =>
          (numbers ??= offsetsOfNumbers(source.text)).has(index)
            ? warningAt("lost-digit", message, span, file)
            : undefined;
        return this.remembered.get(file, `digit ${span.line} ${span.column} ${written}`, warn) ?? [];
      },
    );
  }

  private emptyBlocks({ result, trace: { contributions } }: Traced): Notice[] {
    const found: Notice[] = [];
    for (const [index, { data, locate }] of contributions.entries()) {
      if (!result.ok || !(data instanceof Dict) || !locate) continue;
      for (const path of this.nullsIn(data)) {
        const final = valueAt(result.pillar, path);
        const isWiped = (earlier: Value | undefined) =>
          earlier instanceof Dict && earlier.keys().some((key) => !(final instanceof Dict && final.has(key)));
        if (!contributions.slice(0, index).some((earlier) => isWiped(valueAt(earlier.data, path)))) continue;
        const { span, file } = locate(path);
        const message = `${keyText(path)} is empty here, so it is null, and wipes the mapping that an earlier file gave`;
        // A null that is written out is meant.
        const warn = () =>
          /:\s*(?:null|Null|NULL|~)\s*(?:$|[,}#])/.test(file?.line(span.line) ?? "")
            ? undefined
            : warningAt("empty-block", message, span, file);
        const warning = this.remembered.get(file, `${span.line} ${message}`, warn);
        if (warning) found.push(warning);
      }
    }
    return found;
  }

  /** A merge never goes into a list, so neither does this. */
  private nullsIn(dict: Dict): readonly KeyPath[] {
    const known = this.nulls.get(dict);
    if (known) return known;
    const paths: KeyPath[] = [];
    dict.forEach((value, key) => {
      if (value === null) paths.push([key]);
      else if (value instanceof Dict) for (const path of this.nullsIn(value)) paths.push([key, ...path]);
    });
    if (dict.frozen) this.nulls.set(dict, paths);
    return paths;
  }
}

function offsetsOfNumbers(text: string): Set<number> {
  const offsets = new Set<number>();
  const seen = new Set<Node>();
  const visit = (node: Node | undefined): void => {
    if (node === undefined || seen.has(node)) return;
    seen.add(node);
    if (node.kind !== "scalar") (node.kind === "sequence" ? node.items : node.pairs.flat()).forEach(visit);
    else if (node.tag === "!!int" || node.tag === "!!float") offsets.add(node.offset);
  };
  try {
    visit(parseDocument(text));
  } catch (error) {
    // Some JSON is not YAML.
    if (!(error instanceof RenderError)) throw error;
  }
  return offsets;
}
