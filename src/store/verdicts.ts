// The ways in which a look at an environment ends with no new route. Each returns false if the view is out of date.
import type { Plan } from "../release/plan.js";
import type { Hold } from "../release/release.js";
import type { Outcome } from "../release/route.js";
import { keys } from "./keys.js";
import { chunks } from "./redis/commands.js";
import type { Run } from "./runs.js";
import { type Command, compareAndSet, fieldIs } from "./script.js";
import { configIs, endRuns, isRegistered, setHolds, setLabel, stateIs } from "./state.js";
import type { Store } from "./store.js";
import type { EnvironmentView } from "./view.js";

const FAILURES_AT_ONCE = 500;

/** Whoever gave an order before this time can see what came of it. */
export function noteLook(env: string, at: number): Command {
  return ["HSET", keys.of(env, "state"), "reconciled_at", at];
}

/** For an environment that needs no run. One that is still open is for commits that were since pushed away. */
export function confirm(
  store: Store,
  view: EnvironmentView,
  { holds, label }: Pick<Plan, "holds"> & Pick<Outcome, "label">,
): Promise<boolean> {
  const { env, state, environment } = view;
  const isSettled = state.latest === undefined && holds.length === view.holds.length;
  return compareAndSet(
    store,
    [
      configIs(view.configInForce),
      isRegistered(env),
      ...stateIs(env, state, "generation", "claimed", "switch"),
      fieldIs(keys.environment(env), "stale", environment.stale),
    ],
    [
      ...(isSettled ? [] : [...endRuns(env), ...setHolds(env, state, holds)]),
      ...setLabel(view, label),
      noteLook(env, view.now),
    ],
  );
}

/** Whatever has been claimed since: two fetchers that keep losing runs must not hide each other's reason. */
export function markLost(store: Store, view: EnvironmentView, reason: string): Promise<boolean> {
  const { env, state } = view;
  return compareAndSet(
    store,
    [configIs(view.configInForce), isRegistered(env), ...stateIs(env, state, "published")],
    [...setLabel(view, { stale: reason, checkedAt: undefined }), noteLook(env, view.now)],
  );
}

/** For an order to release them. Returns false if a hold or a route has changed since its view. */
export function replaceHolds(
  store: Store,
  changes: ReadonlyMap<EnvironmentView, readonly Hold[]>,
): Promise<boolean> {
  return compareAndSet(
    store,
    [...changes.keys()].flatMap(({ env, state }) => stateIs(env, state, "hold", "more_holds", "snapshot")),
    [...changes].flatMap(([{ env, state }, holds]) => [...endRuns(env), ...setHolds(env, state, holds)]),
  );
}

/** `failures` are the cause ids that minions would newly have. Discard the run afterwards. */
export async function holdRun(
  store: Store,
  view: EnvironmentView,
  run: Run,
  { hold, holds, label }: Outcome & { readonly hold: Hold },
  failures: readonly (readonly [minion: string, errors: string])[],
): Promise<boolean> {
  const { env, state } = view;
  const writes = [...endRuns(env), ...setHolds(env, state, holds), ...setLabel(view, label)];
  if (holds[0]?.run === hold.run) {
    const [failed, causes] = [keys.of(env, "held-failed"), keys.of(env, "held-causes")];
    for (const slice of chunks(failures, FAILURES_AT_ONCE)) {
      const write = ["HSET", keys.staged(run.id, "held"), ...slice.flat()];
      if (!(await compareAndSet(store, run.guards, [write]))) return false;
    }
    writes.push(["UNLINK", failed, causes], ["HSET", keys.of(env, "state"), "held_run", hold.run]);
    if (failures.length > 0)
      writes.push(
        ["RENAME", keys.staged(run.id, "held"), failed],
        ["RENAME", keys.staged(run.id, "causes"), causes],
      );
  }
  return compareAndSet(store, run.guards, [...writes, noteLook(env, view.now)]);
}
