// Gives a rollout the orders that no person has to: to move on once a stage is over, and to abort when it fails.
import type { Rollout } from "../../release/release.js";
import { areOfOnePush } from "../../release/orders.js";
import { currentStage, dueAt, isProven, isUnhealthy, type Tally } from "../../release/stages.js";
import { orderRollouts } from "../../store/rollouts.js";
import { readTally } from "../../store/state-runs.js";
import type { Store } from "../../store/store.js";
import { type EnvironmentView, viewEnvironment } from "../../store/view.js";
import { abortByItself } from "../orders.js";
import type { Context } from "../setup.js";

/**
 * Returns whether it gave an order.
 * @param listeningSince Engines need some time to report what has failed while no service ran.
 */
export async function steer(
  { store, config }: Context,
  view: EnvironmentView,
  listeningSince = 0,
): Promise<boolean> {
  const { rollout, now } = view;
  const stage = rollout && !rollout.order ? currentStage(rollout) : undefined;
  if (!rollout || !stage) return false;
  // The stage counts by itself too, or the many that passed before it would hide its failure.
  const [all, tally] = await Promise.all([
    readTally(store, rollout),
    readTally(store, rollout, rollout.stage),
  ]);
  if ([all, tally].some((some) => isUnhealthy(some, config.settings.rollout_abort_percent))) {
    const who =
      all.regressed === 1 ? "1 minion fails a state run" : `${all.regressed} minions fail state runs`;
    await abortByItself(store, view, `${who} that passed before`);
    return true;
  }
  const hasMissedReports = (stage.startedAt ?? now) < listeningSince && now < listeningSince + CATCH_UP_MS;
  if (hasMissedReports || now < (dueAt(stage) ?? Number.POSITIVE_INFINITY)) return false;
  if (stage.waitsForStates && !isProven(tally) && !(await isProvenElsewhere(store, view, rollout, tally)))
    return false;
  await orderRollouts(store, [view], { action: "promote" });
  return true;
}

const CATCH_UP_MS = 8000;

/** Where none of its minions asks, a rollout goes by the same push's in the environments where they do. */
async function isProvenElsewhere(
  store: Store,
  view: EnvironmentView,
  rollout: Rollout,
  tally: Tally,
): Promise<boolean> {
  const isWatched = (some: Tally) => Object.values(some).some(Boolean);
  if (isWatched(tally)) return false;
  let isProven = false;
  for (const env of Object.keys(view.registered).filter((other) => other !== view.env)) {
    const other = await viewEnvironment(store, env);
    const theirs = other.rollout ?? other.routed;
    if (!theirs || !view.routed || !areOfOnePush(view.routed, rollout, theirs)) continue;
    if (!other.rollout || other.rollout.stage > rollout.stage) isProven = true;
    else if (isWatched(await readTally(store, other.rollout))) return false;
  }
  return isProven;
}
