import type { Rollout } from "../../release/release.js";
import { commitsOf } from "../../release/snapshot.js";
import { currentStage, dueAt, EVERYONE, type Tally, VERDICTS, type Verdict } from "../../release/stages.js";
import { keys } from "../keys.js";
import { readStages } from "../rollouts.js";
import { listStandings, readTally } from "../state-runs.js";
import type { Store } from "../store.js";
import type { EnvironmentView } from "../view.js";
import { type Commit, readCommits } from "./commits.js";

export interface RolloutStatus extends Pick<Rollout, "run" | "cause"> {
  /** Its place in `pillarline.rollout`, from 1. */
  readonly stage: number;
  /** Those that have minions. Everyone else comes after them. */
  readonly stages: readonly { readonly stage: number; readonly minions: number }[];
  readonly commits: readonly string[];
  readonly commitDetails: readonly Commit[];
  /** How many minions have the release, and how many more it will change. */
  readonly minions: number;
  readonly waiting: number;
  readonly stageStartedAt: string;
  /** Null if it waits for `promote`. */
  readonly secondsLeft: number | null;
  /** How long it has been waiting for an order, or for states. */
  readonly overdueSeconds: number;
  readonly waitsForStates: boolean;
  readonly unfetched: number;
  readonly states: Omit<Tally, "unfetched">;
}

export interface RolloutMinion {
  readonly minion: string;
  /** Null for the last. */
  readonly stage: number | null;
  readonly commits: readonly string[];
  readonly hasRelease: boolean;
  /** Both are null if it does not have the release, or asks only in other environments. */
  readonly fetched: boolean | null;
  readonly states: Verdict | "silent" | null;
}

/** Null until the first stage has it. */
export async function rolloutStatusOf(
  store: Store,
  { rollout, now }: EnvironmentView,
): Promise<RolloutStatus | null> {
  const current = rollout && currentStage(rollout);
  if (!rollout || !current) return null;
  const { id, run, cause, stage, snapshot } = rollout;
  const count = (number: number) => store.redis.zcount(keys.staged(id, "stages"), number, number);
  const [stages, last, { unfetched, ...states }] = await Promise.all([
    Promise.all(rollout.stages.map(async ({ number }) => ({ stage: number, minions: await count(number) }))),
    count(EVERYONE),
    readTally(store, rollout),
  ]);
  const sum = (some: typeof stages) => some.reduce((total, { minions }) => total + minions, 0);
  const minions = sum(stages.filter((some) => some.stage <= stage));
  const [startedAt, due] = [current.startedAt ?? now, dueAt(current)];
  return {
    run,
    cause,
    stage,
    stages,
    commits: commitsOf(snapshot),
    commitDetails: await readCommits(store, commitsOf(snapshot)),
    minions,
    waiting: sum(stages) + last - minions,
    stageStartedAt: new Date(startedAt).toISOString(),
    secondsLeft: due === undefined ? null : Math.max(0, Math.ceil((due - now) / 1000)),
    overdueSeconds: Math.max(0, Math.floor((now - (due ?? startedAt)) / 1000)),
    waitsForStates: current.waitsForStates,
    unfetched,
    states,
  };
}

const URGENCY = ["regressed", "failed", "silent", "failing", "passed", null];

/** The minions whose pillar it changes, with those that need a look first. */
export async function listRolloutMinions(
  store: Store,
  { rollout, routed }: EnvironmentView,
): Promise<RolloutMinion[]> {
  if (!rollout || !routed) return [];
  const [stages, standings] = await Promise.all([readStages(store, rollout), listStandings(store, rollout)]);
  const [older, newer] = [commitsOf(routed.snapshot), commitsOf(rollout.snapshot)];
  const rows = [...stages].map(([minion, stage]): RolloutMinion => {
    const hasRelease = stage <= rollout.stage;
    const states = hasRelease
      ? ([...VERDICTS, "silent" as const].find((set) => standings[set].has(minion)) ?? null)
      : null;
    return {
      minion,
      stage: stage === EVERYONE ? null : stage,
      commits: hasRelease ? newer : older,
      hasRelease,
      fetched: states && !standings.unfetched.has(minion),
      states,
    };
  });
  return rows.sort(
    (a, b) =>
      URGENCY.indexOf(a.states) - URGENCY.indexOf(b.states) ||
      (a.stage ?? EVERYONE) - (b.stage ?? EVERYONE) ||
      (a.minion < b.minion ? -1 : 1),
  );
}
