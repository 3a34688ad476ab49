import { isTerminal } from "./colour.js";

interface Terminal {
  readonly isTTY?: boolean;
  readonly columns?: number;
  write(text: string): unknown;
}

const BAR_WIDTH = 24;
/** Work that ends sooner shows no bar. */
const MILLISECONDS_BEFORE_SHOWING = 400;
const MILLISECONDS_BETWEEN_DRAWS = 100;
const ERASE_LINE = "\r\x1b[K";

/** A bar on stderr, only on a terminal. It needs no timer, so it moves during synchronous work too. */
export class Progress {
  private done = 0;
  private isShown = false;
  private nextDraw = performance.now() + MILLISECONDS_BEFORE_SHOWING;

  constructor(
    private readonly label: string,
    private total: number,
    private readonly stream: Terminal = process.stderr,
  ) {}

  advance(count = 1): void {
    this.update(this.done + count, this.total);
  }

  update(done: number, total: number): void {
    [this.done, this.total] = [Math.min(done, total), total];
    if (!isTerminal(this.stream) || performance.now() < this.nextDraw) return;
    this.nextDraw = performance.now() + MILLISECONDS_BETWEEN_DRAWS;
    const bar = "#".repeat(Math.floor((BAR_WIDTH * this.done) / (total || 1))).padEnd(BAR_WIDTH, "-");
    // A line that wraps cannot be erased.
    const line = `${this.label} [${bar}] ${this.done}/${total}`.slice(0, (this.stream.columns || 80) - 1);
    this.stream.write(ERASE_LINE + line);
    this.isShown = true;
  }

  /** Call before writing to another stream, which may be the same terminal. */
  makeWayFor(stream: { isTTY?: boolean }): void {
    if (stream.isTTY) this.clear();
  }

  clear(): void {
    if (this.isShown) this.stream.write(ERASE_LINE);
    this.isShown = false;
  }
}
