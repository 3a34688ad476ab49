import { meter } from "../values/meter.js";

const PIECES_PER_BATCH = 1024;

/** Joins pieces in batches. With `+=` alone, a text of millions of short pieces takes a gigabyte. */
export class TextBuilder {
  length = 0;
  private joined = "";
  private batch: string[] = [];

  add(piece: string): void {
    this.length += piece.length;
    if (this.batch.push(piece) < PIECES_PER_BATCH) return;
    meter.stepItems(PIECES_PER_BATCH);
    this.joined = this.toString();
    this.batch = [];
  }

  toString(): string {
    return this.joined + this.batch.join("");
  }
}
