import type { Dict } from "../values/dict.js";
import { encodeExactly } from "../values/json/codec.js";
import { distinct } from "./files/file-reads.js";
import type { ReadLog } from "./read-log.js";
import type { Diagnostic } from "./result.js";

/** What a minion's top files gave it, with all that went into that. While it is the same, so is all that follows. */
export class SelectionLog {
  private readonly files: (readonly string[])[] = [];
  private readonly grains = new Set<string | undefined>();
  private readonly outcomes: (() => unknown)[] = [];
  /** By environment, the names that are being compiled. */
  private readonly latest = new Map<string, ReadonlyMap<string, unknown>>();
  private isWhole = true;

  constructor(
    private readonly minionGrains: Dict,
    private readonly reads: ReadLog,
    private readonly warnings: readonly Diagnostic[],
  ) {}

  /** Runs the render of top files, or the tests of their targets. */
  during<T>(views: { readonly isChanged: boolean }, work: () => T): T {
    const { reads, warnings } = this;
    const [mark, warned] = [reads.mark(), warnings.length];
    reads.grainsSeen = this.grains;
    const result = reads.files.selecting(work, this.files);
    reads.grainsSeen = undefined;
    if (views.isChanged || !reads.hasReadOnlyFilesAndViewsSince(mark)) this.isWhole = false;
    // Even with no warning, this keeps one remote's names from passing for the next one's.
    const raised = warnings.slice(warned);
    this.outcomes.push(() => ({ raised }));
    return result;
  }

  noteSelected(env: string, selected: ReadonlyMap<string, unknown>, optional: ReadonlySet<string>): void {
    this.latest.set(env, selected);
    this.outcomes.push(() => [env, Array.from(selected.keys(), (name) => [name, optional.has(name)])]);
  }

  /** For a missing name that is optional. This log has that only for one that was itself selected. */
  noteSkipped(env: string, name: string): void {
    if (!this.latest.get(env)?.has(name)) this.isWhole = false;
  }

  describe(): string | undefined {
    if (!this.isWhole || this.grains.has(undefined)) return undefined;
    const grains = [...(this.grains as Set<string>)].sort().map((name) => {
      const value = this.minionGrains.get(name);
      return [name, value === undefined ? null : encodeExactly(value)];
    });
    return JSON.stringify([[...distinct(this.files)], grains, this.outcomes.map((outcome) => outcome())]);
  }
}
