import { holdRun } from "../../store/holds.js";
import { keys, scopeNamed } from "../../store/keys.js";
import { reasonFor } from "../../store/redis/errors.js";
import { lostReason, type RunSummary, recordRun } from "../../store/reporting/history.js";
import { keepReports } from "../../store/reporting/reports.js";
import {
  commitsOf,
  discardRun,
  noteTotal,
  type PublishOutcome,
  publishRun,
  RUN_LEASE_MS,
  type Run,
  readPending,
  renewRun,
} from "../../store/runs.js";
import { markStale, type ScopeView } from "../../store/scopes.js";
import type { Context } from "../setup.js";
import { type Dispatch, makeBatches } from "./batches.js";
import { findHarm } from "./brake.js";
import { planRun } from "./plan.js";
import type { Reachable } from "./target.js";

/** How often a run goes back for minions that changed while it ran, before it leaves them to the next. */
const CATCH_UP_ROUNDS = 3;

export interface RunRequest {
  readonly run: Run;
  /** The view under which the run was claimed. */
  readonly view: ScopeView;
  readonly target: Reachable;
  readonly refreshVolatile: boolean;
}

export interface RunOptions {
  readonly dispatch: Dispatch;
  /** Aborted at shutdown, when a run that fails is no fault of the sources or the workers. */
  readonly signal: AbortSignal;
}

/** Plans, renders and publishes. Gives undefined if another run got there first. */
export async function executeRun(
  context: Context,
  request: RunRequest,
  options: RunOptions,
): Promise<RunSummary | undefined> {
  const { redis, log, config, identity } = context;
  const { run, view } = request;
  const started = performance.now();
  const summarise = async (facts: Omit<RunSummary, "run" | "startedAt" | "durationMs" | "commits">) => {
    const summary: RunSummary = {
      run: run.number,
      startedAt: new Date(view.now).toISOString(),
      durationMs: Math.round(performance.now() - started),
      commits: commitsOf(run.snapshot),
      ...facts,
    };
    log[facts.outcome === "published" ? "info" : "error"](
      { ...scopeNamed(run.scope), ...summary },
      `run ${facts.outcome}`,
    );
    if (facts.failed) {
      await keepReports(
        redis,
        run.scope,
        config.settings.failure_history,
        ({ count, since }) => count > 0 && since.run === run.number,
      );
    }
    await recordRun(redis, run.scope, summary, config.settings.run_history);
    return summary;
  };

  const renewal = setInterval(() => void renewRun(redis, run.id).catch(() => {}), RUN_LEASE_MS / 4);
  let ending: Published | Held | undefined;
  try {
    ending = await renderAndPublish(context, request, options.dispatch);
  } catch (error) {
    options.signal.throwIfAborted();
    const reason = lostReason(run.number, reasonFor(error));
    // First, since what it staged may be what has filled Redis.
    await discardRun(redis, run.id);
    await markStale(redis, identity, view, reason);
    return await summarise({ outcome: "lost", reason });
  } finally {
    clearInterval(renewal);
    if (!ending) await discardRun(redis, run.id);
  }
  if (ending?.outcome === "held") return summarise(ending);
  return ending && summarise({ ...ending, failed: await redis.hlen(keys.of(run.scope, "failed")) });
}

type Published = Extract<PublishOutcome, { outcome: "published" }> & { readonly recompiled: number };
type Held = Required<Pick<RunSummary, "reason" | "recompiled" | "failed">> & { readonly outcome: "held" };

async function renderAndPublish(
  { redis, config }: Context,
  { run, view, target: { checkedAt, behind, mayBrake }, refreshVolatile }: RunRequest,
  dispatch: Dispatch,
): Promise<Published | Held | undefined> {
  const { everyone, ...planned } = await planRun(redis, run, view, refreshVolatile);
  const refreshed = everyone || refreshVolatile || view.volatile === 0;
  const compiled = new Set<string>();
  const names: string[] = [];

  for (let round = 0, total = 0, { minions, asOf } = planned; ; round++) {
    const batches = makeBatches(run, round, minions, config.settings.batch_size);
    await noteTotal(redis, run.id, (total += minions.length));
    if (batches.length > 0 && !(await dispatch(run, batches))) return undefined;
    for (const minion of minions) compiled.add(minion);
    for (const { name } of batches) names.push(name);

    const recompiled = compiled.size;
    const harm = mayBrake && round === 0 && (await findHarm(redis, run, config.settings.brake));
    if (harm) {
      const reason = `the brake holds run ${run.number}, which would ${harm}. Push a fix, or run "pillarline release"`;
      const failed = await holdRun(redis, run, view.now, reason);
      return failed === null ? undefined : { outcome: "held", reason, recompiled, failed };
    }
    const refuseLate = round < CATCH_UP_ROUNDS;
    const result = await publishRun(redis, run, {
      batches: names,
      asOf,
      refuseLate,
      checkedAt,
      recompiled,
      everyone,
      refreshed,
      behind,
      mostVersions: Math.max(config.settings.run_history, config.settings.kept_versions),
    });
    if (result.outcome === "published") return { ...result, recompiled };
    if (result.outcome === "superseded") return undefined;
    ({ minions, asOf } = await readPending(redis, run.scope, asOf));
  }
}
