// Which minions a run compiles, and from which files, given any rollout that is under way.
import { type Candidate, isNewer } from "../../release/plan.js";
import { withTrees } from "../../release/snapshot.js";
import { findReached, readStages } from "../../store/rollouts.js";
import type { Run } from "../../store/runs.js";
import type { EnvironmentView } from "../../store/view.js";
import { makeBatches } from "../render/batches.js";
import type { Batch } from "../render/task.js";
import type { Context } from "../setup.js";
import { type Affected, findAffected, hasCheckFiles } from "./affected.js";
import { prepareStep } from "./staging.js";

/** Undefined if the run is closed. */
export async function whomToCompile(
  context: Context,
  view: EnvironmentView,
  candidate: Candidate,
  run: Run,
): Promise<Affected | undefined> {
  const { rollout, routed } = view;
  if (!rollout) return findAffected(context, view, candidate);
  if (candidate.step === undefined) {
    // Some entries are then of the rollout's files, and it must hear of every reader.
    const affected = { ...(await findAffected(context, view, candidate)), readers: new Map() };
    if (!isNewer(candidate)) return affected;
    const stages = [...(await readStages(context.store, rollout))];
    const reached = stages.flatMap(([minion, stage]) => (stage <= rollout.stage ? minion : []));
    return { ...affected, minions: [...new Set([...affected.minions, ...reached])] };
  }
  const affected = await prepareStep(context, { ...view, rollout }, candidate, run);
  const isConfigGone = candidate.step === 0 && routed?.configDigest !== run.configDigest;
  return affected && isConfigGone ? { ...affected, minions: [], leaving: affected.minions } : affected;
}

export async function batchesFor(
  context: Context,
  view: EnvironmentView,
  candidate: Candidate,
  run: Run,
  { minions, isEveryone }: Affected,
): Promise<Batch[]> {
  const size = context.config.settings.batch_size;
  const rollout = candidate.step === undefined && !isNewer(candidate) ? view.rollout : undefined;
  const reached = await findReached(context.store, rollout, minions);
  const batches = makeBatches(
    run,
    minions.filter((minion) => !reached.has(minion)),
    size,
  );
  // Only a render worker reads checks, and one that cannot be read counts even with no minion to compile.
  if (batches.length === 0 && isEveryone && (await hasCheckFiles(context, run.snapshot)))
    batches.push({ run, name: "checks", minions: [] });
  const ahead = makeBatches(
    { ...run, snapshot: withTrees(run.snapshot, rollout?.snapshot ?? {}) },
    [...reached],
    size,
    "ahead-",
  );
  return [...batches, ...ahead.map((batch) => ({ ...batch, isAhead: true }))];
}
