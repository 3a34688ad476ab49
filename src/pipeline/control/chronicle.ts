// What is recorded of a run as it is judged, so that nothing need be guessed from a later state.
import { type Candidate, isNewer } from "../../release/plan.js";
import type { Fetcher } from "../../sources/fetcher.js";
import { oldestRun } from "../../store/reporting/history.js";
import { keepFormerGrains, type PillarChange, recordChanges } from "../../store/reporting/run-changes.js";
import type { Run } from "../../store/runs.js";
import type { EnvironmentView } from "../../store/view.js";
import type { Context } from "../setup.js";
import type { StagedChange } from "./judge.js";
import { traceFailures } from "./origins.js";

interface Judged {
  readonly view: EnvironmentView;
  readonly run: Run;
  readonly candidate: Candidate;
  readonly isHeld: boolean;
}

export async function chronicle(
  context: Context,
  fetcher: Fetcher,
  { view, run, candidate, isHeld }: Judged,
  changes: readonly StagedChange[],
): Promise<void> {
  const { store } = context;
  const { env, routed, rollout } = view;
  // A hold keeps its number through every try.
  const number = (isHeld && candidate.hold?.run) || run.number;
  const changed = changes.filter(
    ({ before, after }) => before?.pillarDigest !== after?.pillarDigest || before?.errors !== after?.errors,
  );
  const from = candidate.step === 0 ? rollout : routed;
  const files = {
    from: from?.snapshot ?? null,
    to: run.snapshot,
    ahead: candidate.step === undefined && (isHeld || !isNewer(candidate)) ? rollout?.snapshot : undefined,
    configDigests: [
      from?.configDigest ?? null,
      (candidate.step === 0 && routed?.configDigest) || run.configDigest,
    ] as const,
  };
  const pillars = changed.map(
    ({ minion, before, after, hasNewGrains }): PillarChange => [
      minion,
      before?.pillarDigest ?? null,
      after?.pillarDigest ?? null,
      hasNewGrains ? 1 : 0,
    ],
  );
  await recordChanges(
    store,
    { env, run: number, oldest: await oldestRun(store, env) },
    files,
    pillars,
    run.guards,
  );
  const moved = changed.flatMap(({ minion, before, after, hasNewGrains }) =>
    hasNewGrains && before && after ? minion : [],
  );
  if (!isHeld || !candidate.hold) await keepFormerGrains(store, env, moved);
  // Those of a step came with the rollout.
  if (candidate.step === undefined) await traceFailures(context, fetcher, { view, run, number }, changed);
}
