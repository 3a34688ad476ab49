// One run, from its claim to its verdict.
import { isAlteredBy, mustStop, type Objection } from "../../release/gate.js";
import { type Candidate, isWary } from "../../release/plan.js";
import type { Situation } from "../../release/release.js";
import { afterHolding, afterPassing } from "../../release/route.js";
import { commitsOf } from "../../release/snapshot.js";
import { readKeysInUse } from "../../store/encryption/key-in-force.js";
import { forgetMinions } from "../../store/environments.js";
import { environmentNamed } from "../../store/keys.js";
import { reasonFor } from "../../store/redis/errors.js";
import { lostReason, type RunSummary, recordRun } from "../../store/reporting/history.js";
import { keepHeldReports } from "../../store/reporting/reports.js";
import {
  claimRun,
  discardRun,
  isRunLive,
  noteTotal,
  RUN_LEASE_MS,
  type Run,
  readProgress,
  renewRun,
} from "../../store/runs.js";
import { readClock } from "../../store/signals.js";
import { beginSwitch, completeSwitch } from "../../store/switch.js";
import { holdRun, markLost } from "../../store/verdicts.js";
import type { EnvironmentView } from "../../store/view.js";
import { namesToServe } from "../fleet/asking.js";
import { type Dispatch, makeBatches } from "../render/batches.js";
import type { Context } from "../setup.js";
import { type Affected, findAffected, hasCheckFiles } from "./affected.js";
import type { CheckFacts } from "./check-evidence.js";
import { countAfter, judgeRun, type StagedChange } from "./judge.js";

export interface RunRequest {
  readonly view: EnvironmentView;
  readonly situation: Situation;
  readonly candidate: Candidate;
}

export interface RunOptions {
  readonly dispatch: Dispatch;
  /** Aborted at shutdown, when a run that fails is no fault of the sources or the workers. */
  readonly signal: AbortSignal;
  /** Has the data folder take what is routed now, for what must outlast Redis. */
  readonly backUp: () => Promise<void>;
}

export type RunOutcome = RunSummary["outcome"] | "held again" | "overtaken";

export async function executeRun(
  context: Context,
  request: RunRequest,
  options: RunOptions,
): Promise<RunOutcome> {
  const { store, mayStoreSecrets } = context;
  const { configDigest, snapshot, isReleased } = request.candidate;
  const run = await claimRun(store, request.view, { configDigest, snapshot, isReleased, mayStoreSecrets });
  return run ? new Execution(context, request, options, run).execute() : "overtaken";
}

interface Staged {
  readonly affected: Affected;
  readonly changes: readonly StagedChange[];
  readonly checks: CheckFacts;
  readonly endedAt: number;
}

class Execution {
  private readonly started = performance.now();

  constructor(
    private readonly context: Context,
    private readonly request: RunRequest,
    private readonly options: RunOptions,
    private readonly run: Run,
  ) {}

  async execute(): Promise<RunOutcome> {
    const { run, context } = this;
    const { store, log, config } = context;
    // A lease that runs out ends the run, which is then reported.
    const renew = () =>
      renewRun(store, run.id).catch((error: Error) =>
        log.warn({ reason: error.message }, "a run could not be renewed"),
      );
    const renewal = setInterval(() => void renew(), RUN_LEASE_MS / 4);
    let outcome: RunOutcome;
    try {
      outcome = await this.renderAndJudge();
    } catch (error) {
      if (this.options.signal.aborted) await discardRun(store, run.id);
      this.options.signal.throwIfAborted();
      return await this.lose(error);
    } finally {
      clearInterval(renewal);
    }
    if (outcome !== "published") await discardRun(store, run.id);
    else await completeSwitch(store, run.env, config.settings);
    if (outcome === "held" || run.isReleased) await this.options.backUp();
    return outcome;
  }

  private async renderAndJudge(): Promise<RunOutcome> {
    const { run, context } = this;
    const { store, config } = context;
    const { view, situation, candidate } = this.request;
    const affected = await findAffected(context, view, candidate);
    const batches = makeBatches(run, affected.minions, config.settings.batch_size);
    // Only a render worker reads checks, and one that cannot be read counts even with no minion to compile.
    if (batches.length === 0 && affected.isEveryone && (await hasCheckFiles(context, run.snapshot)))
      batches.push({ run, name: "checks", minions: [] });
    await noteTotal(store, run.id, affected.minions.length);
    if (batches.length > 0) await this.options.dispatch(run, batches);

    const progress = await readProgress(store, run.id);
    const isWhole = batches.every(({ name }) => progress.batches.has(name));
    if (!isWhole && !mustStop(run, progress, config.limits)) {
      if (await isRunLive(store, run)) throw new Error("a batch was given up");
      return "overtaken";
    }
    const facts = { run, view, candidate, affected, progress, isWary: isWary(situation) };
    const { changes, checks, objection } = await judgeRun(context, {
      ...facts,
      hasRendered: batches.length > 0,
    });
    const staged = { affected, changes, checks, endedAt: await readClock(store) };
    return objection ? this.hold(staged, objection) : this.pass(staged);
  }

  private async pass({ affected, changes, checks, endedAt }: Staged): Promise<RunOutcome> {
    const { run } = this;
    const { store } = this.context;
    const { view, situation, candidate } = this.request;
    const { fleet, excused, ...counts } = countAfter(view, changes);
    const summary = this.summarise({ outcome: "published", recompiled: affected.minions.length, ...counts });
    const hasNewConfig = view.routed !== undefined && view.routed.configDigest !== run.configDigest;
    const uniqueChecks = checks.evidence.checks.filter(({ fields }) => fields.unique !== undefined);
    const effects = { changes, failed: counts.failed, checks: { findings: checks.findings, uniqueChecks } };
    const plan = {
      ...afterPassing(situation, { candidate, run: run.number, endedAt }, effects),
      asOf: affected.asOf,
      isForEveryone: affected.isEveryone,
      isForGrainsOnly: candidate.lane === "inventory",
      // Under another store key every digest differs.
      isChangedByConfig:
        hasNewConfig && changes.some(isAlteredBy) && (await readKeysInUse(store)).former.length === 0,
      fleet,
      excused,
      names: view.routed?.configDigest === run.configDigest ? undefined : namesToServe(this.context, view),
      summary,
    };
    const isBegun =
      (await forgetMinions(store, run.env, affected.leaving, run.guards)) &&
      (await beginSwitch(store, view, run, plan));
    if (isBegun) this.log(summary);
    return isBegun ? "published" : "overtaken";
  }

  private async hold(
    { affected, changes, checks, endedAt }: Staged,
    objection: Objection,
  ): Promise<RunOutcome> {
    const { run } = this;
    const { store, config } = this.context;
    const { view, situation, candidate } = this.request;
    const verdict = afterHolding(
      situation,
      { candidate, run: run.number, endedAt },
      objection,
      checks.newFindings,
    );
    const failures = changes.flatMap(({ minion, before, after }) =>
      after?.errors && after.errors !== before?.errors ? [[minion, after.errors] as const] : [],
    );
    // Whoever sees the hold may empty Redis the next moment.
    if (!candidate.hold) await this.options.backUp();
    if (!(await holdRun(store, view, run, verdict, failures))) return "overtaken";
    if (candidate.hold) return "held again";

    const { failed } = countAfter(view, changes);
    if (failures.length + checks.newFindings.length > 0)
      await keepHeldReports(store, run.env, run.number, config.settings.failure_history);
    await this.record({
      outcome: "held",
      reason: verdict.hold.reason,
      // The other rules may have stopped the run early.
      recompiled: ["brake", "checks"].includes(objection.rule)
        ? affected.minions.length
        : changes.filter(({ after }) => after).length,
      failed,
    });
    return "held";
  }

  private async lose(error: unknown): Promise<RunOutcome> {
    const { run } = this;
    const { store, log } = this.context;
    const reason = lostReason(run.number, reasonFor(error));
    try {
      // First, since what it staged may be what has filled Redis.
      await discardRun(store, run.id);
      await markLost(store, this.request.view, reason);
      await this.record({ outcome: "lost", reason });
    } catch (second) {
      log.error({ ...environmentNamed(run.env), reason }, "run lost, and Redis could not be told");
      throw second;
    }
    return "lost";
  }

  private summarise(facts: Pick<RunSummary, "outcome"> & Partial<RunSummary>): RunSummary {
    const { view, candidate } = this.request;
    return {
      run: this.run.number,
      parent: view.routed?.run ?? null,
      cause: candidate.cause,
      startedAt: new Date(view.now).toISOString(),
      durationMs: Math.round(performance.now() - this.started),
      commits: commitsOf(candidate.snapshot),
      ...facts,
    };
  }

  private async record(facts: Pick<RunSummary, "outcome"> & Partial<RunSummary>): Promise<void> {
    const { store, config } = this.context;
    const summary = this.summarise(facts);
    await recordRun(store, this.run.env, summary, config.settings.run_history);
    this.log(summary);
  }

  private log(summary: RunSummary): void {
    const level = summary.outcome === "published" ? "info" : "error";
    this.context.log[level]({ ...environmentNamed(this.run.env), ...summary }, `run ${summary.outcome}`);
  }
}
