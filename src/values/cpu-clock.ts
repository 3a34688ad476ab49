const RECENT_MS = 10;

/** Measures how long this process has really worked, which a busy machine or a pause does not add to. */
export class CpuClock {
  private wall = performance.now();
  private cpu = cpuMilliseconds();
  private cpuReadAt = this.wall;

  /** Begins a lap. The CPU time costs a system call, so a recent reading stands in, and the lap may count that much more. */
  restart(): void {
    this.wall = performance.now();
    if (this.wall - this.cpuReadAt > RECENT_MS) this.lap();
  }

  /** The milliseconds worked since the last lap. V8's helper threads count as CPU time, so the wall time caps it. */
  lap(): number {
    const { wall, cpu } = this;
    this.wall = this.cpuReadAt = performance.now();
    this.cpu = cpuMilliseconds();
    return Math.min(this.wall - wall, this.cpu - cpu);
  }
}

function cpuMilliseconds(): number {
  // oxlint-disable-next-line no-restricted-globals -- A clock, like `performance`: it does no I/O.
  const usage = typeof process === "undefined" ? undefined : process.cpuUsage();
  // The web page reads values too, and a browser has only the wall time.
  return usage ? (usage.user + usage.system) / 1000 : performance.now();
}
