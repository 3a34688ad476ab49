// How minions' state runs have ended, as their masters' engines tell it, and what a rollout makes of that.
import type { Rollout } from "../release/release.js";
import { type Tally, VERDICTS, type Verdict, worstOf } from "../release/stages.js";
import { keys } from "./keys.js";
import { chunks, execute } from "./redis/commands.js";
import { readFields, scanSortedSet } from "./scan.js";
import { type Command, compareAndSet, fieldIs, type Guard } from "./script.js";
import type { Store } from "./store.js";

/** By a digest of what was run, whether it passed. The most recent comes last. */
export type Outcomes = readonly (readonly [what: string, passed: boolean])[];

const STANDINGS = [...VERDICTS, "silent", "unfetched"] as const;
const AT_ONCE = 500;
const MOST_FAILURES = 20;

export async function readOutcomes(store: Store, minions: readonly string[]): Promise<Map<string, Outcomes>> {
  const stored = await readFields(store, keys.outcomes, minions, AT_ONCE);
  return new Map([...stored].map(([minion, text]) => [minion, JSON.parse(text) as Outcomes]));
}

export async function writeOutcomes(store: Store, minion: string, outcomes: Outcomes): Promise<void> {
  await compareAndSet(
    store,
    [["HEXISTS", keys.inventory, minion, "1"]],
    [["HSET", keys.outcomes, minion, JSON.stringify(outcomes)]],
  );
}

const isUnderWay = (env: string, { id }: Rollout): Guard => fieldIs(keys.of(env, "state"), "rollout_id", id);

/** A regression stands, whatever the minion runs next. Any other failure stands until that same run passes. */
export async function noteVerdict(
  store: Store,
  env: string,
  rollout: Rollout,
  { minion, stage, what }: { readonly minion: string; readonly stage: number; readonly what: string },
  verdict: Verdict,
): Promise<void> {
  const { id } = rollout;
  const stored = await store.redis.hget(keys.staged(id, "verdicts"), minion);
  const earlier = (JSON.parse(stored ?? "[]") as [string, Verdict][]).filter(
    ([other, was]) => other !== what || was === "regressed",
  );
  const failures = [...earlier, [what, verdict] as const]
    .filter(([, some]) => some !== "passed")
    .slice(0, MOST_FAILURES);
  const worst = worstOf(failures.map(([, some]) => some));
  const writes = STANDINGS.map(
    (set): Command =>
      set === worst ? ["ZADD", keys.staged(id, set), stage, minion] : ["ZREM", keys.staged(id, set), minion],
  );
  await compareAndSet(
    store,
    [isUnderWay(env, rollout)],
    [...writes, ["HSET", keys.staged(id, "verdicts"), minion, JSON.stringify(failures)]],
  );
}

export async function noteFetched(
  { redis }: Store,
  { id }: Rollout,
  minions: readonly string[],
): Promise<void> {
  for (const slice of chunks(minions, AT_ONCE)) await redis.zrem(keys.staged(id, "unfetched"), ...slice);
}

/** Of one stage, or else of all that have the release. */
export async function readTally({ redis }: Store, { id }: Rollout, stage?: number): Promise<Tally> {
  const counts = await execute<number[]>(
    redis.pipeline(
      STANDINGS.map((set) => ["zcount", keys.staged(id, set), stage ?? "-inf", stage ?? "+inf"]),
    ),
  );
  return Object.fromEntries(STANDINGS.map((set, n) => [set, counts[n]])) as Tally;
}

export async function listStandings(
  store: Store,
  { id }: Rollout,
): Promise<Record<keyof Tally, Set<string>>> {
  const lists = STANDINGS.map(async (set) => [
    set,
    new Set((await scanSortedSet(store, keys.staged(id, set))).keys()),
  ]);
  return Object.fromEntries(await Promise.all(lists)) as Record<keyof Tally, Set<string>>;
}
