type Group = readonly string[];

export interface FileLog {
  noteFileReads(reads: Group): void;
}

/** A render that read only what the memo can compare, and so suits every minion with the same values. */
export interface SharedRender {
  /** The file itself, and what it brought in. */
  readonly files: Group;
  /** Equal for renders of one file that read the same and gave the same data, whatever its text. */
  digest(): string;
}

/** All that a compile took from a file's content. Undefined is anything at all. */
export type FileUse = Pick<SharedRender, "digest"> | "selection" | undefined;

/** The reads that one compile made in trees, by what it did with each. */
export class FileReads {
  /** Their content was not touched, or was logged again when it was. */
  private readonly lookedUp: Group[] = [];
  private readonly renders: SharedRender[] = [];
  private readonly ofSelection: Group[] = [];
  private readonly others: Group[] = [];
  /** Each check on files goes through them. */
  private all: Set<string> | undefined;

  /** For finding a file that is then read as a document, which logs its own content. */
  readonly lookUps: FileLog = { noteFileReads: (reads) => this.add(this.lookedUp, reads) };

  constructor(private readonly onRead: (reads: Group) => void) {}

  get count(): number {
    return this.others.length;
  }

  note(reads: Group): void {
    this.add(this.others, reads);
  }

  since(count: number): string[] {
    return [...distinct(this.others.slice(count))];
  }

  /** It takes the place of what was noted since `count`. */
  noteRender(render: SharedRender, count = this.count): void {
    if (count < this.others.length) this.others.length = count;
    this.renders.push(render);
    this.all = undefined;
    this.onRead(render.files);
  }

  /** Runs work whose reads count only through the SLS names that it selects. They are added to `into`. */
  selecting<T>(work: () => T, into: Group[]): T {
    const [lookedUp, renders, others] = [this.lookedUp.length, this.renders.length, this.others.length];
    const result = work();
    const selected = this.ofSelection.length;
    for (const { files } of this.renders.splice(renders)) this.ofSelection.push(files);
    for (const group of this.others.splice(others)) this.ofSelection.push(group);
    for (const group of this.lookedUp.slice(lookedUp)) into.push(group);
    for (const group of this.ofSelection.slice(selected)) into.push(group);
    return result;
  }

  [Symbol.iterator](): Iterator<string> {
    this.all ??= distinct([
      ...this.lookedUp,
      ...this.ofSelection,
      ...this.renders.map(({ files }) => files),
      ...this.others,
    ]);
    return this.all.values();
  }

  /** Has each read. */
  uses(): Map<string, FileUse> {
    const uses = new Map<string, FileUse>();
    for (const render of this.renders) {
      for (const read of render.files) {
        const earlier = uses.get(read) as SharedRender | undefined;
        uses.set(read, earlier ? { digest: () => earlier.digest() + render.digest() } : render);
      }
    }
    for (const read of distinct(this.ofSelection)) uses.set(read, uses.has(read) ? undefined : "selection");
    for (const group of this.others) for (const read of group) uses.set(read, undefined);
    for (const group of this.lookedUp)
      for (const read of group) if (!uses.has(read)) uses.set(read, undefined);
    return uses;
  }

  private add(groups: Group[], reads: Group): void {
    if (reads.length > 0) groups.push(reads);
    this.all = undefined;
    this.onRead(reads);
  }
}

export function distinct(groups: readonly Group[]): Set<string> {
  const reads = new Set<string>();
  for (const group of groups) for (const read of group) reads.add(read);
  return reads;
}
