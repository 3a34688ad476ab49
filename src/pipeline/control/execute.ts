// One run, from its claim to its verdict.
import { isAlteredBy, mustStop, type Objection } from "../../release/gate.js";
import { type Candidate, isNewer, isWary } from "../../release/plan.js";
import type { Rollout, Routed, Situation } from "../../release/release.js";
import { afterHolding, afterPassing, afterStaging, afterStep } from "../../release/route.js";
import { commitsOf } from "../../release/snapshot.js";
import { EVERYONE } from "../../release/stages.js";
import { readKeysInUse } from "../../store/encryption/key-in-force.js";
import { prependCommands } from "../../store/encryption/sealed-list.js";
import { forgetMinions } from "../../store/environments.js";
import { environmentNamed } from "../../store/keys.js";
import { reasonFor } from "../../store/redis/errors.js";
import { lostReason, type RunSummary, recordRun } from "../../store/reporting/history.js";
import { keepHeldReports } from "../../store/reporting/reports.js";
import { beginRollout, markOutdated, orderRollouts } from "../../store/rollouts.js";
import {
  claimRun,
  discardRun,
  isRunLive,
  RUN_LEASE_MS,
  type Run,
  renewRun,
} from "../../store/runs.js";
import { readClock } from "../../store/signals.js";
import { setHolds, setLabel } from "../../store/state.js";
import { beginSwitch, completeSwitch } from "../../store/switch.js";
import { holdRun, markLost } from "../../store/verdicts.js";
import type { EnvironmentView } from "../../store/view.js";
import type { SourceFetcher } from "../fetch/source-fetcher.js";
import { namesToServe } from "../fleet/asking.js";
import type { Dispatch } from "../render/batches.js";
import type { Context } from "../setup.js";
import type { Affected } from "./affected.js";
import type { CheckFacts } from "./check-evidence.js";
import { chronicle } from "./chronicle.js";
import { countAfter, judgeRun, type StagedChange } from "./judge.js";
import { renderAffected } from "./rounds.js";
import { planStages } from "./staging.js";
import { whomToCompile } from "./work.js";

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
  readonly sources: SourceFetcher;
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
  readonly recompiled: number;
  readonly changes: readonly StagedChange[];
  readonly checks: CheckFacts;
  readonly endedAt: number;
}

function keptOf({ findings, evidence }: CheckFacts): Pick<Routed, "findings" | "uniqueChecks"> {
  return { findings, uniqueChecks: evidence.checks.filter(({ fields }) => fields.unique !== undefined) };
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
    if (outcome === "held" || run.isReleased || this.request.candidate.step !== undefined)
      await this.options.backUp();
    return outcome;
  }

  private async renderAndJudge(): Promise<RunOutcome> {
    const { run, context } = this;
    const { store, config } = context;
    const { view, situation, candidate } = this.request;
    if (candidate.step !== 0) await this.options.sources.vouchFor(view, candidate.snapshot);
    // An order that has been seen to work must outlast Redis.
    if (candidate.step !== undefined) await this.options.backUp();
    const affected = await whomToCompile(context, view, candidate, run);
    if (!affected) return "overtaken";
    const { dispatch } = this.options;
    const { progress, isWhole, hasRendered, recompiled } = await renderAffected(
      context,
      { view, candidate, run, affected },
      dispatch,
    );
    if (!isWhole && !mustStop(run, progress, config.limits)) {
      if (await isRunLive(store, run)) throw new Error("a batch was given up");
      return "overtaken";
    }
    const facts = { run, view, candidate, affected, progress, isWary: isWary(situation), hasRendered };
    const { changes, checks, objection } = await judgeRun(context, facts);
    const staged = { affected, recompiled, changes, checks, endedAt: await readClock(store) };
    const isMakingWay = !objection && view.rollout !== undefined && isNewer(candidate);
    if (!isMakingWay)
      await chronicle(
        context,
        this.options.sources.fetcher,
        { view, run, candidate, isHeld: !!objection },
        changes,
      );
    if (objection) return this.hold(staged, objection);
    // It is made again once everyone is back, so that it starts from what the fleet has.
    if (isMakingWay) return orderRollouts(store, [view], { action: "abort" }).then(() => "overtaken");
    return (await this.stage(staged)) ?? this.pass(staged);
  }

  /** Begins a rollout. Gives undefined if the release is for everyone at once. */
  private async stage({ recompiled, changes, checks, endedAt }: Staged): Promise<RunOutcome | undefined> {
    const { run, context } = this;
    const { store, config } = context;
    const { view, situation, candidate } = this.request;
    if (!candidate.mayStage || (await this.isUnderNewKey())) return undefined;
    const { stages, stageOf } = await planStages(context, run.env, changes);
    if (stages.length === 0) return undefined;
    const rollout: Rollout = {
      ...keptOf(checks),
      id: run.id,
      run: run.number,
      cause: candidate.cause,
      configDigest: run.configDigest,
      snapshot: run.snapshot,
      version: situation.version,
      isChangedByConfig: this.hasNewConfig && changes.some(isAlteredBy),
      stages,
      stage: 0,
      order: { action: "promote" },
    };
    const { holds, label } = afterStaging(situation, { candidate, run: run.number, endedAt }, rollout);
    const { rewritten, changed, failed } = countAfter(view, changes);
    const summary = this.summarise({
      outcome: "staged",
      recompiled,
      rewritten,
      changed,
      failed,
    });
    const writes = [
      ...setHolds(run.env, view.state, holds),
      ...setLabel(view, label),
      ...prependCommands(store, "history", run.env, [summary], config.settings.run_history),
    ];
    if (!(await beginRollout(store, run, rollout, stageOf, writes))) return "overtaken";
    this.log(summary);
    return "staged";
  }

  private get hasNewConfig(): boolean {
    const { routed } = this.request.view;
    return routed !== undefined && routed.configDigest !== this.run.configDigest;
  }

  /** Under another store key every digest differs. */
  private async isUnderNewKey(): Promise<boolean> {
    return this.hasNewConfig && (await readKeysInUse(this.context.store)).former.length > 0;
  }

  private async pass({ affected, recompiled, changes, checks, endedAt }: Staged): Promise<RunOutcome> {
    const { run } = this;
    const { store } = this.context;
    const { view, situation, candidate } = this.request;
    const { rollout } = view;
    const { step } = candidate;
    const { fleet, excused, ...counts } = countAfter(view, changes);
    const summary = this.summarise({ outcome: "published", recompiled, ...counts });
    const attempt = { candidate, run: run.number, endedAt };
    const stepped = step === undefined ? undefined : afterStep(situation, attempt);
    const { holds, label, routed, refreshedAt, retryMs } =
      stepped ?? afterPassing(situation, attempt, { changes, failed: counts.failed, checks: keptOf(checks) });
    const isChangedByConfig = stepped
      ? step === EVERYONE && rollout?.isChangedByConfig === true
      : this.hasNewConfig && changes.some(isAlteredBy) && !(await this.isUnderNewKey());
    const plan = {
      holds,
      label,
      routed,
      refreshedAt,
      retryMs,
      step: stepped && rollout && { of: { id: rollout.id, run: rollout.run }, rollout: stepped.rollout },
      asOf: affected.asOf,
      isForEveryone: affected.isEveryone,
      isForGrainsOnly: candidate.lane === "inventory",
      isChangedByConfig,
      fleet,
      excused,
      names: view.routed?.configDigest === routed.configDigest ? undefined : namesToServe(this.context, view),
      summary,
    };
    const isBegun =
      (!rollout || !!stepped || (await markOutdated(store, rollout, run, affected.minions))) &&
      (await forgetMinions(store, run.env, affected.leaving, run.guards)) &&
      (await beginSwitch(store, view, run, plan));
    if (isBegun) this.log(summary);
    return isBegun ? "published" : "overtaken";
  }

  private async hold(
    { recompiled, changes, checks, endedAt }: Staged,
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
        ? recompiled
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
      rollout: candidate.step === undefined ? undefined : view.rollout?.run,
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
    const level = ["published", "staged"].includes(summary.outcome) ? "info" : "error";
    this.context.log[level]({ ...environmentNamed(this.run.env), ...summary }, `run ${summary.outcome}`);
  }
}
