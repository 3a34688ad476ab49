import { finishKeyChange } from "../../store/encryption/key-change.js";
import { expireEnvironments, listEnvironments } from "../../store/environments.js";
import { environmentNamed } from "../../store/keys.js";
import { removeLeavers } from "../../store/seeding.js";
import { readClock } from "../../store/signals.js";
import { Alarms } from "../alarm.js";
import { Backoff } from "../backoff.js";
import { Coalescer } from "../coalesce.js";
import { dropLapsedAsks } from "../fleet/lapses.js";
import { type Background, repeat } from "../lifecycle.js";
import { collectUnused } from "../manifests.js";
import { openQueue } from "../queues.js";
import type { Context } from "../setup.js";
import { dispatchToQueue } from "./dispatch.js";
import type { RunOptions } from "./execute.js";
import { Notifier } from "./notify.js";
import { reconcile } from "./reconcile.js";
import type { Upkeep } from "./upkeep.js";

/** The longest that the run of a fetcher which died waits for another. */
const REVIEW_MS = 10_000;
/** Masters get this long to report what they served while no service ran. */
const CATCH_UP_MS = 30_000;
const LAPSES_MS = 10 * 60_000;

/** The control role: it sees each release through, from its plan to its route. */
export class Controller {
  private readonly runs: Coalescer;
  private readonly notices: Coalescer;
  private readonly options: RunOptions;
  private readonly alarms: Alarms<"runs" | "tidying">;
  private readonly retries = new Backoff();
  /** The environments with a rollout, or a hold that is tried again. */
  private readonly trying = new Set<string>();
  private readonly startedAt = performance.now();
  private lapsesDueAt = 0;
  private listeningSince: number | undefined;

  constructor(
    private readonly context: Context,
    private readonly background: Background,
    private readonly upkeep: Upkeep,
    sources: RunOptions["sources"],
  ) {
    const { signal } = background;
    const queue = openQueue(context, "render");
    const notifier = new Notifier(context, signal);
    const backUp = () => upkeep.save(["routes", "baselines"], { atOnce: true });
    this.options = { dispatch: dispatchToQueue(context, queue, signal), signal, backUp, sources };
    this.alarms = new Alarms(context);
    this.runs = new Coalescer((env) => this.look(env));
    // Apart from the runs, so that a slow receiver holds none up.
    this.notices = new Coalescer((env) => notifier.check(env));
    // No report was taken while Redis was away.
    const listenAnew = () => (this.listeningSince = undefined);
    context.store.redis.on("ready", listenAnew);
    background.onStop(
      () => void context.store.redis.off("ready", listenAnew),
      () => this.runs.idle(),
      () => this.notices.idle(),
      () => queue.close(),
      () => this.alarms.clear(),
    );
  }

  start(): void {
    const { log, config } = this.context;
    const { volatile_refresh_seconds, idle_environment_seconds } = config.settings;
    const reviewMs = Math.min(REVIEW_MS, volatile_refresh_seconds * 500, idle_environment_seconds * 500);
    this.background.onStop(repeat(log, "review", reviewMs, () => this.review()));
  }

  /** With none, at them all. */
  lookAt(envs: readonly string[] = []): void {
    const looks = envs.length > 0 ? Promise.all(envs.map((env) => this.runs.run(env))) : this.reconcileAll();
    this.background.run("a run", looks);
  }

  /** Call it every second or so, with the environments that are stale or in the middle of a switch. */
  retry(unsettled: readonly string[]): void {
    for (const env of new Set([...this.retries.due(unsettled), ...this.trying]))
      if (!this.runs.isBusy(env)) this.background.run("a run", this.runs.run(env));
  }

  private async look(env: string): Promise<void> {
    const { context, background, upkeep } = this;
    // A pin is on the disk before it shows.
    const [isPrimed] = await Promise.all([upkeep.isPrimed(), upkeep.save(["pins"])]);
    if (!isPrimed) return;
    this.listeningSince ??= await readClock(context.store);
    const next = await reconcile(context, env, { ...this.options, listeningSince: this.listeningSince });
    if (next === "soon") this.trying.add(env);
    else this.trying.delete(env);
    if (next === "now") {
      background.run("a backup", upkeep.save(["routes"]));
      background.run("a run", this.runs.run(env));
    }
    background.run("a notice", this.notices.run(env));
  }

  /** Does what no event asks for: scheduled refreshes, the runs of dead fetchers, and tidying. */
  private async review(): Promise<void> {
    const { background, alarms } = this;
    if (!(await this.upkeep.isPrimed())) return;
    await alarms.of("tidying").watch("tidying Redis", background.unlessStopping(this.tidy()));
    // A run that is lost marks its environment stale. This is for one that fails before it can.
    background.run(
      "a run",
      alarms.of("runs").watch("starting a run", background.unlessStopping(this.reconcileAll())),
    );
  }

  private async tidy(): Promise<void> {
    const { store, log, configDigest, ahead, config } = this.context;
    const idleMs = config.settings.idle_environment_seconds * 1000;
    const keepsIdle = performance.now() - this.startedAt < Math.min(idleMs, CATCH_UP_MS);
    if (!keepsIdle && performance.now() >= this.lapsesDueAt) {
      await dropLapsedAsks(this.context);
      this.lapsesDueAt = performance.now() + Math.min(idleMs / 2, LAPSES_MS);
    }
    for (const env of await expireEnvironments(store, { keepsIdle }))
      log.info(environmentNamed(env), "environment expired");
    await removeLeavers(store, ahead);
    await collectUnused(this.context);
    if (await finishKeyChange(store, configDigest)) log.info("the change of store key is complete");
  }

  private async reconcileAll(): Promise<void> {
    await Promise.all((await listEnvironments(this.context.store)).map((env) => this.runs.run(env)));
  }
}
