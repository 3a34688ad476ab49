// An environment's private hash, and the writes that change its route, its holds and its label.
//
//   published, identity, snapshot, version, lacks,
//   checks                                           the routed release
//   rollout, rollout_id                              the release that goes out in stages
//   hold, more_holds, held_run                       the holds, and the one whose failures are stored
//   claimed, latest                                  the last run's number and, until one settles, its id
//   open_snapshot                                    that run's files, unless another was open too or a minion has left
//   generation                                       a run or a switch goes on only while this stays the same
//   switch, switch_plan                              the run that is being switched to
import { randomUUID } from "node:crypto";
import { applyLabel, type Freshness, type WatchTerms } from "../release/freshness.js";
import type { Label } from "../release/plan.js";
import type { Hold, Rollout, Routed } from "../release/release.js";
import { commitsOf, type StoredSnapshot, treeCommitsOf } from "../release/snapshot.js";
import { FORMAT, keys } from "./keys.js";
import { parseList } from "./record.js";
import type { RunSummary } from "./reporting/history.js";
import { type Command, fieldIs, type Guard, setFields } from "./script.js";

export type State = Readonly<Record<string, string | undefined>>;

/** All that it takes to finish a switch, so that any fetcher can. */
export interface SwitchPlan {
  readonly routed: Routed;
  readonly holds: readonly Hold[];
  readonly label: Label;
  readonly refreshedAt: number;
  readonly retryMs?: number | undefined;
  /** Every minion that was pending at this tick is included. */
  readonly asOf: number;
  readonly isForEveryone: boolean;
  readonly isForGrainsOnly: boolean;
  readonly isChangedByConfig: boolean;
  /** How many minions it has. */
  readonly fleet: number;
  readonly excused?: number | undefined;
  /** Set if the config has changed: the environment's other names under the new one. */
  readonly names?: readonly string[] | undefined;
  /** Set for a step of a rollout: that rollout as it was, and what the step makes of it. */
  readonly step?: { readonly of: Pick<Rollout, "id" | "run">; readonly rollout: Rollout | null } | undefined;
  readonly summary: RunSummary;
}

export interface Switch extends SwitchPlan {
  readonly id: string;
  readonly generation: string;
  /** Minions read it already, and what is left is to fold it. */
  readonly isRouted: boolean;
}

type StoredHold = Omit<Hold, "configDigest" | "lane"> & Partial<Hold> & { readonly identity: string };

export function routedIn({
  published,
  identity,
  snapshot,
  version,
  lacks,
  checks,
}: State): Routed | undefined {
  if (!identity || !snapshot) return undefined;
  return {
    run: Number(published),
    configDigest: identity,
    snapshot: JSON.parse(snapshot) as StoredSnapshot,
    version,
    lacks: lacks as Routed["lacks"],
    ...(checks && (JSON.parse(checks) as Pick<Routed, "findings" | "uniqueChecks">)),
  };
}

export function rolloutIn({ rollout }: State): Rollout | undefined {
  return rollout ? (JSON.parse(rollout) as Rollout) : undefined;
}

/** What the scripts' `mark` takes. */
export function markingOf(rollout: Rollout | null | undefined): (string | number)[] {
  return rollout ? [rollout.id, rollout.run, rollout.stage] : [];
}

export function holdsIn({ hold, more_holds }: State): Hold[] {
  const stored = hold ? [JSON.parse(hold) as StoredHold, ...parseList<StoredHold>(more_holds)] : [];
  return stored.map(({ identity, ...held }) => ({ lane: "change", ...held, configDigest: identity }));
}

/** Format 1 has one hold, and always its failures. */
export function reportedRunIn(state: State): number | undefined {
  return state.held_run === undefined ? holdsIn(state)[0]?.run : Number(state.held_run);
}

export function switchIn({ switch: id, switch_plan: plan, published }: State): Switch | undefined {
  if (!id || !plan) return undefined;
  const parsed = JSON.parse(plan) as SwitchPlan & Pick<Switch, "generation">;
  return { ...parsed, id, isRouted: Number(published) === parsed.routed.run };
}

export function stateIs(env: string, state: State, ...fields: readonly string[]): Guard[] {
  return fields.map((field) => fieldIs(keys.of(env, "state"), field, state[field]));
}

export function configIs(configDigest: string | null): Guard {
  return fieldIs(keys.meta, "identity", configDigest);
}

export function isRegistered(env: string): Guard {
  return ["HEXISTS", keys.environments, env, "1"];
}

/** Keeps every open run, and a switch that is not yet routed, from going out. */
export function endRuns(env: string): Command[] {
  const state = keys.of(env, "state");
  return [
    ["HINCRBY", state, "generation", 1],
    ["HDEL", state, "latest"],
  ];
}

/** Shows the backup that it has more to save, and a fetcher that Redis has lost writes if it goes back. */
export function noteRelease(env: string): Command[] {
  return [
    ["HINCRBY", keys.meta, "releases", 1],
    ["HSET", keys.changes, env, randomUUID()],
  ];
}

/** Tells a sweep of unused files that is under way to stop. */
export const NOTE_NEW_ROOT: Command = ["HINCRBY", keys.meta, "root-changes", 1];

export function setRouted(env: string, routed: Routed): Command[] {
  const { run, configDigest, snapshot, version, lacks, findings = [], uniqueChecks = [] } = routed;
  return setFields(keys.of(env, "state"), {
    published: run,
    identity: configDigest,
    snapshot: JSON.stringify(snapshot),
    version: version ?? null,
    lacks: lacks ?? null,
    checks: findings.length + uniqueChecks.length > 0 ? JSON.stringify({ findings, uniqueChecks }) : null,
  });
}

export function setRollout(env: string, rollout: Rollout | null): Command[] {
  const { run, stage = 0, snapshot = {} } = rollout ?? {};
  const [commits, tree_commits] = [commitsOf, treeCommitsOf].map((list) => JSON.stringify(list(snapshot)));
  const shown =
    stage > 0 ? JSON.stringify({ run: String(run), stage: String(stage), commits, tree_commits }) : null;
  return [
    ...setFields(keys.of(env, "state"), {
      rollout: rollout && JSON.stringify(rollout),
      rollout_id: rollout?.id ?? null,
    }),
    ...setFields(keys.environment(env), { rollout: shown }),
  ];
}

/** The stored failures are dropped unless they are those of the first hold. */
export function setHolds(env: string, before: State, holds: readonly Hold[]): Command[] {
  const [first, ...more] = holds.map(({ configDigest, ...hold }) => ({ ...hold, identity: configDigest }));
  const isReported = first !== undefined && first.run === reportedRunIn(before);
  const outline = (some: readonly Hold[]) => JSON.stringify(some.map(({ run, released }) => [run, released]));
  return [
    ...setFields(keys.of(env, "state"), {
      hold: first ? JSON.stringify(first) : null,
      more_holds: more.length > 0 ? JSON.stringify(more) : null,
      held_run: first ? (isReported ? first.run : 0) : null,
    }),
    ...(isReported ? [] : [["UNLINK", keys.of(env, "held-failed"), keys.of(env, "held-causes")]]),
    ...(outline(holds) === outline(holdsIn(before)) ? [] : noteRelease(env)),
  ];
}

export interface Labelled {
  readonly env: string;
  readonly now: number;
  readonly environment: Freshness;
  readonly watch?: WatchTerms | undefined;
}

export function setLabel({ env, now, environment, watch }: Labelled, label: Label): Command[] {
  return setFields(keys.environment(env), { format: FORMAT, ...applyLabel(label, environment, now, watch) });
}
