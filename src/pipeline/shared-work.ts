interface Job<Result> {
  readonly result: Promise<Result>;
  readonly unwanted: AbortController;
  callers: number;
}

/** Calls with one key that overlap share a piece of work, which is told when the last of their callers has gone. */
export class SharedWork<Result> {
  private readonly jobs = new Map<string, Job<Result>>();

  async run(
    key: string,
    signal: AbortSignal,
    work: (unwanted: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    signal.throwIfAborted();
    const job = this.jobs.get(key) ?? this.begin(key, work);
    const forget = () => this.jobs.get(key) === job && this.jobs.delete(key);
    const leave = () => {
      if (--job.callers > 0) return;
      forget();
      job.unwanted.abort(signal.reason);
    };
    job.callers++;
    signal.addEventListener("abort", leave);
    try {
      return await job.result;
    } finally {
      signal.removeEventListener("abort", leave);
      forget();
    }
  }

  private begin(key: string, work: (unwanted: AbortSignal) => Promise<Result>): Job<Result> {
    const unwanted = new AbortController();
    const job = { result: work(unwanted.signal), unwanted, callers: 0 };
    this.jobs.set(key, job);
    return job;
  }
}
