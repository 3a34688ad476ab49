// A service that has died cannot mark anything stale. So a living one keeps putting off the time at which readers do.
import type { Redis } from "ioredis";
import type { StoredEnvironment } from "./record.js";
import { runScript } from "./script.js";

const SILENCE_MS = 20_000;

export interface Staleness {
  readonly reason: string;
  readonly seconds: number;
}

export function stalenessOf(environment: StoredEnvironment, now: number): Staleness | undefined {
  const { stale, stale_since, stale_at } = environment;
  const since = (time: string | undefined) => Math.max(0, Math.round((now - Number(time)) / 1000));
  if (stale) return { reason: stale, seconds: since(stale_since) };
  if (!(now > Number(stale_at))) return undefined;
  const reason = "no fetcher is checking the sources: it has stopped, or cannot write to Redis";
  return { reason, seconds: since(stale_at) };
}

/** One fetcher's watch over the scopes of its config. */
export class Watch {
  /** The last publish that it has seen. If Redis has an earlier one, it has lost writes. */
  private seen = { epoch: "", sequence: 0 };

  constructor(
    private readonly redis: Redis,
    private readonly identity: string,
    private readonly pollSeconds: number,
  ) {}

  /** Call it every second or so. Gives undefined if the config is not in force. */
  async checkIn(): Promise<{ now: number; staleScopes: string[] } | undefined> {
    const checkWithin = (3 * this.pollSeconds + 60) * 1000;
    const args = [this.identity, SILENCE_MS, checkWithin, this.seen.epoch, this.seen.sequence];
    const reply = await runScript<[number, string, number, string[]] | null>(this.redis, "check-in", args);
    if (!reply) return undefined;
    const [now, epoch, sequence, staleScopes] = reply;
    this.seen = { epoch, sequence };
    return { now, staleScopes };
  }

  async checkOut(): Promise<void> {
    await runScript(this.redis, "check-out", []);
  }
}
