// Which release an environment needs next, and what its readers are told meanwhile.
import type { Cause, Hold, Inputs, Lane, Situation, Standing } from "./release.js";
import { hasChangedTrees, haveSameTrees, type StoredSnapshot, withTrees } from "./snapshot.js";
import { EVERYONE, nextStage } from "./stages.js";
import { isAnotherName, type WantedFiles, wantedFiles } from "./wanted.js";

export const RESTORING = "Redis was emptied, and the last release is being restored from the data folder";
const NO_OLD_CONFIG = `${RESTORING}. Minions that await their stage need the config before this one: put that back, or promote the rollout`;
const NO_REFRESH =
  "pillars that change by themselves are not refreshed while a config edit goes out in stages";
export const SETUP_FAULT = "the setup is at fault: ";

/** A release that is yet to be compiled and judged. It always includes the minions with new grains. */
export interface Candidate extends Inputs {
  readonly lane: Lane;
  readonly cause: Cause;
  /** Whether no result of the routed release can be kept. */
  readonly isForEveryone: boolean;
  /** Whether it includes every volatile minion. */
  readonly refreshes: boolean;
  /** Whether its verdict takes the place of a held refresh's, which therefore does not count against it. */
  readonly settlesDoubt: boolean;
  /** The earlier verdict on the same inputs. */
  readonly hold: Hold | undefined;
  readonly isReleased: boolean;
  /** An order chose files that have passed the gate before. */
  readonly hasTrustedFiles: boolean;
  /** Whether it goes out in stages, if it changes a minion of one. */
  readonly mayStage: boolean;
  /** Set if it moves the rollout: the stage that this is to be at, which is 0 for an abort. */
  readonly step?: number | undefined;
}

export interface Label {
  readonly stale: string | undefined;
  /** Undefined leaves it as it is. */
  readonly checkedAt: number | undefined;
}

export interface Plan {
  readonly next: Candidate | undefined;
  /** Those that still stand. */
  readonly holds: readonly Hold[];
  /** For as long as no other release is routed. Undefined if the sources have yet to be looked at. */
  readonly label: Label | undefined;
}

export function planRelease(situation: Situation): Plan {
  const wanted = wantedFiles(situation);
  if (!wanted.snapshot) {
    const label = wanted.stale === undefined ? undefined : { stale: wanted.stale, checkedAt: undefined };
    const abort = situation.rollout?.order?.action === "abort" ? stepOf(situation, 0) : undefined;
    return { next: abort, holds: situation.holds, label };
  }

  const candidates = besideRollout(situation, findCandidates(situation, wanted.snapshot));
  const holds = candidates.flatMap(({ hold }) => hold ?? []);
  const runnable = candidates.filter(
    ({ hold, isReleased }) => !hold || isReleased || isDueAgain(hold, hold === holds[0], situation),
  );
  // Until the records are back, the gate has less to compare with, and readers have nothing.
  const next = runnable.find(({ cause }) => cause === "abort" || cause === "restore") ?? runnable[0];
  return { next, holds, label: labelOf(situation, wanted, candidates, holds) };
}

/** Whether a refresh is held, so that what templates get from outside cannot be relied on. */
export function isWary(situation: Pick<Situation, "routed" | "holds" | "leader">): boolean {
  return holdsRefresh(situation) || isLeaderWary(situation);
}

function isLeaderWary({ leader }: Pick<Situation, "leader">): boolean {
  return leader?.isFollowed === true && holdsRefresh(leader);
}

/** A restore compiles the routed files again, and so is a refresh too. */
function holdsRefresh({ routed, holds }: Pick<Standing, "routed" | "holds">): boolean {
  const isRestore = ({ retry, snapshot }: Hold) =>
    routed?.lacks !== undefined && retry !== undefined && !hasChangedTrees(routed.snapshot, snapshot);
  return holds.some((hold) => !hold.released && (hold.lane === "refresh" || isRestore(hold)));
}

export function isHoldOf(hold: Hold, lane: Lane, { configDigest, snapshot }: Inputs): boolean {
  if (hold.lane !== lane || (hold.configDigest !== configDigest && hold.aborted !== "files")) return false;
  return lane !== "change" || haveSameTrees(hold.snapshot, snapshot);
}

/** Whether it would take the place of a rollout. */
export function isNewer({ lane, cause, step }: Candidate): boolean {
  return lane === "change" && cause !== "restore" && step === undefined;
}

function candidateOf(situation: Situation, lane: Lane, cause: Cause, snapshot: StoredSnapshot): Candidate {
  const { routed, configDigest, pin, holds, hasStages = false, leader } = situation;
  const isForEveryone = routed?.configDigest !== configDigest || routed.lacks !== undefined;
  const hold = holds.find((held) => isHoldOf(held, lane, { configDigest, snapshot }));
  const refreshes = isForEveryone || lane === "refresh";
  // An environment with its leader's files gets them once the leader's stages are over.
  const isLed = leader?.isFollowed === true && isAnotherName(Object.keys(snapshot), leader);
  return {
    configDigest,
    snapshot,
    lane,
    cause,
    isForEveryone,
    refreshes,
    settlesDoubt: refreshes && !isLeaderWary(situation),
    hold,
    isReleased: hold !== undefined && hold.released && hasSameBasis(hold, situation),
    hasTrustedFiles: cause === "order" && pin?.run !== undefined && routed?.configDigest === configDigest,
    mayStage: hasStages && (cause === "push" || cause === "config") && !routed?.lacks && !isLed,
  };
}

/** Its release has passed the gate, so only what it has to compile anew is judged. Nothing stops an abort. */
function stepOf(situation: Situation, step: number): Candidate {
  const { snapshot } = (step === 0 ? situation.routed : situation.rollout) as Inputs;
  const candidate = candidateOf(situation, "change", step === 0 ? "abort" : "promote", snapshot);
  const own = { step, refreshes: false, settlesDoubt: false, hasTrustedFiles: true };
  return { ...candidate, ...own, ...(step === 0 && { hold: undefined, isReleased: true }) };
}

/** Puts the rollout's next step, if one is due, in the place of the release that it is. */
function besideRollout(situation: Situation, candidates: Candidate[]): Candidate[] {
  const { rollout, routed, configDigest } = situation;
  if (!rollout) return candidates;
  const hasItsConfig = rollout.configDigest === configDigest;
  const own = candidates.find(
    (some) => hasItsConfig && some.lane === "change" && haveSameTrees(some.snapshot, rollout.snapshot),
  );
  // The rollout is how its config goes out. The one before is gone, so nobody else can be compiled meanwhile.
  const bringsConfig = hasItsConfig && routed?.configDigest !== configDigest;
  const isOfConfig = ({ cause }: Candidate) =>
    cause === "config" || cause === "upgrade" || cause === "restore";
  const others = candidates.filter((some) => some !== own && !(bringsConfig && isOfConfig(some)));
  if (rollout.order?.action === "abort" || (!own && !others.some(isNewer)))
    return [stepOf(situation, 0), ...others];
  const isPinned = own?.cause === "order";
  if (!hasItsConfig || !(rollout.order || isPinned)) return others;
  const step = stepOf(situation, isPinned ? EVERYONE : nextStage(rollout));
  return [...others.filter(isNewer), step, ...others.filter((some) => !isNewer(some))];
}

/** Most urgent first. */
function findCandidates(situation: Situation, wanted: StoredSnapshot): Candidate[] {
  const { routed, configDigest, pin, pending, hasStages } = situation;
  const isForEveryone = routed?.configDigest !== configDigest || routed.lacks !== undefined;
  const candidate = (lane: Lane, cause: Cause, snapshot: StoredSnapshot) =>
    candidateOf(situation, lane, cause, snapshot);
  if (!routed) return [candidate("change", "first", wanted)];

  const candidates: Candidate[] = [];
  const isRefreshDue = needsRefresh(situation);
  if (hasChangedTrees(routed.snapshot, wanted) || routed.lacks === "files") {
    const change = candidate("change", pin ? "order" : "push", wanted);
    // So that a stream of pushes cannot put the refresh off. An order or a second try is judged alone,
    // and stages are only for what a push changes.
    const takesRefresh = isRefreshDue && !pin && !hasStages && !change.hold && !isWary(situation);
    candidates.push(takesRefresh ? { ...change, refreshes: true } : change);
    if (routed.lacks === "files") return candidates;
  }

  const kept = withTrees(wanted, routed.snapshot);
  if (routed.lacks) candidates.push(candidate("change", "restore", kept));
  else if (isForEveryone) {
    const change = candidate("change", routed.version === situation.version ? "config" : "upgrade", kept);
    // An upgrade has no stages, and so must not wait for those of a push.
    if (hasStages && change.cause === "upgrade") candidates.unshift(change);
    else candidates.push(change);
  } else {
    if (isRefreshDue) candidates.push(candidate("refresh", "refresh", kept));
    if (pending > 0) candidates.push(candidate("inventory", "inventory", kept));
  }
  return candidates;
}

function needsRefresh(situation: Situation): boolean {
  const { volatile, refreshedAt, refreshMs, retryMs, holds, now, leader } = situation;
  if (volatile === 0) return false;
  if (retryMs !== undefined && now - refreshedAt >= retryMs) return true;
  // When volatile results hold a change, a refresh shows whether the change or the outside is at fault.
  const isInDoubt = ({ lane, retry, at }: Hold) =>
    lane === "refresh" || (lane === "change" && retry !== undefined && at > refreshedAt);
  if (holds.some(isInDoubt)) return true;
  if (!leader?.isFollowed || leader.volatile === 0 || holdsRefresh(leader))
    return now - refreshedAt >= refreshMs;
  // A follower has too few minions for the brake to see an outage, so it goes just after its leader.
  return leader.refreshedAt > refreshedAt || now - refreshedAt >= 2 * refreshMs;
}

function isDueAgain(hold: Hold, isShown: boolean, situation: Situation): boolean {
  const { now, refreshMs, routed, reportedRun } = situation;
  if (hold.aborted && !hold.released) return false;
  if (!hasSameBasis(hold, situation)) return true;
  if (isShown && hold.run !== reportedRun && !routed?.lacks) return true;
  if (hold.retry === undefined) return false;
  return now - hold.retry.judgedAt >= (refreshMs === 0 ? 0 : hold.retry.waitMs);
}

function hasSameBasis({ basis }: Hold, situation: Situation): boolean {
  const { rules, inventoryEdits } = situation.basis;
  return basis === undefined || (basis.rules === rules && basis.inventoryEdits === inventoryEdits);
}

function labelOf(
  situation: Situation,
  wanted: WantedFiles,
  candidates: readonly Candidate[],
  holds: readonly Hold[],
): Label {
  const { setupFault, routed, rollout, configDigest, volatile, refreshedAt, refreshMs, now } = situation;
  // A minion that awaits its stage is not stale.
  const isBehind =
    candidates.some(({ lane, step }) => lane === "change" && step === undefined) || !!routed?.lacks;
  const bringsConfig = rollout && routed?.configDigest !== configDigest;
  const behind = bringsConfig && routed?.lacks ? NO_OLD_CONFIG : RESTORING;
  const missesRefresh = bringsConfig && volatile > 0 && now - refreshedAt > 2 * refreshMs;
  const own =
    holds[0]?.reason ?? (isBehind ? behind : missesRefresh && refreshMs > 0 ? NO_REFRESH : undefined);
  const fault = setupFault === undefined ? undefined : SETUP_FAULT + setupFault;
  return { stale: wanted.stale ?? own ?? fault, checkedAt: own === undefined ? wanted.checkedAt : undefined };
}
