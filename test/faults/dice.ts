import { hash } from "node:crypto";

/** Choices that depend only on the seed, and on how many came before. */
export class Dice {
  private rolls = 0;

  constructor(private readonly seed: string) {}

  below(limit: number): number {
    return hash("sha256", `${this.seed} ${this.rolls++}`, "buffer").readUInt32BE() % limit;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)];
  }

  shuffle<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.map(() => left.splice(this.below(left.length), 1)[0]);
  }
}
