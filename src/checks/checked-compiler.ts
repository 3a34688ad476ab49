import type { Compiler } from "../compile/compiler.js";
import type { CompileResult, Diagnostic, Minion } from "../compile/result.js";
import { Trace } from "../inspect/explain/trace.js";
import { type Assessment, assess, type Terms } from "./assess.js";
import type { Checks } from "./read.js";

/** With an assessment if there were checks to run. */
export type CheckedResult = CompileResult & { readonly assessment?: Assessment };

/** Compiles as the service does: a minion that breaks a check at level `error` has failed. */
export class CheckedCompiler {
  constructor(
    readonly compiler: Compiler,
    readonly checks: Checks,
    private readonly terms: Terms,
  ) {}

  compile(minion: Minion): CheckedResult {
    const { checks } = this.checks;
    if (checks.length === 0) return this.compiler.compile(minion);
    const trace = new Trace(this.terms.snapshot);
    const result = this.compiler.compile(minion, trace);
    const assessment = assess(checks, { minion, result, trace }, this.terms);
    const errors = assessment.violations.flatMap(({ level, diagnostic }) =>
      level === "error" ? diagnostic : [],
    );
    const { reads } = result;
    if (errors.length === 0 && !assessment.isVolatile) return { ...result, assessment };
    const volatile = reads.volatile || assessment.isVolatile;
    if (errors.length === 0) return { ...result, assessment, reads: { ...reads, volatile } };
    // Other grains may end the failure. A good record leaves them out, so that a new check rewrites none.
    const grains = reads.grains === "all" ? "all" : [...reads.grains, ...assessment.grains];
    return {
      minion: minion.id,
      ok: false,
      errors: errors as [Diagnostic],
      warnings: result.warnings,
      reads: { ...reads, grains, volatile },
      lostSeconds: assessment.lostSeconds,
      assessment,
    };
  }
}

/** The compile's, and then those of the checks. */
export function warningsOf({ warnings, assessment }: CheckedResult): Diagnostic[] {
  const violations = assessment?.violations ?? [];
  return [
    ...warnings,
    ...violations.flatMap(({ level, diagnostic }) => (level === "warning" ? diagnostic : [])),
  ];
}
