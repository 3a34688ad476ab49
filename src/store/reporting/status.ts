import type { Redis } from "ioredis";
import { type Hold, parseHold } from "../holds.js";
import { keys, scopeNamed } from "../keys.js";
import { type Pin, parsePins, pinFor } from "../pins.js";
import { parseList, type StoredEnvironment } from "../record.js";
import { type Hash, readAtOneMoment } from "../redis/commands.js";
import { commitsOf, readProgress } from "../runs.js";
import { listScopes } from "../scopes.js";
import type { StoredSnapshot } from "../trees.js";
import { stalenessOf } from "../watch.js";
import { type Commit, readCommits } from "./commits.js";
import { type Problem, readProblems } from "./problems.js";

export interface EnvironmentStatus {
  readonly pillarenv: string | null;
  readonly saltenv: string | null;
  readonly commits: readonly string[];
  readonly commitDetails: readonly Commit[];
  readonly compiled: number;
  readonly failed: number;
  readonly recompiled: number;
  readonly stale: string | null;
  readonly staleSeconds: number | null;
  readonly run: number | null;
  readonly publishedAt: string | null;
  readonly checkedAt: string | null;
  readonly pending: number;
  readonly onDemand: boolean;
  readonly progress: RunProgress | null;
  readonly held: (Pick<Hold, "run" | "reason" | "released"> & { readonly commits: readonly string[] }) | null;
  readonly pin: (Omit<Pin, "snapshot" | "run"> & { readonly commits: readonly string[] }) | null;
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

export async function readStatus(redis: Redis): Promise<Status> {
  const [scopes, problems] = await Promise.all([listScopes(redis), readProblems(redis)]);
  return { environments: await Promise.all(scopes.map((scope) => readScopeStatus(redis, scope))), problems };
}

export async function readScopeStatus(redis: Redis, scope: string): Promise<EnvironmentStatus> {
  const [now, environment, state, minions, failed, pending, pins, scopes] = await readAtOneMoment<
    [StoredEnvironment, Hash, number, number, number, Hash, Hash]
  >(redis, (reads) =>
    reads
      .hgetall(keys.environment(scope))
      .hgetall(keys.of(scope, "state"))
      .hlen(keys.of(scope, "index"))
      .hlen(keys.of(scope, "failed"))
      .zcard(keys.of(scope, "pending"))
      .hgetall(keys.pins)
      .hgetall(keys.scopes),
  );
  const hold = parseHold(state.hold);
  const trees = Object.keys(JSON.parse(state.snapshot ?? "{}") as StoredSnapshot);
  const pin = state.snapshot && pinFor(parsePins(pins, scopes), scope, trees);
  const { pillarenv = null, saltenv = null } = scopeNamed(scope);
  const progress = await readRunProgress(redis, state);
  const staleness = stalenessOf(environment, now);
  const date = (field: string | undefined) => (field ? new Date(Number(field)).toISOString() : null);
  return {
    pillarenv,
    saltenv,
    commits: parseList(environment.commits),
    commitDetails: await readCommits(redis, parseList(environment.commits)),
    compiled: minions - failed,
    failed,
    recompiled: Number(state.recompiled ?? 0),
    stale: staleness?.reason ?? (environment.run ? null : "nothing has been published yet"),
    staleSeconds: staleness?.seconds ?? null,
    run: environment.run ? Number(environment.run) : null,
    publishedAt: date(environment.published_at),
    checkedAt: date(environment.checked_at),
    pending,
    onDemand: environment.renew_at !== undefined,
    progress,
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

async function readRunProgress(
  redis: Redis,
  { latest, claimed, settled }: Hash,
): Promise<RunProgress | null> {
  if (latest === undefined || claimed === settled) return null;
  const { batches, total, startedAt } = await readProgress(redis, latest);
  if (total === undefined) return null;
  const done = [...batches.values()].reduce((sum, minions) => sum + minions, 0);
  return { run: Number(claimed), done, total, startedAt: new Date(startedAt).toISOString() };
}
