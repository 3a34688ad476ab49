import type { Dict } from "../values/dict.js";
import type { ErrorCode } from "../values/errors.js";
import type { CompileConfig } from "./config.js";
import { ReadLog } from "./read-log.js";
import { type Diagnostic, type Minion, SPELLING } from "./result.js";
import { SelectionLog } from "./sls/selection-log.js";
import type { Tracer } from "./tracer.js";

/** Faults that Salt lets pass. `pillarline.tolerate` may lower these to warnings, and no others. */
export const TOLERABLE_CODES = [
  "git-ref-not-found",
  "git-root-not-found",
  "top-not-found",
  "top-include-not-found",
  "class-not-found",
  "stack-config-not-found",
  "unknown-renderer",
  "unknown-ext-pillar",
  "unknown-pillarenv",
  "invalid-target",
  "unresolved-reference",
  "decrypt-failed",
  "outside-tree",
] as const satisfies readonly ErrorCode[];

/** Of errors, and of warnings, for one minion. */
const MOST_DIAGNOSTICS = 100;
const LONGEST_MESSAGE = 2000;
const LONGEST_DETAIL = 64 * 1024;

/** A message may name a key or a target, which a template can make as long as it likes. */
function shortened(diagnostic: Diagnostic): Diagnostic {
  const { message, detail } = diagnostic;
  if (message.length <= LONGEST_MESSAGE && (detail?.length ?? 0) <= LONGEST_DETAIL) return diagnostic;
  const cut = (text: string, most: number): string =>
    text.length <= most ? text : `${text.slice(0, most / 2)}…${text.slice(-most / 2)}`.toWellFormed();
  return {
    ...diagnostic,
    message: cut(message, LONGEST_MESSAGE),
    ...(detail !== undefined && { detail: cut(detail, LONGEST_DETAIL) }),
  };
}

/** One minion's compile: what it has read, and what went wrong in it. */
export class Compilation {
  readonly reads: ReadLog;
  readonly selection = new SelectionLog(this);
  readonly errors: Diagnostic[] = [];
  readonly warnings: Diagnostic[] = [];
  /** It passed a limit, or Python or gpg timed out. */
  hitLimit = false;
  /** While a render is under way: where its own warnings also go, for the memo. */
  capturedWarnings: Diagnostic[] | undefined;

  private reported: Set<string> | undefined;

  constructor(
    readonly minion: Minion,
    private readonly config: Pick<CompileConfig, "tolerate" | "saltVersion">,
    readonly tracer?: Tracer,
  ) {
    this.reads = new ReadLog(minion.saltVersion ?? config.saltVersion, minion.outside, tracer);
  }

  readExtraMinionData(): Dict | undefined {
    this.reads.noteExtraMinionDataRead();
    return this.minion.extraMinionData;
  }

  tolerates(code: ErrorCode): boolean {
    return this.config.tolerate.has(code);
  }

  fail(error: Diagnostic): void {
    this.hitLimit ||= error.code === "limit-exceeded";
    // The limit that ends a compile is always told.
    if (this.errors.length >= MOST_DIAGNOSTICS && error.code !== "limit-exceeded") return;
    const shown = shortened(error);
    if (this.isNew(shown)) this.errors.push(this.own(shown));
  }

  /** For a fault that Salt lets pass. The caller carries on as Salt would. */
  failUnlessTolerated(fault: Diagnostic): void {
    if (this.tolerates(fault.code)) this.warn(fault);
    else this.fail(fault);
  }

  warn(warning: Diagnostic): void {
    const shown = shortened(warning);
    this.capturedWarnings?.push(shown);
    if (this.warnings.length < MOST_DIAGNOSTICS && this.isNew(shown)) this.warnings.push(this.own(shown));
  }

  private own(diagnostic: Diagnostic): Diagnostic {
    const spelling = diagnostic[SPELLING];
    return spelling ? { ...diagnostic, [SPELLING]: { ...spelling, minion: this.minion.id } } : diagnostic;
  }

  /** One broken file that is reached by many paths is reported once. */
  private isNew({ code, message, file, line, commit }: Diagnostic): boolean {
    const key = JSON.stringify([code, message, file, line, commit]);
    this.reported ??= new Set();
    return this.reported.size < this.reported.add(key).size;
  }
}
