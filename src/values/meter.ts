import { RenderError } from "./errors.js";

/** Named as under `pillarline.limits` in the config. */
export const DEFAULT_LIMITS = {
  file_bytes: 16 * 1024 * 1024,
  text_bytes: 32 * 1024 * 1024,
  list_items: 1_000_000,
  range_items: 100_000,
  integer_digits: 4300,
  depth: 256,
  include_depth: 1000,
  yaml_nodes: 2_000_000,
  steps: 10_000_000,
  seconds: 5,
  python_seconds: 15,
  gpg_seconds: 15,
};

export type Limits = Readonly<typeof DEFAULT_LIMITS>;

export class LimitError extends RenderError {
  constructor(
    readonly limit: keyof Limits,
    what: string,
  ) {
    super(
      "limit-exceeded",
      `${what} is over the limit of ${meter.limits[limit]} (pillarline.limits.${limit})`,
    );
  }
}

const STEPS_BETWEEN_CLOCK_READS = 4096;

/** Counts the work done for one minion. Compiling is synchronous, so one meter serves the process. */
class Meter {
  limits: Limits = DEFAULT_LIMITS;
  /** Goes up whenever a result may differ next time: the clock, randomness, DNS or Python was used. */
  volatileReads = 0;
  steps = 0;

  private stepLimit = Number.POSITIVE_INFINITY;
  private deadline = Number.POSITIVE_INFINITY;
  private nextCheck = Number.POSITIVE_INFINITY;

  /** Runs `work` on a fresh allowance of steps and time. Outside it, only the size limits apply. */
  run<T>(limits: Limits, work: () => T): T {
    const outer = this.limits;
    this.limits = limits;
    this.steps = 0;
    this.stepLimit = limits.steps;
    this.deadline = performance.now() + limits.seconds * 1000;
    this.nextCheck = Math.min(STEPS_BETWEEN_CLOCK_READS, limits.steps);
    try {
      return work();
    } finally {
      this.limits = outer;
      this.stepLimit = this.deadline = this.nextCheck = Number.POSITIVE_INFINITY;
    }
  }

  /** Charges for work. Anything whose cost grows with its input charges in proportion. */
  step(count = 1): void {
    this.steps += count;
    if (this.steps > this.nextCheck) this.checkAllowance();
  }

  /** Charges for one native pass over a text. */
  stepText(length: number): void {
    this.step(length >>> 8);
  }

  /** Charges for one native pass over a list, such as a copy or a search. */
  stepItems(count: number): void {
    this.step(count >>> 4);
  }

  get millisecondsLeft(): number {
    return this.deadline - performance.now();
  }

  /** Stops the clock while waiting for gpg or Python, which have time-outs of their own. */
  offTheClock<T>(wait: () => T): T {
    const left = this.millisecondsLeft;
    try {
      return wait();
    } finally {
      this.deadline = performance.now() + left;
    }
  }

  /** Call before building a string, with the length that it will have. */
  checkText(length: number): void {
    if (length > this.limits.text_bytes) throw new LimitError("text_bytes", "the size of a text");
  }

  /** Call before building a list, with the length that it will have. */
  checkList(length: number): void {
    if (length > this.limits.list_items) throw new LimitError("list_items", "the length of a list");
  }

  checkDepth(depth: number): void {
    if (depth > this.limits.depth) throw new LimitError("depth", "the depth of nesting");
  }

  markVolatile(): void {
    this.volatileReads++;
  }

  private checkAllowance(): void {
    if (this.steps > this.stepLimit) throw new LimitError("steps", "the number of steps for this minion");
    if (this.millisecondsLeft < 0) throw new LimitError("seconds", "the time taken for this minion");
    this.nextCheck = Math.min(this.steps + STEPS_BETWEEN_CLOCK_READS, this.stepLimit);
  }
}

export const meter = new Meter();
