import { type FileChange, readsAffectedBy } from "../../compile/files/reads.js";
import type { CompileResult, Diagnostic } from "../../compile/result.js";

/** No template is expected to read these. */
const NOT_PILLAR = /\.(md|rst)$|(^|\/)(\.[^/]+|_checks\/|LICENSE$|README$)/;
const WHOLE_TREE = "a whole tree";

/** Which changed files a comparison can vouch for. */
export class Coverage {
  private readonly unread: Set<FileChange>;
  private readonly notChecked = new Set<string>();
  private isCutShort = false;

  constructor(private readonly changes: readonly FileChange[] | "all") {
    this.unread = new Set(changes === "all" ? [] : changes);
  }

  /** @param isCutShort Whether the minion was not compared, for lack of an answer, a key or code. */
  note(sides: readonly CompileResult[], isCutShort: boolean): void {
    const { changes } = this;
    this.isCutShort ||= isCutShort;
    if (changes === "all") {
      if (isCutShort) this.notChecked.add(WHOLE_TREE);
      return;
    }
    const open = isCutShort ? changes.filter(({ path }) => !this.notChecked.has(path)) : [...this.unread];
    if (open.length === 0) return;
    const reads = sides.flatMap((side) => [...side.reads.files]).filter(readsAffectedBy(open));
    for (const change of open) {
      if (!reads.some(readsAffectedBy([change]))) continue;
      this.unread.delete(change);
      if (isCutShort) this.notChecked.add(change.path);
    }
  }

  /** For a minion that fails alike on both sides. Nothing was seen of a file past its error. */
  noteFailing(errors: readonly Diagnostic[]): void {
    const broken = new Set(
      errors.flatMap(({ file, includedFrom = [] }) => [
        file,
        ...includedFrom.slice(0, -1).map((span) => span.file),
      ]),
    );
    for (const { path } of this.changes === "all" ? [] : this.changes)
      if (broken.has(path)) this.notChecked.add(path);
  }

  /** A file that nobody was seen to read may lie behind the place where a compile was cut short. */
  unchecked(): string[] {
    const hidden = this.isCutShort ? [...this.unread].filter(({ path }) => !NOT_PILLAR.test(path)) : [];
    return [...new Set([...this.notChecked, ...hidden.map(({ path }) => path)])].sort();
  }
}
