// Everything that the checks and the built-in warnings find in a fleet, for `check` and `diff`.
import { isFault } from "../compile/files/worktree.js";
import { globMatcher } from "../values/fnmatch.js";
import type { Diagnostic } from "../compile/result.js";
import type { Selection } from "../compile/selection.js";
import { isWithheld } from "../inspect/diff/stand-ins.js";
import type { Traced } from "../inspect/explain/trace.js";
import { type Assessment, assess, type Claim, placeOfValue, type Terms } from "./assess.js";
import type { Check, Notice } from "./check.js";
import type { Checks } from "./read.js";
import { sameValueAt, violationOf } from "./violation.js";
import { SelectionWarnings } from "./warnings/selection.js";
import { ValueWarnings } from "./warnings/values.js";

/** One cause, with every minion that has it. One that is about the files has none. */
export interface Finding extends Notice {
  readonly minions: string[];
}

export interface AuditTerms extends Terms {
  readonly selection: Selection;
  /** The built-in warnings that are off. */
  readonly ignored: readonly string[];
}

export class Audit {
  /** By the name of a check, for how many minions it met a stand-in or an undecrypted secret. */
  readonly open = new Map<string, number>();
  /** Minions with no pillar for lack of an answer or a key. */
  readonly notCompiled: string[] = [];
  private readonly found = new Map<string, Finding>();
  private readonly byNotice = new WeakMap<Notice, Finding>();
  private readonly claims = new Map<Check, Map<string, string[]>>();
  private readonly values = new ValueWarnings();
  private readonly selections: SelectionWarnings;

  constructor(
    readonly checks: Checks,
    private readonly terms: AuditTerms,
  ) {
    this.selections = new SelectionWarnings(terms.selection, terms.snapshot, checks.checks);
    for (const diagnostic of checks.faults) this.add({ check: diagnostic.code, level: "error", diagnostic });
  }

  /** Call it straight after each compile. Gives the errors of a compile that failed by its own fault. */
  observe(traced: Traced): { assessment: Assessment; errors: readonly Diagnostic[] } {
    const { result } = traced;
    const { minion } = result;
    const assessment = assess(this.checks.checks, traced, this.terms);
    for (const violation of assessment.violations) this.add(violation, minion);
    for (const { fields } of assessment.open)
      this.open.set(fields.name, (this.open.get(fields.name) ?? 0) + 1);
    for (const claim of assessment.claims) this.claimantsOf(claim).push(minion);
    for (const warning of [...this.values.of(traced), ...this.selections.of(traced)])
      this.warn(warning, minion);

    const errors = result.errors?.filter((error) => !isWithheld(error, !this.terms.isBlind, result)) ?? [];
    if (!result.ok && errors.length === 0) this.notCompiled.push(minion);
    return { assessment, errors };
  }

  add(notice: Notice, minion?: string): void {
    let finding = this.byNotice.get(notice);
    if (!finding) {
      const { check, level, diagnostic } = notice;
      const key = JSON.stringify([check, diagnostic.message, diagnostic.file, diagnostic.line]);
      finding = this.found.get(key) ?? { check, level, diagnostic, minions: [] };
      this.found.set(key, finding);
      if (diagnostic.code === "doubtful") this.byNotice.set(notice, finding);
    }
    if (minion !== undefined && finding.minions.at(-1) !== minion) finding.minions.push(minion);
  }

  /**
   * Errors first, and among each level the cause with the most minions first.
   * @param retrace Compiles a minion again, to find the line of a value that it shares.
   */
  finish(
    retrace: (minion: string) => Traced,
    { isWholeFleet }: { readonly isWholeFleet: boolean },
  ): Finding[] {
    const duplicates: Finding[] = [];
    for (const [check, byValue] of this.claims) {
      for (const minions of [...byValue.values()].filter(({ length }) => length > 1)) {
        const traced = retrace(minions.at(-1) as string);
        const { path } = assess([check], traced, this.terms).claims[0] ?? {};
        const { diagnostic, level } = violationOf(
          check,
          sameValueAt(check.fields.unique),
          path && placeOfValue(traced, path),
        );
        duplicates.push({ check: check.fields.name, level, diagnostic, minions });
      }
    }
    for (const warning of isWholeFleet ? this.selections.ofFleet() : []) this.warn(warning);
    for (const check of isWholeFleet ? this.checks.checks : []) this.warnIfIdle(check);
    const rank = ({ level }: Finding) => Number(level !== "error");
    return [...this.found.values(), ...duplicates].sort(
      (a, b) => rank(a) - rank(b) || b.minions.length - a.minions.length,
    );
  }

  /** As after the folder that it guards has been renamed. */
  private warnIfIdle(check: Check): void {
    const { file } = check.fields;
    if (file === undefined) return;
    const isCovered = globMatcher(file);
    if (
      [...this.terms.snapshot.values()].some(
        (tree) => !isFault(tree) && tree.paths().some((path) => isCovered(path)),
      )
    )
      return;
    const { diagnostic } = violationOf(check, `no file matches ${file}, so it guards nothing`);
    this.warn({
      check: "unmatched-target",
      level: "warning",
      diagnostic: { ...diagnostic, code: "doubtful" },
    });
  }

  private warn(warning: Notice, minion?: string): void {
    if (!this.terms.ignored.includes(warning.check)) this.add(warning, minion);
  }

  private claimantsOf({ check, text }: Claim): string[] {
    const byValue = this.claims.get(check) ?? new Map<string, string[]>();
    const minions = byValue.get(text) ?? [];
    this.claims.set(check, byValue.set(text, minions));
    return minions;
  }
}
