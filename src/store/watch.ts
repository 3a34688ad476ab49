import { hasLapsed, isKeptFresh, LOST_WRITES, SILENCE_MS } from "../release/freshness.js";
import { listEnvironments } from "./environments.js";
import { FORMAT, keys } from "./keys.js";
import type { StoredEnvironment } from "./record.js";
import { execute } from "./redis/commands.js";
import { type Command, compareAndSet, setFields } from "./script.js";
import { readClock } from "./signals.js";
import { configIs, endRuns, isRegistered, setLabel } from "./state.js";
import type { Store } from "./store.js";

/** An on-demand environment that needs nothing is looked at only this often, since there can be many. */
const QUIET_MS = 5000;

/** One fetcher's watch over the environments of its config. */
export class Watch {
  /** The last release that it has seen. If Redis has an earlier one, it has lost writes. */
  private seen = { epoch: "", releases: 0 };
  private quietUntil = new Map<string, number>();

  constructor(
    private readonly store: Store,
    private readonly configDigest: string,
    private readonly pollSeconds: number,
  ) {}

  /** A sign of life, every second or so. Gives undefined if the config is not in force. */
  async checkIn(): Promise<{ now: number; unsettled: string[] } | undefined> {
    const { store, configDigest, seen } = this;
    const [[inForce, epoch, count], registered] = await Promise.all([
      store.redis.hmget(keys.meta, "identity", "epoch", "releases"),
      store.redis.hgetall(keys.environments),
    ]);
    if (inForce !== configDigest) return undefined;
    const releases = Number(count);
    const wentBack = epoch === seen.epoch && releases < seen.releases;
    const started = performance.now();
    const quiet = [...this.quietUntil].filter(
      ([, until]) => until > started && epoch === seen.epoch && !wentBack,
    );
    const quietUntil = new Map(quiet);
    const envs = Object.keys(registered).filter((env) => !quietUntil.has(env));
    const states = await Promise.all(envs.map((env) => this.look(env)));
    const now = await readClock(store);

    const terms = { until: now + SILENCE_MS, checkWithinMs: (3 * this.pollSeconds + 60) * 1000 };
    const writes: Command[] = setFields(keys.meta, {
      "watched-until": terms.until,
      "check-within": terms.checkWithinMs,
    });
    // What was fetched before is no proof that an environment is fresh.
    if (wentBack) writes.push(["UNLINK", keys.heads]);
    for (const { env, environment, isRunning } of states) {
      if (wentBack)
        writes.push(
          ...endRuns(env),
          ...setLabel({ env, environment, now }, { stale: LOST_WRITES, checkedAt: undefined }),
        );
      if (isKeptFresh(environment, isRunning, now, terms))
        writes.push(...setFields(keys.environment(env), { format: FORMAT, stale_at: terms.until }));
    }
    if (!(await compareAndSet(store, [configIs(configDigest), ...envs.map(isRegistered)], writes)))
      return this.checkIn();
    this.seen = { epoch: epoch ?? "", releases };
    const unsettled = states.filter(
      ({ environment, isSwitching }) =>
        wentBack || isSwitching || environment.stale || hasLapsed(environment, now),
    );
    for (const state of states)
      if (registered[state.env] !== "ahead" && !unsettled.includes(state))
        quietUntil.set(state.env, started + QUIET_MS);
    this.quietUntil = quietUntil;
    return { now, unsettled: unsettled.map(({ env }) => env) };
  }

  /** Ends the watch of a process that never meant to keep one: its records are as old as they say. */
  async checkOut(): Promise<void> {
    const envs = await listEnvironments(this.store);
    await compareAndSet(
      this.store,
      [],
      [
        ["HDEL", keys.meta, "check-within"],
        ...envs.map((env) => ["HDEL", keys.environment(env), "stale_at"]),
      ],
    );
  }

  private async look(env: string) {
    const { redis } = this.store;
    const [environment, [latest, switching]] = await execute<[StoredEnvironment, (string | null)[]]>(
      redis.pipeline().hgetall(keys.environment(env)).hmget(keys.of(env, "state"), "latest", "switch"),
    );
    const run = switching ?? latest;
    const isRunning = !!run && (await redis.exists(keys.run(run))) === 1;
    return { env, environment, isRunning, isSwitching: !!switching };
  }
}
