import type { Dict } from "../values/dict.js";
import type { Value } from "../values/value.js";

/** Keys of a block mapping as an earlier text had them. */
export interface Stretch {
  /** From the start of the first key to the start of the token after the last value. */
  readonly source: string;
  /** The column of that next token, or -1 if the text ended. */
  readonly nextIndent: number;
  readonly count: number;
}

export interface OutlineEntry {
  readonly start: number;
  readonly end: number;
  readonly nextIndent: number;
  readonly key: Value;
  readonly value: Value;
  readonly nodes: number;
  /** Set when the value is itself a block mapping. */
  readonly inner: Outline | undefined;
}

export class Outline {
  readonly entries: OutlineEntry[] = [];
  readonly places = new Map<Value, number>();
  /** The places at which some later text has differed. Between them, one comparison does for many keys. */
  private readonly unsteady = new Set<number>();
  private stretches: (Stretch | undefined)[] = [];

  constructor(
    readonly column: number,
    readonly dict: Dict,
    private readonly text: string,
  ) {}

  add(entry: OutlineEntry): void {
    this.places.set(entry.key, this.entries.push(entry) - 1);
  }

  /** The longest that starts at this place, and that `isHere` finds in a later text. */
  findStretch(place: number, isHere: (stretch: Stretch) => boolean): Stretch | undefined {
    if (place >= this.entries.length) return undefined;
    const usual = (this.stretches[place] ??= this.usualStretch(place));
    if (isHere(usual)) return usual;
    if (usual.count === 1 && this.unsteady.has(place)) return undefined;
    // Halving finds the first key that differs.
    let [most, found]: [number, Stretch | undefined] = [usual.count - 1, undefined];
    while ((found?.count ?? 0) < most) {
      const shorter = this.stretch(place, ((found?.count ?? 0) + most + 1) >> 1);
      if (isHere(shorter)) found = shorter;
      else most = shorter.count - 1;
    }
    this.unsteady.add(place + most);
    this.stretches[place] = undefined;
    return found;
  }

  private usualStretch(place: number): Stretch {
    let end = place + 1;
    if (!this.unsteady.has(place)) while (end < this.entries.length && !this.unsteady.has(end)) end++;
    return this.stretch(place, end - place);
  }

  private stretch(place: number, count: number): Stretch {
    const { end, nextIndent } = this.entries[place + count - 1] as OutlineEntry;
    return { source: this.text.slice(this.entries[place]?.start, end), nextIndent, count };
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
