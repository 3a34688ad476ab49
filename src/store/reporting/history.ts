import type { Redis } from "ioredis";
import { prependSealed, readSealed } from "../encryption/sealed-list.js";
import { keys } from "../keys.js";
import { type Commit, readCommits } from "./commits.js";

export interface RunSummary {
  readonly run: number;
  readonly startedAt: string;
  readonly durationMs: number;
  readonly commits: readonly string[];
  readonly outcome: "published" | "held" | "lost";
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
  redis: Redis,
  scope: string,
  summary: RunSummary,
  limit: number,
): Promise<void> {
  await prependSealed(redis, keys.of(scope, "history"), "run", [summary], limit);
}

/** Newest first. */
export function readHistory(redis: Redis, scope: string, most?: number): Promise<RunSummary[]> {
  return readSealed(redis, keys.of(scope, "history"), "run", most);
}

export type DetailedRun = RunSummary & { readonly commitDetails: readonly Commit[] };

export async function readDetailedHistory(redis: Redis, scope: string): Promise<DetailedRun[]> {
  const runs = await readHistory(redis, scope);
  const known = await readCommits(redis, [...new Set(runs.flatMap(({ commits }) => commits))]);
  return runs.map((run) => ({ ...run, commitDetails: known.filter(({ id }) => run.commits.includes(id)) }));
}

export function lostReason(run: number, why: string): string {
  return `run ${run} was lost: ${why}`;
}

export function isLostReason(stale: string): boolean {
  return /^run \d+ was lost: /.test(stale);
}
