import type { Bridges } from "../../compile/bridges.js";
import { Compiler } from "../../compile/compiler.js";
import type { CompileConfig } from "../../compile/config.js";
import { type FileChange, readsAffectedBy } from "../../compile/files/reads.js";
import type { Snapshot } from "../../compile/files/worktree.js";
import { STAND_INS, usedStandIns } from "../../compile/outside/outside.js";
import type { CompileResult, Diagnostic, Minion } from "../../compile/result.js";
import type { EnvironmentRequest } from "../../compile/selection.js";
import { Trace, type Traced } from "../explain/trace.js";
import { type Change, changeBetween, newAmong } from "./change.js";
import { Coverage } from "./coverage.js";
import { isWithheld, withoutChangedCode, withoutDecryption } from "./stand-ins.js";

export type SideName = "from" | "to";

export interface Side {
  readonly snapshot: Snapshot;
  /** Each side needs its own, since Python keeps a module's code by its path. */
  readonly bridges: Bridges;
}

export interface ComparisonInputs extends EnvironmentRequest {
  readonly config: CompileConfig;
  readonly from: Side;
  readonly to: Side;
  /** Every file that differs, or `all` when a whole tree came, went or changed its fault. */
  readonly changes: readonly FileChange[] | "all";
  readonly decrypt: boolean;
  readonly runCode: boolean;
  /** Told the new result of each minion that hits a limit only on the new side. */
  readonly onNewLimit?: (result: CompileResult) => void;
  /** Told of each minion on each side, straight after the compile that gave its result there. */
  readonly observe?: (side: SideName, traced: Traced) => void;
}

/** Compares minions one at a time between two snapshots, and keeps no pillar. */
export class Comparison {
  /** Minions that were compiled on both sides. The others read nothing that differs. */
  recompiled = 0;
  /** Minions that fail on both sides, with no new error. */
  stillFailing = 0;
  /** Changed minions whose templates use the time, randomness, DNS or Python. */
  volatile = 0;
  /** Of those compiled on both sides. */
  withStandIns = 0;
  private readonly coverage: Coverage;
  private readonly encrypted = new Set<string>();
  private readonly compilers: Readonly<Record<SideName, Compiler>>;
  private readonly isAffected: (read: string) => boolean;

  constructor(private readonly inputs: ComparisonInputs) {
    const { config, pillarenv, saltenv, from, to, changes } = inputs;
    const compilerOf = ({ snapshot, bridges: real }: Side): Compiler => {
      const blind = inputs.decrypt ? real : withoutDecryption(real, this.encrypted);
      const bridges = inputs.runCode ? blind : withoutChangedCode(blind, [from.snapshot, to.snapshot]);
      return new Compiler({ config, pillarenv, saltenv, snapshot, bridges });
    };
    this.compilers = { from: compilerOf(from), to: compilerOf(to) };
    this.coverage = new Coverage(changes);
    this.isAffected = changes === "all" ? () => true : readsAffectedBy(changes);
  }

  /** How many different PGP messages were compared by their ciphertext. */
  get undecrypted(): number {
    return this.encrypted.size;
  }

  /** The changed files that could not be checked for some minion that reads them, or may. */
  unchecked(): string[] {
    return this.coverage.unchecked();
  }

  compare(given: Minion): Change | undefined {
    const { changes, observe } = this.inputs;
    if (changes !== "all" && changes.length === 0) return undefined;
    const older = this.trace("from", given);
    observe?.("from", older);
    const before = older.result;
    const newer = this.mayDiffer(before) ? this.trace("to", given) : older;
    observe?.("to", newer);
    if (newer === older) {
      if (!before.ok) this.stillFailing++;
      return undefined;
    }
    this.recompiled++;
    const after = newer.result;
    if (after.lostSeconds > 0 && before.lostSeconds === 0) this.inputs.onNewLimit?.(after);
    const change = this.changeOf(before, after);
    this.coverage.note([before, after], change?.status === "not-compared");
    if (usedStandIns(after.reads.calls)) this.withStandIns++;
    if (change === undefined && !after.ok) {
      this.stillFailing++;
      this.coverage.noteFailing(after.errors);
    }
    if (change?.status === "changed" && (before.reads.volatile || after.reads.volatile)) this.volatile++;
    return change;
  }

  trace(side: SideName, given: Minion): Traced {
    const minion = { ...given, outside: { ...(given.outside ?? STAND_INS), passesRefused: true } };
    const trace = new Trace(this.inputs[side].snapshot, this.inputs.observe !== undefined);
    return { minion, trace, result: this.compilers[side].compile(minion, trace) };
  }

  private changeOf(before: CompileResult, after: CompileResult): Change | undefined {
    const known = new Set(before.warnings.filter(isRefusal).map(({ message }) => message));
    const refused = after.warnings.filter((warning) => isRefusal(warning) && !known.has(warning.message));
    if (refused.length > 0) {
      const others = newAmong(after.errors ?? [], [...(before.errors ?? []), ...this.withheldIn(after)]);
      return { status: "newly-failed", differences: [], errors: [...refused, ...others], warnings: [] };
    }
    const withheld = [after, before]
      .map((result) => this.withheldIn(result))
      .find(({ length }) => length > 0);
    if (withheld) return partialChange(before, after, withheld);
    return changeBetween(before, {
      ...after,
      warnings: after.warnings.filter((warning) => !isRefusal(warning)),
    });
  }

  /** A compile that was cut short has not read all that it would have. */
  private mayDiffer(before: CompileResult): boolean {
    if (this.inputs.changes === "all" || this.withheldIn(before).length > 0) return true;
    for (const read of before.reads.files) if (this.isAffected(read)) return true;
    return !before.ok && before.reads.volatile;
  }

  private withheldIn(result: CompileResult): Diagnostic[] {
    return result.errors?.filter((error) => isWithheld(error, this.inputs.decrypt, result)) ?? [];
  }
}

/** Here a call that the config does not allow gets a stand-in and this warning. */
const isRefusal = ({ code }: Diagnostic): boolean => code === "function-not-allowed";

/** With no pillar on one side there is nothing to compare, but another new error is still a new error. */
function partialChange(before: CompileResult, after: CompileResult, withheld: readonly Diagnostic[]): Change {
  const errors = newAmong(after.errors ?? [], [...(before.errors ?? []), ...withheld]);
  const rest = { differences: [], warnings: [] };
  return errors.length > 0
    ? { ...rest, status: "newly-failed", errors }
    : { ...rest, status: "not-compared", errors: withheld };
}
