import type { ErrorCode } from "../values/errors.js";
import type { ReadLog } from "./file-space.js";
import type { Diagnostic, Minion, ReadRecord } from "./result.js";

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

/** What one minion's compile has read, and what went wrong in it. */
export class MinionRun implements ReadLog {
  readonly errors: Diagnostic[] = [];
  readonly warnings: Diagnostic[] = [];
  volatile = false;
  /** While a render is under way: where its own reads and warnings also go, for the memo. */
  capture: { readonly files: string[]; readonly warnings: Diagnostic[] } | undefined;

  private readonly files = new Set<string>();
  private grains: Set<string> | "all" = new Set();
  private reported: Set<string> | undefined;

  constructor(
    readonly minion: Minion,
    private readonly tolerated: ReadonlySet<ErrorCode>,
  ) {}

  get reads(): ReadRecord {
    const { files, grains, volatile } = this;
    return { files, grains: grains === "all" ? grains : [...grains], volatile };
  }

  noteFileReads(reads: readonly string[]): void {
    for (const read of reads) {
      this.files.add(read);
      this.capture?.files.push(read);
    }
  }

  /** With no name, every grain was read. */
  noteGrainRead(name?: string): void {
    if (name === undefined) this.grains = "all";
    else if (this.grains !== "all") this.grains.add(name);
  }

  tolerates(code: ErrorCode): boolean {
    return this.tolerated.has(code);
  }

  fail(error: Diagnostic): void {
    if (this.isNew(error)) this.errors.push(error);
  }

  /** For a fault that Salt lets pass. The caller carries on as Salt would. */
  failUnlessTolerated(fault: Diagnostic): void {
    if (this.tolerates(fault.code)) this.warn(fault);
    else this.fail(fault);
  }

  warn(warning: Diagnostic): void {
    this.capture?.warnings.push(warning);
    if (this.isNew(warning)) this.warnings.push(warning);
  }

  /** One broken file that is reached by many paths is reported once. */
  private isNew({ code, message, file, line, commit }: Diagnostic): boolean {
    const key = JSON.stringify([code, message, file, line, commit]);
    this.reported ??= new Set();
    return this.reported.size < this.reported.add(key).size;
  }
}
