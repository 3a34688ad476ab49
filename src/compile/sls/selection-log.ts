import { encodeExactly } from "../../values/json/codec.js";
import type { Compilation } from "../compilation.js";
import { distinct } from "../files/file-reads.js";
import type { MinionViews } from "../memo/minion-views.js";

/** What a minion's top files gave it, with all that went into that. While it is the same, so is all that follows. */
export class SelectionLog {
  private readonly files: (readonly string[])[] = [];
  private readonly grains = new Set<string | undefined>();
  private readonly outcomes: unknown[] = [];
  private isWhole = true;

  constructor(private readonly compilation: Compilation) {}

  /** Runs the render of top files, or the tests of their targets. */
  during<T>(views: MinionViews, work: () => T): T {
    const { reads, warnings } = this.compilation;
    const [mark, warned] = [reads.mark(), warnings.length];
    reads.grainsSeen = this.grains;
    const result = reads.files.selecting(work, this.files);
    reads.grainsSeen = undefined;
    if (views.isChanged || !reads.hasReadOnlyFilesAndViewsSince(mark)) this.giveUp();
    // Even with no warning, this keeps one remote's names from passing for the next one's.
    this.outcomes.push({ warnings: warnings.slice(warned) });
    return result;
  }

  noteSelected(env: string, names: Iterable<string>, optional: ReadonlySet<string>): void {
    this.outcomes.push([env], ...Array.from(names, (name) => `${Number(optional.has(name))}${name}`));
  }

  /** For a compile that takes more from its top files than this log holds. */
  giveUp(): void {
    this.isWhole = false;
  }

  describe(): string | undefined {
    if (!this.isWhole || this.grains.has(undefined)) return undefined;
    const grains = [...(this.grains as Set<string>)].sort().map((name) => {
      const value = this.compilation.minion.grains.get(name);
      return [name, value === undefined ? null : encodeExactly(value)];
    });
    return JSON.stringify([[...distinct(this.files)], grains, this.outcomes]);
  }
}
