import type { Cause } from "../../release/release.js";
import { LOG_PLACES, logKey, prependSealed, readSealed } from "../encryption/sealed-list.js";
import { resolveName } from "../names.js";
import { type Commit, readCommits } from "./commits.js";
import type { Store } from "../store.js";

export interface RunSummary {
  readonly run: number;
  /** The run that was routed when it began. Null for the first. Like `cause`, format 1 does not have it. */
  readonly parent?: number | null;
  readonly cause?: Cause;
  readonly startedAt: string;
  readonly durationMs: number;
  readonly commits: readonly string[];
  /** One that is `staged` has passed the gate, and later runs take it through the stages. */
  readonly outcome: "published" | "staged" | "held" | "lost";
  /** Of such a later run: the one that was staged. */
  readonly rollout?: number | undefined;
  /** Why a run was held or lost. */
  readonly reason?: string;
  readonly recompiled?: number;
  /** Records that were written. */
  readonly rewritten?: number;
  /** Minions that have a new pillar. */
  readonly changed?: number;
  /** Minions that are failing after the run, or would have been. */
  readonly failed?: number;
}

export async function recordRun(
  store: Store,
  env: string,
  summary: RunSummary,
  limit: number,
): Promise<void> {
  await prependSealed(store, "history", env, [summary], limit);
}

/** Newest first. */
export function readHistory(store: Store, env: string, most?: number): Promise<RunSummary[]> {
  return readSealed(store, "history", env, most);
}

/** The number of the oldest that is kept, or 0. */
export async function oldestRun(store: Store, env: string): Promise<number> {
  const stored = await store.redis.lindex(logKey("history", env), -1);
  return stored === null ? 0 : (JSON.parse(store.cipher.open(LOG_PLACES.history, stored)) as RunSummary).run;
}

export type DetailedRun = RunSummary & { readonly commitDetails: readonly Commit[] };

export async function readDetailedHistory(store: Store, name: string): Promise<DetailedRun[]> {
  const runs = await readHistory(store, await resolveName(store, name));
  const known = await readCommits(store, [...new Set(runs.flatMap(({ commits }) => commits))]);
  return runs.map((run) => ({ ...run, commitDetails: known.filter(({ id }) => run.commits.includes(id)) }));
}

export function lostReason(run: number, why: string): string {
  return `run ${run} was lost: ${why}`;
}

export function isLostReason(stale: string): boolean {
  return /^run \d+ was lost: /.test(stale);
}
