// What an engine tells of state runs: only how each ended.
import { verdictOn } from "../../release/stages.js";
import { stagesOf } from "../../store/rollouts.js";
import { wakeFetchers } from "../../store/signals.js";
import { noteVerdict, readOutcomes, writeOutcomes } from "../../store/state-runs.js";
import { viewEnvironment } from "../../store/view.js";
import type { Context } from "../setup.js";
import { environmentFor } from "./asking.js";

export interface StateRun {
  readonly minion: string;
  readonly name: string;
  /** A digest of the function and its arguments. */
  readonly what: string;
  readonly passed: boolean;
  readonly startedSecondsAgo: number;
}

const MOST_OUTCOMES = 10;

export async function noteStateRuns(
  context: Context,
  runs: readonly StateRun[],
  receivedAt: number,
): Promise<void> {
  const { store } = context;
  for (const name of new Set(runs.map((run) => run.name))) {
    const { env, rollout } = await viewEnvironment(store, await environmentFor(context, name));
    const here = runs.filter((run) => run.name === name);
    const minions = here.map(({ minion }) => minion);
    const [known, stages] = await Promise.all([
      readOutcomes(store, minions),
      rollout && stagesOf(store, rollout, minions),
    ]);
    for (const { minion, what, passed, startedSecondsAgo } of here) {
      const outcomes = known.get(minion) ?? [];
      const reachedAt = rollout?.stages.find(({ number }) => number === stages?.get(minion))?.startedAt;
      if (rollout && reachedAt !== undefined) {
        // It may have had either release.
        if (receivedAt - startedSecondsAgo * 1000 < reachedAt) continue;
        await noteVerdict(store, env, rollout, minion, verdictOn(passed, new Map(outcomes).get(what)));
        // Or the next try would be excused for the same failure.
        if (!passed) continue;
      }
      const latest = [...outcomes.filter(([other]) => other !== what), [what, passed] as const].slice(
        -MOST_OUTCOMES,
      );
      known.set(minion, latest);
      await writeOutcomes(store, minion, latest);
    }
    if (rollout) await wakeFetchers(store, "run", [env]);
  }
}
