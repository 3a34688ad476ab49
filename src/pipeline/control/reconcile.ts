import { setTimeout as sleep } from "node:timers/promises";
import { planRelease } from "../../release/plan.js";
import type { Situation } from "../../release/release.js";
import { removeEnvironment } from "../../store/environments.js";
import { environmentNamed } from "../../store/keys.js";
import { otherNamesIn, setNames } from "../../store/names.js";
import { keepStaleness } from "../../store/reporting/reports.js";
import { removeLeavers } from "../../store/seeding.js";
import { wakeFetchers } from "../../store/signals.js";
import { completeSwitch } from "../../store/switch.js";
import { confirm } from "../../store/verdicts.js";
import { viewEnvironment } from "../../store/view.js";
import { namesToServe } from "../fleet/asking.js";
import { isObsolete } from "../fleet/lapses.js";
import type { Context } from "../setup.js";
import { executeRun, type RunOptions } from "./execute.js";
import { situationOf } from "./situation.js";
import { steer } from "./steer.js";

const EDIT_POLL_MS = 25;

export interface ReconcileOptions extends RunOptions {
  /** For a process that does not wait for what is due later. */
  readonly clock?: Pick<Situation, "now" | "refreshMs">;
  /** By Redis's clock, when this service began to take reports. */
  readonly listeningSince?: number | undefined;
}

/** When to call it again: at once, within a second or so, or at the next event. */
export type NextLook = "now" | "soon" | "later";

/**
 * Makes the one release that an environment needs most, or else brings its label up to date. It works only from
 * what is in Redis, so it is safe at any time, in any number of processes, and after any crash: each write is
 * refused if another process has acted since the view.
 */
export async function reconcile(context: Context, env: string, options: ReconcileOptions): Promise<NextLook> {
  const { store, config, configDigest, ahead, log } = context;
  const view = await viewEnvironment(store, env);
  if (options.signal.aborted || view.kind === undefined || view.configInForce !== configDigest)
    return "later";
  // The gate compares with the leader's entries too.
  const switching = [view, view.leader].find((some) => some?.switch);
  if (switching) await completeSwitch(store, switching.env, config.settings);
  if (view.isEditing) await sleep(EDIT_POLL_MS);
  if (switching || view.isEditing) return "now";

  if (await steer(context, view, options.listeningSince)) return "now";

  const situation = { ...situationOf(context, view), ...options.clock };
  const { next: candidate, holds, label } = planRelease(situation);
  if (await isObsolete(context, view, candidate?.snapshot)) {
    const isRemoved = await removeEnvironment(store, env, view.registered[env] as string);
    if (isRemoved) log.info(environmentNamed(env), "environment removed");
    return isRemoved ? "later" : "soon";
  }
  const names = view.routed?.configDigest === configDigest ? namesToServe(context, view) : undefined;
  if (names && String(names) !== String(otherNamesIn(view.environment)))
    return setNames(store, view, names).then(() => "now");

  const wakeFollowers = async () => view.pins.has(env) && wakeFetchers(store);
  if (candidate) {
    const outcome = await executeRun(context, { view, situation, candidate }, options);
    if (outcome === "published" && ahead.includes(env)) await removeLeavers(store, ahead);
    const concernsFollowers = candidate.lane !== "inventory" || candidate.hold !== undefined;
    if (outcome === "held" || (outcome === "published" && concernsFollowers)) await wakeFollowers();
    return outcome === "lost" ? "later" : "now";
  }

  if (!label) return "later";
  if (!(await confirm(store, view, { holds, label }))) return "now";
  if (label.stale !== situation.stale) await wakeFollowers();
  if (label.stale && !situation.stale) await keepStaleness(store, env, config.settings.failure_history);
  return view.rollout || holds.some(({ retry }) => retry) ? "soon" : "later";
}
