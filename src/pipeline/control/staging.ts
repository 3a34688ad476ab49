// What a run does about a rollout: whom it starts one with, and whom a step of one moves.
import type { Change } from "../../release/gate.js";
import type { Candidate } from "../../release/plan.js";
import type { Rollout } from "../../release/release.js";
import { assignStages, EVERYONE, isStaged } from "../../release/stages.js";
import { keys } from "../../store/keys.js";
import { listOutdated, readStages, takeKept } from "../../store/rollouts.js";
import type { Run } from "../../store/runs.js";
import { scanFields } from "../../store/scan.js";
import type { EnvironmentView } from "../../store/view.js";
import { findMatching } from "../matching.js";
import type { Context } from "../setup.js";
import { type Affected, findAffected } from "./affected.js";

export async function planStages(
  { store, config }: Context,
  env: string,
  changes: readonly Change[],
): Promise<ReturnType<typeof assignStages>> {
  const settings = config.settings.rollout;
  const minions = changes.filter(isStaged).map(({ minion }) => minion);
  const matching = new Map<number, Set<string>>();
  for (const [index, { target }] of settings.entries()) {
    if (target !== undefined)
      matching.set(
        index,
        new Set(await findMatching(store, { env, target, nodegroups: config.nodegroups }, minions)),
      );
  }
  const elsewhere = changes.flatMap(({ minion, after }) => (after?.isElsewhere ? minion : []));
  return assignStages(settings, minions, matching, new Set(elsewhere));
}

/** Stages what the rollout has kept for the step. Gives whom it must compile, or undefined if the run is closed. */
export async function prepareStep(
  context: Context,
  view: EnvironmentView & { readonly rollout: Rollout },
  candidate: Candidate,
  run: Run,
): Promise<Affected | undefined> {
  const { store } = context;
  const { rollout, routed } = view;
  const to = candidate.step as number;
  const stages = await readStages(store, rollout);
  const isReached = (minion: string) => (stages.get(minion) ?? EVERYONE) <= rollout.stage;
  const [above, upTo] = [Math.min(to, rollout.stage), Math.max(to, rollout.stage)];
  const movers = new Set(
    [...stages].flatMap(([minion, stage]) => (stage > above && stage <= upTo ? minion : [])),
  );
  if (to === EVERYONE) {
    // These have the same pillar in both, and differ in what they read, say.
    for (const minion of await scanFields(store, keys.staged(rollout.id, "entries")))
      if (!isReached(minion)) movers.add(minion);
    const outdated = new Set(await listOutdated(store, rollout));
    const affected =
      outdated.size > 0 || routed?.lacks ? await findAffected(context, view, candidate) : undefined;
    for (const minion of affected?.minions ?? [])
      if (routed?.lacks || (outdated.has(minion) && !isReached(minion))) movers.add(minion);
  }
  const minions = await takeKept(store, run, rollout, [...movers], to > rollout.stage && to < EVERYONE);
  return minions && { minions, readers: new Map(), isEveryone: false, pending: new Set(), asOf: 0, leaving: [] };
}
