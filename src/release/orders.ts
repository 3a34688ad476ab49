// What an operator's order means for each environment that it covers.
import { hash } from "node:crypto";
import { isHoldOf } from "./plan.js";
import type { Hold, Inputs, Pin, Rollout, Routed, Version } from "./release.js";
import {
  changedTrees,
  hasChangedTrees,
  haveSameTrees,
  isStoredTree,
  type StoredSnapshot,
  withTrees,
} from "./snapshot.js";

export interface Subject {
  readonly routed: Routed;
  readonly rollout?: Rollout | undefined;
  readonly holds: readonly Hold[];
  /** Its own. */
  readonly pin: Pin | undefined;
  /** Newest first. */
  readonly versions: readonly Version[];
  /** The last run in which a config changed a pillar. */
  readonly configRun: number | undefined;
}

export type Destination = Pick<Pin, "run" | "snapshot">;

const NOT_BY_FILES = "which no rollback of files can undo";

/** Stands for all that an order is about. A refresh, or new grains, leave it as it is. */
export function releaseMark({
  routed,
  rollout,
  holds: [hold],
  pin,
}: Pick<Subject, "rollout" | "holds" | "pin"> & { readonly routed: Routed | undefined }): string {
  const facts = [
    routed?.configDigest,
    routed?.snapshot,
    rollout?.run,
    rollout?.stage,
    hold?.run,
    hold?.released,
    pin?.at,
  ];
  return hash("sha256", JSON.stringify(facts)).slice(0, 16);
}

/** Where a rollback that names nothing goes, or why it would undo nothing. */
export function stepBack(subject: Subject): Destination | { readonly refusal: string } {
  const { routed, holds, pin, versions, configRun = 0 } = subject;
  const [hold] = holds;
  // A held push was never published, so what is published is what came before it.
  if (!pin && heldTrees(subject)) return routed;
  if (subject.rollout)
    return { refusal: `is rolling out a change of the config, ${NOT_BY_FILES}. Run "pillarline abort"` };
  if (hold && !heldTrees(subject)) {
    const what = {
      change: "a change of the config or the version",
      refresh: "a refresh",
      inventory: "a change of the inventory",
    };
    return { refusal: `holds ${what[hold.lane]}, ${NOT_BY_FILES}: ${hold.reason}` };
  }

  const { run = Number.POSITIVE_INFINITY, snapshot } = pin ?? routed;
  if (!pin && configRun >= (versions[0]?.run ?? 0) && configRun > 0) {
    const cure = "Put the config back, or name the files with --run";
    return {
      refusal: `was last changed by its config or version, in run ${configRun}, ${NOT_BY_FILES}. ${cure}`,
    };
  }
  const earlier = versions.find(
    (version) => version.run < run && hasChangedTrees(snapshot, version.snapshot),
  );
  return earlier ?? { refusal: "has no earlier version to go back to" };
}

/** Where `other` goes when an order that names no environment pins the default one. Undefined leaves it alone. */
export function pinAlong(main: Subject, to: StoredSnapshot, other: Subject): Destination | undefined {
  const from = main.pin?.snapshot ?? withTrees(main.routed.snapshot, heldTrees(main) ?? {});
  const moved = changedTrees(from, to);
  const current = (other.pin ?? other.routed).snapshot;
  const own = Object.keys(current).filter((key) => isStoredTree(current[key]));
  const isReached = hasChangedTrees(from, to)
    ? Object.keys(moved).some(
        (key) => key in current && (!other.pin || haveSameTrees(current[key], from[key])),
      )
    : !other.pin && own.length > 0 && own.every((key) => key in to);
  if (!isReached) return undefined;
  const snapshot = withTrees(current, moved);
  return { snapshot, run: other.versions.find((version) => haveSameTrees(version.snapshot, snapshot))?.run };
}

/**
 * The holds of `other` once `hold`, of `main`, is released everywhere. Undefined if it does not reach `other`.
 * One that has yet to be judged there is released beforehand.
 */
export function releaseAlong(
  main: Pick<Subject, "routed"> | undefined,
  hold: Hold,
  other: Pick<Subject, "holds" | "pin"> & { readonly routed: Routed | undefined },
): Hold[] | undefined {
  const trees = main && hold.lane === "change" ? changedTrees(main.routed.snapshot, hold.snapshot) : {};
  const base = other.routed?.snapshot ?? other.holds[0]?.snapshot ?? {};
  const inputs = { configDigest: hold.configDigest, snapshot: other.pin ? base : withTrees(base, trees) };
  const same = other.holds.find((held) => isHoldOf(held, hold.lane, inputs));
  if (same) return same.isForSecrets ? undefined : withReleased(other.holds, same);

  if (hold.lane !== "change" || !other.routed) return undefined;
  const isReached = other.routed.configDigest !== hold.configDigest || !haveSameTrees(base, inputs.snapshot);
  return isReached ? [...other.holds, { ...hold, ...inputs, released: true }] : undefined;
}

export function withReleased(holds: readonly Hold[], released: Hold): Hold[] {
  return holds.map((hold) => (hold === released ? { ...hold, released: true } : hold));
}

/** Whether `other` has what `rollout` brings to an environment that had `routed`. */
export function areOfOnePush(routed: Inputs, rollout: Inputs, other: Inputs): boolean {
  const brought = Object.entries(changedTrees(routed.snapshot, rollout.snapshot));
  if (brought.length === 0) return other.configDigest === rollout.configDigest;
  return brought.some(([key, tree]) => haveSameTrees(other.snapshot[key], tree));
}

/** The files of a push that is held, or that not everyone has yet. */
function heldTrees({ routed, rollout, holds: [hold] }: Subject): StoredSnapshot | undefined {
  const pushes = [hold?.lane === "change" ? hold : undefined, rollout];
  return pushes.find((push) => push && hasChangedTrees(routed.snapshot, push.snapshot))?.snapshot;
}
