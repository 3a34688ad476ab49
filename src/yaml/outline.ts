import type { Value } from "../values/value.js";

/** One key of a block mapping as an earlier text had it. */
export interface OutlineEntry {
  /** From the start of the key to the start of the token after its value. */
  readonly source: string;
  readonly key: Value;
  readonly value: Value;
  /** The column of that next token, or -1 if the text ended. */
  readonly nextIndent: number;
  readonly nodes: number;
  /** Set when the value is itself a block mapping. */
  readonly inner: Outline | undefined;
}

export class Outline {
  readonly entries: OutlineEntry[] = [];
  readonly places = new Map<Value, number>();

  constructor(readonly column: number) {}

  add(entry: OutlineEntry): void {
    this.places.set(entry.key, this.entries.push(entry) - 1);
  }
}

/**
 * The texts that one template writes for different minions, which mostly differ in a line or two. Keys whose
 * text is as it was in an earlier one are not read again: their values are shared, and so must never be changed.
 */
export class TextSeries {
  outline: Outline | undefined;
  private count = 0;

  /** Whether to take the next text as the model. The 2nd, 16th, 256th and so on are, in case an early one was odd. */
  takesModel(): boolean {
    return ++this.count === 2 || (this.count > 2 && Number.isInteger(Math.log2(this.count) / 4));
  }
}
