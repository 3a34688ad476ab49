import type { Redis } from "ioredis";
import { openRecord, type RecordHash } from "./encryption/sealed-record.js";
import { keys } from "./keys.js";
import { execute } from "./redis/commands.js";
import type { Run } from "./runs.js";
import { runScript } from "./script.js";
import type { StoredSnapshot } from "./trees.js";

/** A push that the brake keeps from being published. It ends when the scope is next fresh. */
export interface Hold {
  readonly run: number;
  readonly at: number;
  readonly identity: string;
  readonly snapshot: StoredSnapshot;
  readonly reason: string;
  readonly released: boolean;
}

export function parseHold(text: string | null | undefined): Hold | undefined {
  return text ? (JSON.parse(text) as Hold) : undefined;
}

/** Closes the run unpublished, and keeps its failures. Gives how many minions would fail, or null if it was overtaken. */
export function holdRun(redis: Redis, run: Run, at: number, reason: string): Promise<number | null> {
  const { id, number, identity, snapshot } = run;
  const hold: Hold = { run: number, at, identity, snapshot, reason, released: false };
  return runScript(redis, "hold", [id, identity, JSON.stringify(hold), reason]);
}

/** Returns false if that is no longer the hold, so that nobody releases a push that they have not seen. */
export async function releaseHold(redis: Redis, scope: string, hold: Hold): Promise<boolean> {
  return (
    (await runScript(redis, "release", [scope, hold.run, JSON.stringify({ ...hold, released: true })])) === 1
  );
}

/** The minions whose entry a run would replace, and the number of minions that are published. */
export function readStagedMinions(redis: Redis, run: Run): Promise<[minions: string[], fleet: number]> {
  return execute(
    redis
      .multi()
      .hkeys(`${keys.run(run.id)}:entries`)
      .hlen(keys.of(run.scope, "index")),
  );
}

type Sides = [published: string | null, staged: string | null];

export async function readEntrySides(redis: Redis, run: Run, minions: readonly string[]): Promise<Sides[]> {
  const [published, staged] = await execute<[(string | null)[], (string | null)[]]>(
    redis
      .multi()
      .hmget(keys.of(run.scope, "index"), ...minions)
      .hmget(`${keys.run(run.id)}:entries`, ...minions),
  );
  return minions.map((_minion, n) => [published[n] ?? null, staged[n] ?? null]);
}

export async function readPillarSides(redis: Redis, run: Run, minions: readonly string[]): Promise<Sides[]> {
  const transaction = redis.multi();
  for (const minion of minions) {
    transaction.hgetall(keys.record(minion, run.scope));
    transaction.hgetall(`${keys.run(run.id)}:record:${minion}`);
  }
  const hashes = await execute<RecordHash[]>(transaction);
  return minions.map((minion, n) => {
    const pillarAt = (at: number) => openRecord(minion, run.scope, hashes[at] ?? {})?.pillar ?? null;
    return [pillarAt(2 * n), pillarAt(2 * n + 1)];
  });
}
