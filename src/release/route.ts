// What each verdict of the gate makes of an environment.
import { type Change, fails, type Objection } from "./gate.js";
import { type Candidate, isHoldOf, type Label, planRelease, RESTORING } from "./plan.js";
import type { Hold, Rollout, Routed, Situation, Standing } from "./release.js";
import { hasChangedTrees } from "./snapshot.js";
import { EVERYONE } from "./stages.js";

/** A second try waits this many times as long as the first took, so that trying cannot occupy the workers. */
const REST_FACTOR = 4;
const SHORTEST_REST_MS = 3000;
const BACK_OFF = 1.5;

export interface Outcome {
  readonly holds: readonly Hold[];
  readonly label: Label;
}

/** A candidate that has been compiled. */
export interface Attempt {
  readonly candidate: Candidate;
  readonly run: number;
  readonly endedAt: number;
}

/** `changes` leaves out a minion that fails as it did before, and `failed` counts it. */
interface Effects {
  readonly changes: readonly Change[];
  readonly failed: number;
  readonly checks?: Pick<Routed, "findings" | "uniqueChecks">;
}

export function afterPassing(
  situation: Situation,
  attempt: Attempt,
  effects: Effects,
): Outcome & Pick<Standing, "refreshedAt" | "retryMs"> & { readonly routed: Routed } {
  const { candidate, run, endedAt } = attempt;
  const { configDigest, snapshot, refreshes } = candidate;
  const routed = { run, configDigest, snapshot, version: situation.version, ...effects.checks };
  // While a fetch fails, a hold's files count as the latest. So one that is left over would bring old files back.
  const hasNewFiles = hasChangedTrees(situation.routed?.snapshot ?? {}, snapshot);
  const isOvertaken = ({ lane }: Hold) => (lane === "change" ? hasNewFiles : lane === "refresh" && refreshes);
  const holds = situation.holds.filter((hold) => hold !== candidate.hold && !isOvertaken(hold));
  const refreshedAt = refreshes || situation.volatile === 0 ? endedAt : situation.refreshedAt;
  const standing = { routed, refreshedAt, retryMs: retryAfter(situation, attempt, effects) };
  return { ...standing, ...outcomeOf({ ...situation, ...standing, holds, pending: 0 }) };
}

/** The release has passed the gate, and its first stage is due. */
export function afterStaging(situation: Situation, { candidate }: Attempt, rollout: Rollout): Outcome {
  return outcomeOf({
    ...situation,
    rollout,
    holds: situation.holds.filter((hold) => hold !== candidate.hold),
  });
}

/** `rollout` is null once the step has ended it. */
export function afterStep(
  situation: Situation,
  { candidate, run, endedAt }: Attempt,
): Outcome &
  Pick<Standing, "refreshedAt" | "retryMs"> & { readonly routed: Routed; readonly rollout: Rollout | null } {
  const { refreshedAt, retryMs, basis } = situation;
  const [before, rolling, stage] = [
    situation.routed as Routed,
    situation.rollout as Rollout,
    candidate.step as number,
  ];
  const { configDigest, snapshot, version, findings, uniqueChecks, order } = rolling;
  const routed =
    stage === EVERYONE
      ? { run, configDigest, snapshot, version, findings, uniqueChecks }
      : { ...before, run };
  const rollout = stage === 0 || stage === EVERYONE ? null : { ...rolling, stage, order: undefined };
  const holds = situation.holds.filter(
    (hold) => hold !== candidate.hold && !isHoldOf(hold, "change", rolling),
  );
  if (order?.action === "abort" && order.reason !== undefined)
    holds.unshift({ ...abortedHold(before, rolling, order.reason), at: endedAt, basis });
  const outcome = outcomeOf({ ...situation, routed, rollout: rollout ?? undefined, holds });
  // A newer release follows at once.
  const isMakingWay = outcome.label.stale === RESTORING && !routed.lacks;
  const label = isMakingWay ? { stale: undefined, checkedAt: undefined } : outcome.label;
  return { ...outcome, label, routed, rollout, refreshedAt, retryMs };
}

export function abortedHold(
  routed: Routed,
  { run, configDigest, snapshot, stages }: Rollout,
  why: string,
): Hold {
  const aborted = hasChangedTrees(routed.snapshot, snapshot) ? "files" : "config";
  const reason = `run ${run} was aborted, ${why}. ${CURES[aborted === "files" ? "push" : "config"]}, or run "pillarline release"`;
  return {
    run,
    at: stages[0]?.startedAt ?? 0,
    lane: "change",
    configDigest,
    snapshot,
    reason,
    released: false,
    aborted,
  };
}

/** An outage that fails too few minions for a hold must not outlast itself either. A lasting fault backs off. */
function retryAfter(
  situation: Situation,
  attempt: Attempt,
  { changes, failed }: Effects,
): number | undefined {
  const { retryMs, refreshMs } = situation;
  if (changes.some((change) => change.after?.volatile && fails(change))) return restAfter(situation, attempt);
  if (retryMs === undefined || !attempt.candidate.refreshes) return retryMs;
  return failed > 0 && retryMs < refreshMs ? Math.round(retryMs * BACK_OFF) : undefined;
}

function restAfter({ now, refreshMs }: Situation, { endedAt }: Attempt): number {
  const shortest = Math.min(SHORTEST_REST_MS, refreshMs || SHORTEST_REST_MS);
  return Math.max(shortest, (endedAt - now) * REST_FACTOR);
}

export function afterHolding(
  situation: Situation,
  attempt: Attempt,
  objection: Objection,
  findings?: Hold["findings"],
): Outcome & { readonly hold: Hold } {
  const { candidate, run: latestRun, endedAt } = attempt;
  const { configDigest, snapshot, lane, hold: earlier } = candidate;
  // Operators name a hold by its run, so that stays the same through every try.
  const { run, at } = earlier ?? { run: latestRun, at: situation.now };
  const hold: Hold = {
    run,
    at,
    lane,
    configDigest,
    snapshot,
    reason: describeHold(run, candidate, objection),
    findings: findings?.map((finding) => ({ ...finding, since: { ...finding.since, run, at } })),
    released: false,
    isForSecrets: objection.rule === "secrets",
    basis: situation.basis,
    retry: objection.mayPass ? { judgedAt: endedAt, waitMs: restAfter(situation, attempt) } : undefined,
  };
  const holds = [hold, ...situation.holds.filter((other) => other !== earlier)];
  return { hold, ...outcomeOf({ ...situation, holds }) };
}

function outcomeOf(situation: Situation): Outcome {
  const { holds, label = { stale: situation.stale, checkedAt: undefined } } = planRelease(situation);
  return { holds, label };
}

const CURES: Readonly<Record<Candidate["cause"], string>> = {
  first: "Push a fix",
  push: "Push a fix",
  order: "Give another order",
  config: "Mend the config",
  upgrade: "Mend what the upgrade has changed",
  inventory: "Mend the inventory, the masters' keys or the gpg keys",
  refresh: "Mend what the templates call",
  restore: "Mend the config or what the templates call",
  promote: "Mend what the templates call",
  abort: "Mend what the templates call",
};

export function isHoldReason(stale: string): boolean {
  return /^(the brake holds run \d+|run \d+ (is held|was aborted)),/.test(stale);
}

function describeHold(run: number, { cause }: Candidate, { rule, harm, mayPass }: Objection): string {
  if (rule === "secrets") {
    return (
      `run ${run} is held, since it ${harm}. Set PILLARLINE_STORE_KEY=KEY,none with a key from ` +
      '"pillarline key new", or set PILLARLINE_STORE_KEY=none to store them in clear'
    );
  }
  const again = mayPass ? ". It is tried again meanwhile" : "";
  const verdict = rule === "checks" ? `run ${run} is held, since it` : `the brake holds run ${run}, which`;
  return `${verdict} ${harm}. ${CURES[cause]}, or run "pillarline release"${again}`;
}
