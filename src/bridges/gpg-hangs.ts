const PAUSE_MILLISECONDS = 60_000;
/** Fewer may be the fault of the messages, and must not cost the others their turn. */
const MESSAGES_THAT_BLAME_GPG = 3;

/** Keeps a gpg that hangs from costing its time limit once for each minion. One time-out changes nothing. */
export class Hangs {
  /** For each message whose last run timed out, when it may next be tried. */
  private readonly retryAt = new Map<string, number>();
  /** The messages that have timed out since gpg last finished. */
  private readonly streak = new Set<string>();
  private pausedUntil = 0;

  isPaused(message: string): boolean {
    return performance.now() < Math.max(this.pausedUntil, this.retryAt.get(message) ?? 0);
  }

  noteTimeOut(message: string): void {
    const later = performance.now() + PAUSE_MILLISECONDS;
    this.retryAt.set(message, this.retryAt.has(message) ? later : 0);
    if (this.streak.add(message).size >= MESSAGES_THAT_BLAME_GPG) this.pausedUntil = later;
  }

  noteFinish(message: string): void {
    this.retryAt.delete(message);
    this.streak.clear();
  }
}
