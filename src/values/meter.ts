import { CpuClock } from "./cpu-clock.js";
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
  memory_bytes: 384 * 1024 * 1024,
  outside_calls: 200,
  answer_bytes: 8 * 1024 * 1024,
  python_seconds: 15,
  gpg_seconds: 15,
  lost_seconds: 20,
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

/** Each call to the meter is a tick, and so is each step. Few, so that work that is charged too little cannot hide. */
const TICKS_BETWEEN_CLOCK_READS = 256;
const MILLISECONDS_BETWEEN_MEMORY_READS = 10;

export interface MemoryGauge {
  /** What the process holds in objects and buffers, garbage included. */
  bytesInUse(): number;
  collectGarbage(): void;
}

const NO_GAUGE: MemoryGauge = { bytesInUse: () => 0, collectGarbage() {} };

/** Counts the work done for one minion. Compiling is synchronous, so one meter serves the process. */
class Meter {
  limits: Limits = DEFAULT_LIMITS;
  steps = 0;

  private gauge = NO_GAUGE;
  private readonly clock = new CpuClock();
  private millisecondsAllowed = Number.POSITIVE_INFINITY;
  private millisecondsCharged = 0;
  /** Spent for this minion, but not held against `limits.seconds`. */
  private millisecondsExcused = 0;
  private stepLimit = Number.POSITIVE_INFINITY;
  /** The time cannot be used up before the wall clock shows this, and that clock is the cheaper to read. */
  private deadline = Number.POSITIVE_INFINITY;
  private ticksLeft = 0;
  private nextMemoryCheck = Number.POSITIVE_INFINITY;
  /** The least memory that the process was seen to use during this run. */
  private memoryBefore = Number.POSITIVE_INFINITY;

  /** Runs `work` on a fresh allowance of steps, time and memory. Outside it, only the size limits apply. */
  run<T>(limits: Limits, work: () => T, gauge = NO_GAUGE): T {
    const outer = this.limits;
    this.gauge = gauge;
    // What a heavy minion left would otherwise count as there before the next, and add to its allowance.
    if (this.memoryBefore < Number.POSITIVE_INFINITY && this.memoryGrowth() > limits.memory_bytes / 4)
      gauge.collectGarbage();
    this.limits = limits;
    this.steps = 0;
    this.stepLimit = limits.steps;
    this.clock.restart();
    const now = performance.now();
    this.millisecondsAllowed = limits.seconds * 1000;
    this.millisecondsCharged = this.millisecondsExcused = 0;
    this.deadline = now + this.millisecondsAllowed;
    this.ticksLeft = Math.min(TICKS_BETWEEN_CLOCK_READS, limits.steps);
    this.nextMemoryCheck = now + MILLISECONDS_BETWEEN_MEMORY_READS;
    this.memoryBefore = Number.POSITIVE_INFINITY;
    try {
      return work();
    } finally {
      this.limits = outer;
      this.stepLimit =
        this.millisecondsAllowed =
        this.deadline =
        this.nextMemoryCheck =
          Number.POSITIVE_INFINITY;
    }
  }

  /** Charges for work. Anything whose cost grows with its input charges in proportion. */
  step(count = 1): void {
    this.steps += count;
    this.tick(count + 1);
  }

  /** For work that is not charged in steps, so that the limits on time and memory still reach it. */
  tick(count = 1): void {
    if (count < this.ticksLeft) this.ticksLeft -= count;
    else this.checkAllowance();
  }

  /** Charges for one native pass over a text. */
  stepText(length: number): void {
    this.step(length >>> 8);
  }

  /** Charges for one native pass over a list, such as a copy or a search. */
  stepItems(count: number): void {
    this.step(count >>> 4);
  }

  /** Of CPU time. */
  millisecondsLeft(): number {
    this.millisecondsCharged += this.clock.lap();
    const left = this.millisecondsAllowed - this.millisecondsCharged;
    this.deadline = performance.now() + left;
    return left;
  }

  hasMilliseconds(wanted: number): boolean {
    return performance.now() + wanted <= this.deadline || wanted <= this.millisecondsLeft();
  }

  /** What the last run has cost: its CPU time and its waits. */
  secondsSpent(): number {
    this.millisecondsLeft();
    return (this.millisecondsCharged + this.millisecondsExcused) / 1000;
  }

  /** Stops the clock while waiting for gpg or Python, which have time-outs of their own. */
  offTheClock<T>(wait: () => T): T {
    this.millisecondsLeft();
    const stoppedAt = performance.now();
    try {
      return wait();
    } finally {
      this.clock.lap();
      this.millisecondsExcused += performance.now() - stoppedAt;
    }
  }

  /** Gives a function that takes back the steps and time charged from now on, for work that must start again. */
  refundable(): () => void {
    this.millisecondsLeft();
    const { steps, ticksLeft, millisecondsCharged } = this;
    return () => {
      this.millisecondsExcused += this.millisecondsCharged + this.clock.lap() - millisecondsCharged;
      Object.assign(this, { steps, ticksLeft, millisecondsCharged });
    };
  }

  /** For finding the line of an error, which must work for a minion that has no steps or time left. */
  unmetered<T>(work: () => T): T {
    const { steps, stepLimit, millisecondsAllowed, deadline, ticksLeft } = this;
    this.stepLimit = this.millisecondsAllowed = Number.POSITIVE_INFINITY;
    try {
      return work();
    } finally {
      Object.assign(this, { steps, stepLimit, millisecondsAllowed, deadline, ticksLeft });
    }
  }

  /** Call before building a string, with the length that it will have. */
  checkText(length: number): void {
    if (length > this.limits.text_bytes) throw new LimitError("text_bytes", "the size of a text");
    this.tick(1 + (length >>> 10));
  }

  /** Call before building a list, with the length that it will have. */
  checkList(length: number): void {
    if (length > this.limits.list_items) throw new LimitError("list_items", "the length of a list");
    this.tick(1 + (length >>> 12));
  }

  /** Applies the limits on time and memory now. */
  checkClock(): void {
    const now = performance.now();
    if (now > this.deadline && this.millisecondsLeft() < 0)
      throw new LimitError("seconds", "the time taken for this minion");
    if (now > this.nextMemoryCheck) this.checkMemory();
  }

  checkDepth(depth: number): void {
    if (depth > this.limits.depth) throw new LimitError("depth", "the depth of nesting");
    this.tick();
  }

  private checkAllowance(): void {
    if (this.steps > this.stepLimit) throw new LimitError("steps", "the number of steps for this minion");
    this.checkClock();
    this.ticksLeft = Math.min(TICKS_BETWEEN_CLOCK_READS, this.stepLimit - this.steps) | 0;
  }

  private checkMemory(): void {
    const limit = this.limits.memory_bytes;
    // Garbage does not count. The margin keeps a minion near the limit from collecting at every check.
    if (this.memoryGrowth() > limit * 1.25) {
      this.gauge.collectGarbage();
      if (this.memoryGrowth() > limit)
        throw new LimitError("memory_bytes", "the memory used for this minion");
    }
    this.nextMemoryCheck = performance.now() + MILLISECONDS_BETWEEN_MEMORY_READS;
  }

  private memoryGrowth(): number {
    const used = this.gauge.bytesInUse();
    this.memoryBefore = Math.min(this.memoryBefore, used);
    return used - this.memoryBefore;
  }
}

export const meter = new Meter();
