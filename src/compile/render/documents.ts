import { freeze } from "../../values/copy.js";
import type { Span } from "../../values/errors.js";
import { meter } from "../../values/meter.js";
import { hasStandInLine, unknownAnswer } from "../../values/stand-in.js";
import type { Value } from "../../values/value.js";
import { TextSeries } from "../../yaml/outline.js";
import { Exhausted, isOutOfAllowance } from "../allowance.js";
import type { Compilation } from "../compilation.js";
import { asRenderError, diagnose } from "../diagnostics.js";
import type { TreeFile } from "../files/tree-file.js";
import { digestOfData } from "../memo/data-digest.js";
import { Admission, RenderMemo } from "../memo/render-memo.js";
import type { SharedReads } from "../read-log.js";
import type { Diagnostic } from "../result.js";
import type { RenderContext } from "../render-context.js";
import type { Document, Interpreter } from "./document.js";
import { type Draft, FaultAtPath } from "./draft.js";

type Outcome<T> = Document<T> | { readonly error: Diagnostic };

interface Parsed<T> {
  readonly content: T;
  readonly data: Value;
}

interface Unit<T> {
  readonly renders: RenderMemo<Outcome<T>>;
  /** Renders that read different grains often write the same text. */
  readonly byText: Map<string, Parsed<T> & { readonly steps: number; readonly reads: SharedReads }>;
  readonly textAdmission: Admission;
  readonly series: TextSeries;
  /** All that its results read in trees. */
  readonly files: (readonly string[])[];
  /** The paths of those that they read as text, from which a report may quote. */
  readonly texts: string[];
  /** A result has an error or a warning, which may name a commit, or suggest a file that was not read. */
  hasDiagnostics: boolean;
  held: number;
}

/** Data takes some ten times the room of its text, so this holds the memo near 100 MB. */
const MOST_TEXT = 10_000_000;
const ENTRY_OVERHEAD = 200;
const LISTED_FILE = 20;
const UNLOGGED = { noteFileReads() {} };

/** Renders files, and reuses a result for every minion that would get the same. */
export class Documents {
  private units = new Map<string, Unit<unknown>>();
  /** The same units, found without building their names. */
  private byFile = new Map<TreeFile, Map<string, Unit<unknown>>>();
  private textHeld = 0;

  constructor(private readonly memoise: boolean) {}

  /** Takes over the results that a change of files has not touched. `earlier` is left with none. */
  inherit(earlier: Documents, isTouched: (read: string) => boolean, filesInTrees: number): void {
    // A result keeps the listing of its own trees in memory.
    this.textHeld = earlier.textHeld + filesInTrees * LISTED_FILE;
    this.units = earlier.units;
    earlier.clear();
    for (const [name, { files, hasDiagnostics, held }] of this.units) {
      if (!hasDiagnostics && !files.some((reads) => reads.some(isTouched))) continue;
      this.units.delete(name);
      this.textHeld -= held;
    }
  }

  /** @param variant Whatever, besides the file and what it reads, decides what `render` and `interpret` give. */
  get<T>(
    file: TreeFile,
    variant: string,
    context: RenderContext,
    render: () => Draft,
    interpret: Interpreter<T>,
  ): Outcome<T> {
    const unit = this.unit<T>(file, variant, context);
    return unit.renders.recall(context) ?? this.renderAfresh(unit, file, context, render, interpret);
  }

  /** Call between minions, so that one minion's files do not push each other out. */
  trim(): void {
    if (this.textHeld >= MOST_TEXT) this.clear();
  }

  private clear(): void {
    this.units = new Map();
    this.byFile = new Map();
    this.textHeld = 0;
  }

  private unit<T>(file: TreeFile, variant: string, { env, space }: RenderContext): Unit<T> {
    let variants = this.byFile.get(file);
    if (variants === undefined) this.byFile.set(file, (variants = new Map()));
    let unit = variants.get(variant);
    if (unit === undefined) {
      const name = [env, space.name, file.path, file.request.key, variant].join("\0\0");
      unit = this.units.get(name) ?? this.newUnit(name, file);
      // A result of an earlier snapshot opens no file in this one.
      for (const path of unit.texts) space.find(path, UNLOGGED)?.text();
      if (this.memoise) variants.set(variant, unit);
    }
    return unit as Unit<T>;
  }

  private newUnit(name: string, file: TreeFile): Unit<unknown> {
    const unit: Unit<unknown> = {
      renders: new RenderMemo({ name, digestOf }),
      byText: new Map(),
      textAdmission: new Admission(),
      series: new TextSeries(),
      files: [file.reads],
      texts: [],
      hasDiagnostics: false,
      held: 0,
    };
    if (this.memoise) this.units.set(name, unit);
    this.hold(unit, name.length);
    return unit;
  }

  private renderAfresh<T>(
    unit: Unit<T>,
    file: TreeFile,
    context: RenderContext,
    render: () => Draft,
    interpret: Interpreter<T>,
  ): Outcome<T> {
    // A text that both memos keep is held only once.
    const textsKept = unit.byText.size;
    return unit.renders.record(
      context,
      () => this.produce(unit, file, context, render, interpret),
      ({ result, files, warnings }) => {
        unit.files.push(files);
        for (const read of files) {
          const found = context.space.foundBy(read);
          if (found?.isReadAsText && !unit.texts.includes(found.path)) unit.texts.push(found.path);
        }
        unit.hasDiagnostics ||= result.error !== undefined || warnings.length > 0;
        this.hold(unit, result.error || unit.byText.size > textsKept ? 0 : result.textLength);
      },
    );
  }

  private produce<T>(
    unit: Unit<T>,
    file: TreeFile,
    context: RenderContext,
    render: () => Draft,
    interpret: Interpreter<T>,
  ): Outcome<T> {
    let draft: Draft | undefined;
    try {
      context.compilation.reads.noteFileReads(file.reads);
      draft = render();
      const { content, data } = this.parse(unit, draft, interpret, context.compilation);
      return {
        content,
        data,
        locate: draft.locate,
        source: draft.source,
        textLength: draft.text?.length ?? 0,
      };
    } catch (thrown) {
      const error = asRenderError(thrown);
      error.span ??= spanOf(error, draft) ?? file.start;
      // The allowance is the minion's and not the file's, so this ends the minion and is never kept.
      if (isOutOfAllowance(error)) throw new Exhausted(diagnose(error, context.space), error.limit);
      const isInDoubt = context.compilation.reads.hasStandIns && hasStandInLine(draft?.text ?? "");
      return {
        error: diagnose(
          isInDoubt ? Object.assign(unknownAnswer(), { span: error.span }) : error,
          context.space,
        ),
      };
    }
  }

  private parse<T>(
    unit: Unit<T>,
    draft: Draft,
    interpret: Interpreter<T>,
    { minion, reads }: Compilation,
  ): Parsed<T> {
    // Looking a text up means hashing it, which is wasted on a file that never repeats itself, or prints the id.
    const text =
      unit.textAdmission.isWorthTrying() && !draft.text?.includes(minion.id) ? draft.text : undefined;
    const known = text === undefined ? undefined : unit.byText.get(text);
    if (known !== undefined && reads.replay(known.reads)) {
      unit.textAdmission.noteHit();
      meter.step(known.steps);
      return known;
    }
    const { steps } = meter;
    const mark = reads.mark();
    const data = freeze(draft.finish(unit.series));
    const content = interpret(data);
    if (text !== undefined && !reads.isVolatileSince(mark) && unit.textAdmission.admits()) {
      unit.byText.set(text, { content, data, steps: meter.steps - steps, reads: reads.since(mark) });
      this.hold(unit, text.length);
    }
    return { content, data };
  }

  private hold(unit: Unit<unknown>, length: number): void {
    unit.held += length + ENTRY_OVERHEAD;
    this.textHeld += length + ENTRY_OVERHEAD;
  }
}

function digestOf(outcome: Outcome<unknown>): string {
  return outcome.error ? JSON.stringify(outcome.error) : digestOfData(outcome.data);
}

function spanOf(error: unknown, draft: Draft | undefined): Span | undefined {
  return error instanceof FaultAtPath ? draft?.locate(error.path) : undefined;
}
