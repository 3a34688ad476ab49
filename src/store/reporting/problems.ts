import type { Redis } from "ioredis";
import { keys } from "../keys.js";
import { milliseconds } from "../redis/commands.js";
import { runScript } from "../script.js";

/** Something wrong with a process, which belongs to no run and no minion. */
export interface Problem {
  readonly host: string;
  readonly pid: number;
  readonly reason: string;
}

export interface StoredProblem extends Problem {
  /** While the config with this identity is in force, every scope is stale for this reason, which minions can read. */
  readonly stale?: { readonly identity: string; readonly reason: string } | undefined;
}

/** A problem is forgotten unless it is noted again within this time. */
const LIFETIME_MS = 15_000;

export async function noteProblem(
  redis: Redis,
  id: string,
  problem: StoredProblem | undefined,
): Promise<void> {
  await runScript(redis, "note-problem", [id, problem ? JSON.stringify(problem) : "", LIFETIME_MS]);
}

export async function readProblems(redis: Redis): Promise<Problem[]> {
  const [time, texts] = await Promise.all([redis.time(), redis.hvals(keys.problems)]);
  return texts
    .map((text) => JSON.parse(text) as Problem & { readonly expires: number })
    .filter(({ expires }) => expires >= milliseconds(time))
    .map(({ host, pid, reason }) => ({ host, pid, reason }))
    .sort((a, b) => a.host.localeCompare(b.host) || a.pid - b.pid);
}

/** Whether the reason that a scope is stale is a problem. `markFresh` in the prelude words it. */
export function isSetupReason(stale: string): boolean {
  return stale.startsWith("the setup is at fault: ");
}
