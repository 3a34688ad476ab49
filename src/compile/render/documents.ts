import { freeze } from "../../values/copy.js";
import type { Span } from "../../values/errors.js";
import { meter } from "../../values/meter.js";
import { hasStandInLine, unknownAnswer } from "../../values/stand-in.js";
import { TextSeries } from "../../yaml/outline.js";
import { Exhausted, isOutOfAllowance } from "../allowance.js";
import { asRenderError, diagnose } from "../diagnostics.js";
import type { TreeFile } from "../files/tree-file.js";
import { Admission, RenderMemo } from "../memo/render-memo.js";
import type { ReadLog, SharedReads } from "../read-log.js";
import type { Diagnostic } from "../result.js";
import type { RenderContext } from "../render-context.js";
import type { Document, Interpreter } from "./document.js";
import { type Draft, FaultAtPath } from "./draft.js";

type Outcome<T> = Document<T> | { readonly error: Diagnostic };

interface Unit<T> {
  readonly renders: RenderMemo<Outcome<T>>;
  /** Renders that read different grains often write the same text. */
  readonly byText: Map<string, { readonly content: T; readonly steps: number; readonly reads: SharedReads }>;
  readonly textAdmission: Admission;
  readonly series: TextSeries;
}

/** Data takes some ten times the room of its text, so this holds the memo near 100 MB. */
const MOST_TEXT = 10_000_000;
const ENTRY_OVERHEAD = 200;

/** Renders files, and reuses a result for every minion that would get the same. */
export class Documents {
  private units = new Map<TreeFile, Map<string, Unit<unknown>>>();
  private textHeld = 0;

  constructor(private readonly memoise: boolean) {}

  /** @param variant Whatever, besides the file and what it reads, decides what `render` and `interpret` give. */
  get<T>(
    file: TreeFile,
    variant: string,
    context: RenderContext,
    render: () => Draft,
    interpret: Interpreter<T>,
  ): Outcome<T> {
    const unit = this.unit<T>(file, variant);
    return unit.renders.recall(context) ?? this.renderAfresh(unit, file, context, render, interpret);
  }

  /** Call between minions, so that one minion's files do not push each other out. */
  trim(): void {
    if (this.textHeld < MOST_TEXT) return;
    this.units = new Map();
    this.textHeld = 0;
  }

  private unit<T>(file: TreeFile, variant: string): Unit<T> {
    let variants = this.units.get(file);
    if (variants === undefined) this.units.set(file, (variants = new Map()));
    let unit = variants.get(variant);
    if (unit === undefined) {
      unit = {
        renders: new RenderMemo(),
        byText: new Map(),
        textAdmission: new Admission(),
        series: new TextSeries(),
      };
      if (this.memoise) variants.set(variant, unit);
      this.hold(variant.length);
    }
    return unit as Unit<T>;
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
      (outcome) => this.hold(outcome.error || unit.byText.size > textsKept ? 0 : outcome.textLength),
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
      draft = render();
      const content = this.contentOf(unit, draft, interpret, context.compilation.reads);
      return { content, locate: draft.locate, source: draft.source, textLength: draft.text?.length ?? 0 };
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

  private contentOf<T>(unit: Unit<T>, draft: Draft, interpret: Interpreter<T>, reads: ReadLog): T {
    // Looking a text up means hashing it, which is wasted on a file that never repeats itself.
    const text = unit.textAdmission.isWorthTrying() ? draft.text : undefined;
    const known = text === undefined ? undefined : unit.byText.get(text);
    if (known !== undefined && reads.replay(known.reads)) {
      unit.textAdmission.noteHit();
      meter.step(known.steps);
      return known.content;
    }
    const { steps } = meter;
    const mark = reads.mark();
    const content = interpret(freeze(draft.finish(unit.series)));
    if (text !== undefined && !reads.isVolatileSince(mark) && unit.textAdmission.admits()) {
      unit.byText.set(text, { content, steps: meter.steps - steps, reads: reads.since(mark) });
      this.hold(text.length);
    }
    return content;
  }

  private hold(length: number): void {
    this.textHeld += length + ENTRY_OVERHEAD;
  }
}

function spanOf(error: unknown, draft: Draft | undefined): Span | undefined {
  return error instanceof FaultAtPath ? draft?.locate(error.path) : undefined;
}
