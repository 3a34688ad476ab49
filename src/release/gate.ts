// The one gate that every release passes, whatever its cause.
import type { Limits } from "../values/meter.js";
import { type CheckEvidence, harmByChecks, newViolations } from "./checks.js";
import { departuresThatCount } from "./departures.js";
import { hasLostTooMuch, type LostTime } from "./lost-time.js";
import type { Candidate } from "./plan.js";
import type { KeyLoss, Shape } from "./shape.js";

/** What the gate knows of one minion's result. */
export interface Summary {
  /** Empty if the minion failed. */
  readonly pillarDigest: string;
  readonly volatile: boolean;
  /** Of this pillar or, if the minion failed, of the last that it had. */
  readonly lastGood: Shape | undefined;
  /** Set if it waits for its master's answers: whether stand-ins gave a pillar to judge by. */
  readonly awaits?: "judged" | "unjudged" | undefined;
  /** The minion asks only in other environments, so a failure here harms nobody. */
  readonly isElsewhere?: boolean | undefined;
  /** The ids of the checks at level `error` that it breaks. */
  readonly violations?: readonly string[] | undefined;
  /** For each `unique` check: its id, and then a digest of the minion's value. */
  readonly claims?: readonly string[] | undefined;
}

export interface Change {
  readonly minion: string;
  /** Undefined for a new minion. */
  readonly before: Summary | undefined;
  /** Undefined for one that leaves the inventory. */
  readonly after: Summary | undefined;
  readonly hasNewGrains: boolean;
  /** Set in an environment that follows another: what the minion has there, if anything. */
  readonly inLeader?: Summary | null | undefined;
}

export interface BrakeSettings {
  readonly enabled: boolean;
  readonly emptied_percent: number;
  readonly large_fleet: number;
  readonly failed_percent: number;
  readonly stripped_percent: number;
  readonly lost_keys_percent: number;
}

/** What compiling a candidate has shown. */
export interface Evidence {
  /** How many minions the routed release has. */
  readonly fleet: number;
  /** How many of them ask only in other environments. */
  readonly elsewhere?: number | undefined;
  /** How many left with their keys just before those that are leaving now. */
  readonly departed?: number | undefined;
  readonly changes: readonly Change[];
  readonly checks?: CheckEvidence | undefined;
  readonly lostTime: LostTime & { readonly place: string | undefined };
  /** Whether a result was kept out of Redis, since it holds a decrypted secret and the store has no key. */
  readonly withheldSecrets: boolean;
  /** See `isWary`. */
  readonly isWary: boolean;
  /** Compares each minion's last good pillar with its new one. Gives undefined where the first is gone. */
  readonly compareKeys: (minions: readonly string[]) => Promise<(KeyLoss | undefined)[]>;
}

export interface Objection {
  readonly rule: "secrets" | "time" | "checks" | "brake";
  readonly harm: string;
  /** Whether the same inputs could pass at another try. */
  readonly mayPass: boolean;
}

type Judged = Pick<Candidate, "isReleased" | "hasTrustedFiles" | "settlesDoubt" | "cause">;

const COMPARED_AT_ONCE = 50;

/** Whether the verdict is certain, so that compiling the other minions would be a waste. */
export function mustStop(
  { isReleased }: Pick<Candidate, "isReleased">,
  { withheldSecrets, lostTime }: Pick<Evidence, "withheldSecrets" | "lostTime">,
  limits: Pick<Limits, "lost_seconds">,
): boolean {
  return withheldSecrets || (!isReleased && hasLostTooMuch(lostTime, limits));
}

/** Whether a minion's pillar differs for another reason than its grains or the outside. */
export function isAlteredBy({ before, after, hasNewGrains }: Change): boolean {
  if (!before || !after || hasNewGrains || (before.volatile && after.volatile)) return false;
  return before.pillarDigest !== after.pillarDigest;
}

/** Gives undefined if the release may go out. */
export async function judge(
  candidate: Judged,
  evidence: Evidence,
  { brake, limits }: { readonly brake: BrakeSettings; readonly limits: Pick<Limits, "lost_seconds"> },
): Promise<Objection | undefined> {
  if (evidence.withheldSecrets)
    return {
      rule: "secrets",
      harm: "would store decrypted secrets in Redis with no store key",
      mayPass: false,
    };
  if (candidate.isReleased) return undefined;

  const { lostTime } = evidence;
  if (hasLostTooMuch(lostTime, limits)) {
    const place = lostTime.place === undefined ? "" : ` at ${lostTime.place}`;
    const harm = `was stopped after ${lostTime.minions} minions lost ${Math.round(lostTime.seconds)} s to a limit${place}`;
    // Also a minion with no pillar to lose: an outage can stop a first release.
    const mayPass = evidence.changes.some(
      (change) =>
        change.after?.pillarDigest === "" &&
        (change.after.volatile || (change.hasNewGrains && fails(change))),
    );
    return { rule: "time", harm, mayPass };
  }

  // What has been out before has met the checks then.
  const checks = candidate.hasTrustedFiles || candidate.cause === "restore" ? undefined : evidence.checks;
  const violators = new Set(
    checks
      ? evidence.changes.filter(
          (change) => newViolations(change).length > 0 && !checks.selfTaught.has(change.minion),
        )
      : [],
  );
  const harm = checks && harmByChecks(checks, [...violators]);
  // One order lets out both, so it must be told of both.
  const changes = evidence.changes.filter((change) => !violators.has(change));
  const braking = brake.enabled ? await applyBrake(candidate, { ...evidence, changes }, brake) : undefined;
  if (harm === undefined) return braking;
  const shared = new Set(checks?.newDuplicates.flatMap(({ minions }) => minions));
  const mayPass = evidence.changes.some(
    (change) => (violators.has(change) || shared.has(change.minion)) && mayDiffer(change),
  );
  return { rule: "checks", harm: braking ? `${harm}, and ${braking.harm}` : harm, mayPass };
}

async function applyBrake(
  candidate: Judged,
  evidence: Evidence,
  brake: BrakeSettings,
): Promise<Objection | undefined> {
  // The answers are lost with Redis, and a restore has the files that had them.
  const isRestored = ({ after }: Change) => candidate.cause === "restore" && after?.awaits;
  const open = evidence.changes.filter((change) => !isAsInLeader(change) && !isRestored(change));
  const all = open.map(withLeadersPast);
  const fleet = evidence.fleet + all.filter((change, n) => change !== open[n]).length;
  const refuse = (harm: string, harmed: readonly Change[], more = ""): Objection => ({
    rule: "brake",
    harm: `would ${harm} ${harmed.length} of ${fleet} minions${more}`,
    // The leader may yet come to have the same.
    mayPass: harmed.some((change) => mayDiffer(change) || change.inLeader !== undefined),
  });

  // Even trusted files: they passed with the grains of their day.
  // One that asks only elsewhere may have its pillar there.
  const emptied = all.filter((change) => empties(change) || (!change.after && change.before?.isElsewhere));
  const areLeaving = emptied.length > 0 && emptied.every(({ after }) => !after);
  const departed = areLeaving ? departuresThatCount(evidence.departed ?? 0) : 0;
  if ((emptied.length + departed) * 100 > (fleet + departed) * brake.emptied_percent) {
    const earlier = departed > 0 ? `, as ${departed} have just done` : "";
    return refuse("empty the pillar of", emptied, areLeaving ? `, which leave the inventory${earlier}` : "");
  }
  const changes = candidate.hasTrustedFiles ? all.filter(mayDiffer) : all;
  const unjudged = changes.filter(({ before, after }) => before && after?.awaits === "unjudged");
  if (unjudged.length * 2 > fleet && candidate.cause !== "inventory")
    return refuse(
      "go unjudged to",
      unjudged,
      ", whose templates depend on outside answers that are not stored",
    );
  if (fleet >= brake.large_fleet) {
    const failed = changes.filter(fails);
    const asking = fleet - (evidence.elsewhere ?? 0);
    if (failed.length * 100 > Math.max(asking, failed.length) * brake.failed_percent)
      return refuse("newly fail", failed, asking < fleet ? `, of which ${asking} ask there` : "");
    const allowed = (fleet * brake.stripped_percent) / 100;
    const stripped = await findStripped(changes, allowed, brake, evidence);
    if (stripped.length > allowed)
      return refuse(`remove over ${brake.lost_keys_percent}% of the keys of`, stripped);
  }
  if (!evidence.isWary || candidate.settlesDoubt) return undefined;

  // What a held refresh would do must not go out a few minions at a time.
  const volatile = changes.filter(({ after }) => after?.volatile);
  const harmed = new Set([
    ...volatile.filter((change) => empties(change) || fails(change) || isUnheardOf(change)),
    ...(await findStripped(volatile, 0, brake, evidence)),
  ]);
  return harmed.size > 0 ? refuse("give", [...harmed], " what a held refresh gives") : undefined;
}

/**
 * The gate of a compile on demand, which has the routed files and config. Only the outside can have changed.
 * Gives what is wrong with the result. A refresh then decides whether that is meant.
 */
export function suspicionOf(
  change: Change,
  { isWary, fleet }: Pick<Evidence, "isWary" | "fleet">,
  brake: BrakeSettings,
): "empty" | "stripped" | "unreliable" | undefined {
  const { after, hasNewGrains } = change;
  if (!after?.volatile || after.pillarDigest === "" || hasPassedInLeader(change)) return undefined;
  if (after.pillarDigest === change.before?.pillarDigest) return undefined;
  const past = withLeadersPast(change);
  if (empties(past)) return "empty";
  if (isWary) return "unreliable";
  if (hasNewGrains || !brake.enabled || fleet < brake.large_fleet) return undefined;
  const [had = 0, has = 0] = [past.before?.lastGood?.keys, after.lastGood?.keys];
  return (had - has) * 100 > had * brake.lost_keys_percent ? "stripped" : undefined;
}

const mayDiffer = ({ after, hasNewGrains }: Change): boolean => hasNewGrains || after?.volatile === true;

const isUnheardOf = ({ before, after }: Change): boolean => !before?.lastGood && after?.pillarDigest !== "";

function empties({ before, after }: Change): boolean {
  const isEmpty = after === undefined || (after.pillarDigest !== "" && after.lastGood?.keys === 0);
  return isEmpty && (before?.lastGood?.keys ?? 0) > 0;
}

export function fails({ before, after }: Change): boolean {
  return (
    before !== undefined && before.pillarDigest !== "" && after?.pillarDigest === "" && !after.isElsewhere
  );
}

function hasPassedInLeader({ after, inLeader }: Change): boolean {
  return inLeader !== undefined && inLeader?.pillarDigest === after?.pillarDigest;
}

/** The brake looks only at keys, and the values of a volatile pillar may differ at every compile. */
function isAsInLeader(change: Change): boolean {
  const keysOf = (summary: Summary | null | undefined) => summary?.pillarDigest && summary.lastGood?.digest;
  const keys = keysOf(change.after);
  return hasPassedInLeader(change) || (!!keys && keys === keysOf(change.inLeader));
}

/** A minion that is new under this name has a past under the leader's, to measure an outage by. */
function withLeadersPast(change: Change): Change {
  const { before, after, inLeader } = change;
  return !before && inLeader && after?.volatile ? { ...change, before: inLeader } : change;
}

/** All of them if they are more than `allowed`. Otherwise it stops as soon as that is certain. */
async function findStripped(
  changes: readonly Change[],
  allowed: number,
  { lost_keys_percent: percent }: BrakeSettings,
  { compareKeys }: Evidence,
): Promise<Change[]> {
  const isTooMuch = (loss: KeyLoss | undefined) => loss !== undefined && loss.lost * 100 > loss.all * percent;
  let stripped: Change[] = [];
  // Minions with the same keys before, and the same keys after, lose the same.
  const alike = new Map<string, Change[]>();
  let unknown = 0;
  for (const change of changes) {
    const { before, after, minion } = change;
    const [older, newer] = [before?.lastGood, after?.pillarDigest ? after.lastGood : undefined];
    if (!older || !newer || older.digest === newer.digest || before?.pillarDigest === after?.pillarDigest)
      continue;
    if (isTooMuch({ all: older.keys, lost: older.keys - newer.keys })) stripped.push(change);
    else {
      const pair = JSON.stringify(older.digest ? [older.digest, newer.digest] : [minion]);
      const group = alike.get(pair) ?? [];
      group.push(change);
      alike.set(pair, group);
      unknown++;
    }
  }

  const groups = [...alike.values()].sort((a, b) => b.length - a.length);
  while (groups.length > 0 && stripped.length + unknown > allowed) {
    const some = groups.splice(0, COMPARED_AT_ONCE);
    const losses = await compareKeys(some.map((group) => (group[0] as Change).minion));
    stripped = stripped.concat(...some.filter((_group, n) => isTooMuch(losses[n])));
    for (const group of some) unknown -= group.length;
  }
  return stripped;
}
