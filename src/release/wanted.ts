import type { Situation } from "./release.js";
import { changedTrees, haveSameTrees, type StoredSnapshot, withTrees } from "./snapshot.js";

export interface WantedFiles {
  readonly snapshot: StoredSnapshot;
  /** When they were last known to be the right ones. */
  readonly checkedAt: number;
  /** Why they are not the latest. */
  readonly stale?: string | undefined;
}

/** Nothing can be released for now. With no reason, that is about to end. */
export interface Waiting {
  readonly snapshot?: never;
  readonly stale: string | undefined;
}

/** The files that an environment ought to have: its pin's or its sources', as far as its leader has them. */
export function wantedFiles(situation: Situation): WantedFiles | Waiting {
  const { trees, pin, leader, routed, rollout, holds, now } = situation;
  if (awaitsConfig(situation) || awaitsLeader(situation)) return { stale: leader?.stale };

  const latest: Record<string, StoredSnapshot[string]> = { ...pin?.snapshot };
  let checkedAt = now;
  let failure: string | undefined;
  for (const { key, head } of trees) {
    if (key in latest || head === undefined) continue;
    failure ??= head.failure ?? head.refused?.[key];
    if (key in head.trees) latest[key] = head.trees[key] ?? null;
    checkedAt = Math.min(checkedAt, head.at);
  }

  const led = treesOfLeader(situation);
  if (failure !== undefined) {
    // The last files that were seen still take new grains, refreshes and an order to release them.
    const held = holds.find(({ lane }) => lane === "change");
    const lastSeen =
      held?.snapshot ?? rollout?.snapshot ?? (routed?.lacks === "files" ? {} : routed?.snapshot);
    const snapshot = select(situation, { ...latest, ...lastSeen, ...pin?.snapshot, ...led });
    const lastCheck = situation.checkedAt ?? leader?.checkedAt ?? now;
    return snapshot ? { snapshot, checkedAt: lastCheck, stale: failure } : { stale: failure };
  }

  const own = select(situation, latest);
  if (!own) return { stale: undefined };
  const snapshot = withTrees(own, led);
  if (haveSameTrees(snapshot, own)) return { snapshot, checkedAt };
  return { snapshot, checkedAt: leader?.checkedAt ?? checkedAt, stale: leader?.stale };
}

/** Whether the environment has no files but those of the one that it follows. */
export function isAnotherName(keys: readonly string[], leader: Situation["leader"]): boolean {
  const led = leader?.isFollowed ? leader.routed?.snapshot : undefined;
  return led !== undefined && keys.every((key) => key in led);
}

/** The gate cannot judge a config by an environment that is new, or that the config has dropped. */
function awaitsConfig({ leader, routed, isNamed, configDigest }: Situation): boolean {
  return leader?.routed !== undefined && leader.routed.configDigest !== configDigest && !(isNamed && routed);
}

/** A follower has few minions to judge by, so its leader goes first with a first release or a restore. */
function awaitsLeader({ leader, routed, trees }: Situation): boolean {
  if (!leader?.isFollowed) return false;
  const lacks = leader.routed ? leader.routed.lacks : "files";
  const { snapshot = {} } = leader.routed ?? leader.holds[0] ?? {};
  return (lacks === "files" || (!!lacks && !!routed?.lacks)) && trees.some(({ key }) => key in snapshot);
}

/** What a leader does not have must not reach a minion under another name, or in a first release. */
function treesOfLeader({ trees, leader, routed }: Situation): StoredSnapshot {
  if (!leader?.routed || leader.routed.lacks === "files") return {};
  const { snapshot } = leader.routed;
  const keys = trees.map(({ key }) => key);
  if (isAnotherName(keys, leader)) return snapshot;
  const held = leader.holds.find(({ lane }) => lane === "change") ?? leader.rollout;
  return held && (leader.isFollowed || !routed) ? changedTrees(held.snapshot, snapshot) : {};
}

function select({ trees }: Situation, found: StoredSnapshot): StoredSnapshot | undefined {
  if (!trees.every(({ key }) => key in found)) return undefined;
  return Object.fromEntries(trees.map(({ key }) => [key, found[key] ?? null]));
}
