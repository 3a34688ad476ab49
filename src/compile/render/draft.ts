import { DataError, type ErrorCode, RenderError, type Span } from "../../values/errors.js";
import { typeName } from "../../values/inspect.js";
import type { Value } from "../../values/value.js";
import { loadYaml } from "../../yaml/load.js";
import type { TextSeries } from "../../yaml/outline.js";
import { type TreeFile, spanInText } from "../files/tree-file.js";
import { Offsets } from "./offsets.js";

/** Text that remembers where each part of it was written. */
export interface MappedText {
  readonly text: string;
  spanAt(offset: number): Span;
}

/** A file whose templates have run, and whose data is yet to be read. */
export interface Draft {
  /** If set, equal texts finish as equal data, so that step can be skipped. */
  readonly text: string | undefined;
  readonly source?: MappedText;
  /** With a series, the data may share values with that of earlier drafts. */
  finish(series?: TextSeries): Value;
  /** The source line of the key or item at a path in the data, or of the nearest one above it. */
  readonly locate: (path: readonly Value[]) => Span;
}

/** A fault at a place in a file's data, which the file's draft turns into a line. */
export class FaultAtPath extends RenderError {
  constructor(
    code: ErrorCode,
    message: string,
    readonly path: readonly Value[],
  ) {
    super(code, message);
  }
}

export function notAMapping(data: Value, hint = ""): FaultAtPath {
  return new FaultAtPath(
    "invalid-sls",
    `the file gives a ${typeName(data)}, where a mapping is needed${hint}`,
    [0],
  );
}

export type Parser = (text: string, series: TextSeries | undefined) => Value;

export const plainYaml: Parser = (text, series) => loadYaml(text, { series });

export function textOf(file: TreeFile): MappedText {
  const text = file.text();
  return { text, spanAt: (offset) => spanInText(file.path, text, offset) };
}

export function dataDraft(value: Value, file: TreeFile): Draft {
  return { text: undefined, finish: () => value, locate: () => file.start };
}

export function textDraft(source: MappedText, parse: Parser): Draft {
  let offsets: Offsets | undefined;
  return {
    text: source.text,
    source,
    finish(series) {
      try {
        return parse(source.text, series);
      } catch (error) {
        if (error instanceof DataError) error.span ??= source.spanAt(error.offset);
        throw error;
      }
    },
    locate(path) {
      offsets ??= new Offsets(source.spanAt(0).file, source.text);
      return source.spanAt(offsets.of(path));
    },
  };
}
