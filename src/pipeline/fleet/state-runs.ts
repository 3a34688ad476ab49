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
    const { env, rollout, environment } = await viewEnvironment(store, await environmentFor(context, name));
    const here = runs.filter((run) => run.name === name);
    const minions = here.map(({ minion }) => minion);
    const [known, stages] = await Promise.all([
      readOutcomes(store, minions),
      rollout && stagesOf(store, rollout, minions),
    ]);
    for (const { minion, what, passed, startedSecondsAgo } of here) {
      const outcomes = known.get(minion) ?? [];
      const startedAt = receivedAt - startedSecondsAgo * 1000;
      const stage = rollout?.stages.find(({ number }) => number === stages?.get(minion));
      if (rollout && stage?.startedAt !== undefined) {
        // It may have had either release.
        if (startedAt < stage.startedAt) continue;
        await noteVerdict(
          store,
          env,
          rollout,
          { minion, stage: stage.number, what },
          verdictOn(passed, new Map(outcomes).get(what)),
        );
      }
      // A failure on a rollout's release, even one that has since been taken back, must not excuse the next try.
      if (!passed && (stage?.startedAt !== undefined || startedAt < Number(environment.changed_at))) continue;
      const latest = [...outcomes.filter(([other]) => other !== what), [what, passed] as const].slice(
        -MOST_OUTCOMES,
      );
      known.set(minion, latest);
      await writeOutcomes(store, minion, latest);
    }
    if (rollout) await wakeFetchers(store, "run", [env]);
  }
}
