// Who gets a release in which stage, and when a stage is over.
import { hash } from "node:crypto";
import type { Change } from "./gate.js";
import type { Rollout, Stage } from "./release.js";

/** An entry of `pillarline.rollout`. */
export interface StageSetting {
  readonly target?: string | undefined;
  readonly percent?: number | undefined;
  readonly wait_seconds?: number | undefined;
  readonly wait_for_states?: boolean | undefined;
}

/** The stage of the minions that no setting picks. */
export const EVERYONE = 1_000_000;

/** A pending minion counts too: its digest stands for the files. A new one has nothing to go back to. */
export function isStaged({ before, after }: Change): boolean {
  return !!before && !!after && before.pillarDigest !== after.pillarDigest;
}

/**
 * Gives each minion's stage, and the stages that have any.
 * @param matching By the index of each setting with a target, the minions that match it.
 * @param elsewhere They ask only in other environments, so a percentage takes them last.
 */
export function assignStages(
  settings: readonly StageSetting[],
  minions: readonly string[],
  matching: ReadonlyMap<number, ReadonlySet<string>>,
  elsewhere: ReadonlySet<string> = new Set(),
): { stages: Stage[]; stageOf: Map<string, number> } {
  const rank = new Map(
    minions.map((minion) => [minion, `${Number(elsewhere.has(minion))}${hash("sha256", minion)}`]),
  );
  // Always the same order, and one that has nothing to do with roles or sites.
  let left = [...minions].sort((a, b) => ((rank.get(a) as string) < (rank.get(b) as string) ? -1 : 1));
  const stageOf = new Map<string, number>();
  const stages: Stage[] = [];
  for (const [index, { percent, wait_seconds, wait_for_states = false }] of settings.entries()) {
    const wanted = Math.ceil((minions.length * (percent ?? 0)) / 100) - stageOf.size;
    const picked = left.filter((minion, n) =>
      percent === undefined ? matching.get(index)?.has(minion) : n < wanted,
    );
    if (picked.length === 0) continue;
    for (const minion of picked) stageOf.set(minion, index + 1);
    left = left.filter((minion) => !stageOf.has(minion));
    stages.push({ number: index + 1, waitSeconds: wait_seconds, waitsForStates: wait_for_states });
  }
  for (const minion of left) stageOf.set(minion, EVERYONE);
  return { stages, stageOf };
}

export function currentStage({ stages, stage }: Rollout): Stage | undefined {
  return stages.find(({ number }) => number === stage);
}

export function nextStage({ stages, stage }: Rollout): number {
  return stages.find(({ number }) => number > stage)?.number ?? EVERYONE;
}

/**
 * How the state runs of a minion have ended since it got the release. `regressed` is a run that it passed
 * before, `failing` one that it failed before too, and `failed` one that it had never made.
 */
export const VERDICTS = ["passed", "regressed", "failing", "failed"] as const;
export type Verdict = (typeof VERDICTS)[number];

export function verdictOn(passes: boolean, passedBefore: boolean | undefined): Verdict {
  return passes ? "passed" : passedBefore === undefined ? "failed" : passedBefore ? "regressed" : "failing";
}

export function worstOf(verdicts: readonly Verdict[]): Verdict {
  return (
    (["regressed", "failed", "failing"] as const).find((verdict) => verdicts.includes(verdict)) ?? "passed"
  );
}

/** Of the minions that have the release. Those that ask only in other environments are in none. */
export type Tally = Readonly<Record<Verdict | "silent" | "unfetched", number>>;

/** Until this many have run, the share is of this many, so that one flaky run cannot end a large stage. */
const FAIR_SAMPLE = 20;

export function isUnhealthy(tally: Tally, abortPercent: number): boolean {
  const ran = VERDICTS.reduce((sum, verdict) => sum + tally[verdict], 0);
  return tally.regressed * 100 > abortPercent * Math.max(ran, Math.min(ran + tally.silent, FAIR_SAMPLE));
}

/** Silence is never health, and nor is a failure that nothing can be compared with. */
export function isProven({ passed, silent, failed }: Tally): boolean {
  return passed > 0 && silent + failed === 0;
}

/** When its wait is over. Undefined if it waits for an order. */
export function dueAt({ startedAt, waitSeconds }: Stage): number | undefined {
  return startedAt === undefined || waitSeconds === undefined ? undefined : startedAt + waitSeconds * 1000;
}
