import { stalenessOf } from "../../release/freshness.js";
import { releaseMark } from "../../release/orders.js";
import type { Hold, Pin } from "../../release/release.js";
import { commitsOf } from "../../release/snapshot.js";
import { listEnvironments } from "../environments.js";
import { keys, reportedEnvironment } from "../keys.js";
import { otherNamesIn } from "../names.js";
import { pinFor } from "../pins.js";
import { parseList } from "../record.js";
import { readProgress } from "../runs.js";
import type { Store } from "../store.js";
import { type EnvironmentView, viewEnvironment } from "../view.js";
import { type Commit, readCommits } from "./commits.js";
import { type Problem, readProblems } from "./problems.js";
import { type RolloutStatus, rolloutStatusOf } from "./rollouts.js";

export interface EnvironmentStatus {
  readonly pillarenv: string | null;
  readonly saltenv: string | null;
  /** The other requests that it serves. */
  readonly names: readonly Pick<EnvironmentStatus, "pillarenv" | "saltenv">[];
  readonly commits: readonly string[];
  readonly commitDetails: readonly Commit[];
  readonly compiled: number;
  readonly failed: number;
  /** Minions that fail here, and ask only in other environments. */
  readonly excused: number;
  readonly recompiled: number;
  readonly stale: string | null;
  readonly staleSeconds: number | null;
  readonly run: number | null;
  readonly publishedAt: string | null;
  readonly checkedAt: string | null;
  readonly pending: number;
  readonly onDemand: boolean;
  readonly progress: RunProgress | null;
  /** An order that carries this is refused once it has changed. */
  readonly release: string;
  /** Those that can be given now. */
  readonly orders: readonly ("rollback" | "pin" | "unpin" | "release" | "promote" | "abort")[];
  readonly rollout: RolloutStatus | null;
  readonly held: (Pick<Hold, "run" | "reason" | "released"> & { readonly commits: readonly string[] }) | null;
  readonly pin:
    | (Pick<Pin, "action" | "actor" | "at" | "reason"> & { readonly commits: readonly string[] })
    | null;
}

/** The run under way, in minions. */
export interface RunProgress {
  readonly run: number;
  readonly done: number;
  readonly total: number;
  readonly startedAt: string;
}

export interface Status {
  readonly environments: readonly EnvironmentStatus[];
  readonly problems: readonly Problem[];
}

export async function readStatus(store: Store): Promise<Status> {
  const [envs, problems] = await Promise.all([listEnvironments(store), readProblems(store)]);
  return { environments: await Promise.all(envs.map((env) => readEnvironmentStatus(store, env))), problems };
}

export async function readEnvironmentStatus(store: Store, env: string): Promise<EnvironmentStatus> {
  return statusOf(store, await viewEnvironment(store, env));
}

export async function statusOf(store: Store, view: EnvironmentView): Promise<EnvironmentStatus> {
  const { env, now, environment, state, routed, pins } = view;
  const [hold] = view.holds;
  const pin = routed && pinFor(pins, env, Object.keys(routed.snapshot));
  const { fleet, failed, excused, pending } = await countMinions(store, view);
  const awaiting = Math.min(await store.redis.scard(keys.of(env, "awaiting")), fleet - failed - excused);
  const progress = await readRunProgress(store, view);
  const rollout = await rolloutStatusOf(store, view);
  const staleness = stalenessOf(environment, now);
  const date = (field: string | undefined) => (field ? new Date(Number(field)).toISOString() : null);
  return {
    ...reportedEnvironment(env),
    names: otherNamesIn(environment).map(reportedEnvironment),
    commits: parseList(environment.commits),
    commitDetails: await readCommits(store, parseList(environment.commits)),
    compiled: fleet - failed - excused - awaiting,
    failed,
    excused,
    recompiled: Number(state.recompiled ?? 0),
    stale: staleness?.reason ?? (environment.run ? null : "nothing has been published yet"),
    staleSeconds: staleness?.seconds ?? null,
    run: environment.run ? Number(environment.run) : null,
    publishedAt: date(environment.published_at),
    checkedAt: date(environment.checked_at),
    pending: pending + awaiting,
    onDemand: environment.renew_at !== undefined,
    progress,
    release: markOf(view),
    orders: [
      ...(rollout ? (["promote", "abort"] as const) : []),
      ...(hold && !hold.released && !hold.isForSecrets ? (["release"] as const) : []),
      ...(pins.get(env) ? (["unpin"] as const) : routed && !pin ? (["pin"] as const) : []),
      ...(routed ? (["rollback"] as const) : []),
    ],
    rollout,
    held: hold
      ? { run: hold.run, commits: commitsOf(hold.snapshot), reason: hold.reason, released: hold.released }
      : null,
    pin: pin
      ? {
          action: pin.action,
          actor: pin.actor,
          at: pin.at,
          commits: commitsOf(pin.snapshot),
          reason: pin.reason,
        }
      : null,
  };
}

export function markOf(view: EnvironmentView): string {
  return releaseMark({ ...view, pin: view.pins.get(view.env) ?? undefined });
}

async function countMinions(
  store: Store,
  view: EnvironmentView,
): Promise<Pick<EnvironmentView, "fleet" | "failed" | "excused" | "pending">> {
  const { env, routed, switch: current } = view;
  if (routed?.lacks) return { ...view, fleet: 0, excused: 0 };
  if (!current?.isRouted) return view;
  const pending = await store.redis.zcount(keys.of(env, "pending"), `(${current.asOf}`, "+inf");
  return {
    fleet: current.fleet,
    failed: current.summary.failed ?? 0,
    excused: current.excused ?? 0,
    pending,
  };
}

async function readRunProgress(
  store: Store,
  { state: { latest, claimed } }: EnvironmentView,
): Promise<RunProgress | null> {
  if (latest === undefined) return null;
  const { batches, total, startedAt } = await readProgress(store, latest);
  if (total === undefined) return null;
  const done = [...batches.values()].reduce((sum, minions) => sum + minions, 0);
  return { run: Number(claimed), done, total, startedAt: new Date(startedAt).toISOString() };
}
