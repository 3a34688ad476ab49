import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import { hashRead } from "./index-entry.js";
import { keys, scopeNamed } from "./keys.js";
import { execute } from "./redis/commands.js";
import { type ScopeView, viewGuard } from "./scopes.js";
import { runScript } from "./script.js";
import { isStoredTree, type StoredSnapshot } from "./trees.js";

/** One attempt to bring a scope up to a snapshot. Nothing that it stages shows until it publishes. */
export interface Run {
  readonly id: string;
  readonly number: number;
  readonly identity: string;
  readonly scope: string;
  readonly snapshot: StoredSnapshot;
}

/** A run whose owner has not renewed it for this long is dead, and what it staged is collected. */
export const RUN_LEASE_MS = 60_000;

/** Returns undefined if the view is out of date. */
export async function claimRun(
  redis: Redis,
  identity: string,
  view: ScopeView,
  snapshot: StoredSnapshot,
): Promise<Run | undefined> {
  const id = randomUUID();
  const args = [...viewGuard(identity, view), id, JSON.stringify(snapshot), RUN_LEASE_MS];
  const number = await runScript<number>(redis, "claim-run", args);
  return number === 0 ? undefined : { id, number, identity, scope: view.scope, snapshot };
}

export async function renewRun(redis: Redis, id: string): Promise<void> {
  await redis.pexpire(keys.run(id), RUN_LEASE_MS);
}

export async function discardRun(redis: Redis, id: string): Promise<void> {
  await runScript(redis, "discard-run", [id]);
}

/** Whether work for this run could still be published. */
export async function isRunLive(redis: Redis, run: Run): Promise<boolean> {
  return (await runScript(redis, "is-run-live", [run.id, run.identity])) === 1;
}

/** Throws if Redis is full. The queue would only fall silent. */
export async function checkRoom(redis: Redis): Promise<void> {
  await runScript(redis, "check-room", []);
}

export interface Progress {
  /** The number of minions in each finished batch, by the batch's name. */
  readonly batches: ReadonlyMap<string, number>;
  readonly failure: string | undefined;
  /** How many minions the run has to compile. Undefined until it is planned, and once it is closed. */
  readonly total: number | undefined;
  readonly startedAt: number;
}

const BATCH_FIELD = "batch:";

export async function noteBatchDone(redis: Redis, id: string, batch: string, minions: number): Promise<void> {
  await runScript(redis, "note-progress", [id, BATCH_FIELD + batch, minions]);
}

export async function noteTotal(redis: Redis, id: string, minions: number): Promise<void> {
  await runScript(redis, "note-progress", [id, "total", minions]);
}

export async function noteBatchLost(redis: Redis, id: string, reason: string): Promise<void> {
  await runScript(redis, "note-progress", [id, "failure", reason]);
}

export async function readProgress(redis: Redis, id: string): Promise<Progress> {
  const fields = await redis.hgetall(keys.run(id));
  const done = Object.entries(fields).filter(([field]) => field.startsWith(BATCH_FIELD));
  return {
    batches: new Map(done.map(([field, minions]) => [field.slice(BATCH_FIELD.length), Number(minions)])),
    failure: fields.failure,
    total: fields.total === undefined ? undefined : Number(fields.total),
    startedAt: Number(fields.started_at),
  };
}

/** The minions that became pending after tick `since`, and the tick up to which that is complete. */
export async function readPending(
  redis: Redis,
  scope: string,
  since = 0,
): Promise<{ minions: string[]; asOf: number }> {
  const [clock, minions] = await execute<[string | null, string[]]>(
    redis.multi().hget(keys.meta, "clock").zrangebyscore(keys.of(scope, "pending"), `(${since}`, "+inf"),
  );
  return { minions, asOf: Number(clock) };
}

export async function findReaders(redis: Redis, scope: string, reads: readonly string[]): Promise<string[]> {
  const hashes = reads.map(hashRead);
  const readers: string[] = [];
  let cursor = "0";
  do {
    const [next, minions] = await runScript<[string, string[]]>(redis, "find-readers", [
      scope,
      cursor,
      ...hashes,
    ]);
    readers.push(...minions);
    cursor = next;
  } while (cursor !== "0");
  return readers;
}

export function treeCommitsOf(snapshot: StoredSnapshot): (string | null)[] {
  return Object.values(snapshot).map((tree) => (isStoredTree(tree) && tree.commit) || null);
}

export function commitsOf(snapshot: StoredSnapshot): string[] {
  return [...new Set(treeCommitsOf(snapshot))].filter((commit) => commit !== null);
}

export interface PublishPlan {
  /** The name of every batch of the run. */
  readonly batches: readonly string[];
  /** Minions that became pending after this tick are late: what was staged for them is not used. */
  readonly asOf: number;
  /** Whether to hear of late minions, in order to compile them and try again. */
  readonly refuseLate: boolean;
  readonly checkedAt: number;
  readonly recompiled: number;
  readonly everyone: boolean;
  /** Whether the run included every volatile minion. */
  readonly refreshed: boolean;
  /** Why the scope stays stale, if the run is not for the latest commits. */
  readonly behind?: string | undefined;
  readonly mostVersions: number;
}

export type PublishOutcome =
  | { readonly outcome: "published"; readonly rewritten: number; readonly changed: number }
  | { readonly outcome: "superseded" }
  | { readonly outcome: "late" };

export async function publishRun(redis: Redis, run: Run, publication: PublishPlan): Promise<PublishOutcome> {
  const { pillarenv = "", saltenv = "" } = scopeNamed(run.scope);
  const plan = {
    ...publication,
    pillarenv,
    saltenv,
    identity: run.identity,
    snapshot: JSON.stringify(run.snapshot),
    commits: JSON.stringify(commitsOf(run.snapshot)),
    treeCommits: JSON.stringify(treeCommitsOf(run.snapshot)),
  };
  const reply = await runScript<["published", number, number] | ["superseded" | "late"]>(redis, "publish", [
    run.id,
    JSON.stringify(plan),
  ]);
  return reply[0] === "published"
    ? { outcome: reply[0], rewritten: reply[1], changed: reply[2] }
    : { outcome: reply[0] };
}
