// Moves an environment's readers to a run that has passed the gate, with no step that grows with the fleet:
// fill the next slots, change the route, then fold the next slots into the current ones.
import type { Rollout, Stage } from "../release/release.js";
import { commitsOf, haveSameTrees, treeCommitsOf } from "../release/snapshot.js";
import { prependCommands } from "./encryption/sealed-list.js";
import { keys } from "./keys.js";
import { planNames } from "./names.js";
import { environmentOf } from "./record.js";
import { firstSeen } from "./reporting/failures.js";
import { findNewReports } from "./reporting/reports.js";
import { discardRun, type Run } from "./runs.js";
import { type Command, compareAndSet, type Guard, runScript, setFields } from "./script.js";
import {
  endRuns,
  markingOf,
  noteRelease,
  type Switch,
  type SwitchPlan,
  setHolds,
  setLabel,
  setRollout,
  setRouted,
  stateIs,
} from "./state.js";
import type { Store } from "./store.js";
import { MOST_MINIONS_IN_AN_ENTRY, streamTerms } from "./stream.js";
import { noteLook } from "./verdicts.js";
import { type EnvironmentView, viewEnvironment } from "./view.js";

/** Of `pillarline:` in the config. */
export interface SwitchSettings {
  readonly batch_size: number;
  readonly run_history: number;
  readonly failure_history: number;
  readonly kept_versions: number;
}

const OTHERS_AT_ONCE = 1000;

/** From here on the run needs no owner. Returns false if it can no longer go out. */
export function beginSwitch(
  store: Store,
  view: EnvironmentView,
  run: Run,
  plan: SwitchPlan,
): Promise<boolean> {
  const generation = String(Number(view.state.generation ?? 0) + 1);
  return compareAndSet(store, run.guards, [
    ...endRuns(run.env),
    [
      "HSET",
      keys.of(run.env, "state"),
      "switch",
      run.id,
      "switch_plan",
      JSON.stringify({ ...plan, generation }),
    ],
    ["PERSIST", keys.run(run.id)],
  ]);
}

/**
 * Takes the environment's switch, if it has one, from wherever it stands to its end. Each slice uses up its own
 * work in Redis, so any number of processes can do this at once, and after any crash or failover.
 */
export async function completeSwitch(store: Store, env: string, settings: SwitchSettings): Promise<void> {
  for (let view; (view = await viewEnvironment(store, env)).switch; ) {
    const { switch: current, state } = view;
    if (current.isRouted) await fold(store, view, current, settings);
    else if (current.generation === state.generation) await fillAndRoute(store, view, current, settings);
    else await takeBack(store, view, current, settings);
  }
}

/** Runs a script until it has nothing left. Returns false if a guard ceases to hold. */
async function inSlices(
  store: Store,
  script: string,
  args: readonly (string | number)[],
  guards: readonly Guard[],
): Promise<boolean> {
  for (;;) {
    const left = await runScript<number | null>(store, script, args, guards);
    if (!left) return left === 0;
  }
}

const sliceOf = ({ batch_size }: SwitchSettings): number => Math.min(batch_size, MOST_MINIONS_IN_AN_ENTRY);

const isDrained = (...collections: readonly string[]): Guard => ["EXISTS", ...collections, "0"];

async function fillAndRoute(
  store: Store,
  { env, state, rollout }: EnvironmentView,
  current: Switch,
  settings: SwitchSettings,
): Promise<void> {
  const { id, routed, step, summary } = current;
  const guards = stateIs(env, state, "switch", "generation", "published");
  const marking = markingOf(step ? step.rollout : rollout);
  const args = [env, id, routed.run, sliceOf(settings), step?.of.id ?? "", ...marking];
  if (!(await inSlices(store, "fill", args, guards))) return;

  const view = await viewEnvironment(store, env);
  const { now } = view;
  const startedAt = Date.parse(summary.startedAt);
  const writes: Command[] = [
    ...setFields(keys.environment(env), {
      run: routed.run,
      commits: JSON.stringify(commitsOf(routed.snapshot)),
      tree_commits: JSON.stringify(treeCommitsOf(routed.snapshot)),
      published_at: now,
      refreshed_at: current.refreshedAt,
      changed_at: current.isForGrainsOnly ? undefined : now,
    }),
    ...setLabel(view, current.label),
    ...setRouted(env, routed),
    ...setHolds(env, state, current.holds),
    ...setFields(keys.of(env, "state"), {
      recompiled: summary.recompiled,
      refreshed_at: current.refreshedAt,
      retry_ms: current.retryMs ?? null,
      config_run: current.isChangedByConfig ? routed.run : undefined,
    }),
    ...prependCommands(
      store,
      "history",
      env,
      [{ ...summary, durationMs: now - startedAt }],
      settings.run_history,
    ),
    noteLook(env, startedAt),
    ...noteRelease(env),
  ];
  const naming = current.names && (await planNames(store, view, current.names));
  writes.push(...(naming?.writes ?? []));
  guards.push(...(naming?.guards ?? []));
  if (step) writes.push(...setRollout(env, step.rollout && withStartTimes(step.rollout, now)));
  if (step && !step.rollout) writes.push(["UNLINK", keys.run(step.of.id)]);
  if (current.isForEveryone) writes.push(["UNLINK", keys.of(env, "listings")]);
  if ((view.routed?.lacks && !routed.lacks) || !haveSameTrees(view.routed?.snapshot, routed.snapshot)) {
    const most = Math.max(settings.run_history, settings.kept_versions);
    writes.push(
      [
        "LPUSH",
        keys.of(env, "versions"),
        JSON.stringify({ run: (step?.of ?? routed).run, snapshot: routed.snapshot }),
      ],
      ["LTRIM", keys.of(env, "versions"), 0, most - 1],
    );
  }
  await compareAndSet(store, [...guards, isDrained(keys.staged(id, "records"))], writes);
}

function withStartTimes(rollout: Rollout, now: number): Rollout {
  const start = (stage: Stage) => (stage.number <= rollout.stage ? { startedAt: now, ...stage } : stage);
  return { ...rollout, stages: rollout.stages.map(start) };
}

async function fold(
  store: Store,
  view: EnvironmentView,
  current: Switch,
  settings: SwitchSettings,
): Promise<void> {
  const { env, state } = view;
  const { id, step, asOf, summary } = current;
  const environment = environmentOf(
    { rollout: step?.rollout ? String(step.of.run) : undefined },
    view.environment,
  );
  const guards = stateIs(env, state, "switch", "published");
  const { caps, fields } = await streamTerms(store, { env, environment }, sliceOf(settings));
  const since = JSON.stringify(firstSeen(environment, Number(environment.published_at)));
  const args = [env, id, sliceOf(settings), since, step?.rollout?.id ?? "", ...caps, ...fields];
  if (!(await inSlices(store, "fold", args, guards))) return;
  guards.push(isDrained(keys.staged(id, "entries")));
  if (!(await inSlices(store, "fold-rest", [env, id, OTHERS_AT_ONCE, asOf], guards))) return;

  const most = settings.failure_history;
  const reports = summary.failed ? await findNewReports(store, env, Number(environment.run), most) : [];
  await finish(store, env, id, guards, prependCommands(store, "past-failures", env, reports, most));
  if (step && !step.rollout) await discardRun(store, step.of.id);
}

/** An order, or another config, has come before the route changed. */
async function takeBack(
  store: Store,
  { env, state }: EnvironmentView,
  { id, step }: Switch,
  settings: SwitchSettings,
): Promise<void> {
  const guards = stateIs(env, state, "switch", "generation", "published");
  if (await inSlices(store, "unfill", [env, id, sliceOf(settings), step?.of.id ?? ""], guards))
    await finish(store, env, id, [...guards, isDrained(keys.staged(id, "entries"))], []);
}

async function finish(
  store: Store,
  env: string,
  id: string,
  guards: readonly Guard[],
  writes: readonly Command[],
): Promise<void> {
  const close = [
    ["HDEL", keys.of(env, "state"), "switch", "switch_plan"],
    ["UNLINK", keys.run(id)],
    ...noteRelease(env),
  ];
  if (await compareAndSet(store, guards, [...writes, ...close])) await discardRun(store, id);
}
