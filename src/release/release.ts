// What is known of an environment's releases. Everything else in this folder decides from these.
import type { CheckOutline } from "../checks/violation.js";
import type { Diagnostic } from "../compile/result.js";
import type { StoredSnapshot } from "./snapshot.js";

/** Why a release was made. A change to a folder counts as a push. */
export type Cause =
  | "first"
  | "push"
  | "order"
  | "config"
  | "upgrade"
  | "inventory"
  | "refresh"
  | "restore"
  | "promote"
  | "abort";

/**
 * A release brings other files or another config, or else compiles the routed ones again: for the minions
 * that are volatile, or for those with new grains. Each lane is held by itself, so that none blocks another.
 */
export type Lane = "change" | "refresh" | "inventory";

export interface Inputs {
  /** A digest of the config, the version and the store key. */
  readonly configDigest: string;
  readonly snapshot: StoredSnapshot;
}

/** What the checks have found that is no one minion's: a check that cannot be read, or a value that some share. */
export interface FleetFinding {
  readonly error: Diagnostic;
  /** The first few of `count`. */
  readonly minions: readonly string[];
  readonly count: number;
  readonly since: { readonly run: number; readonly at: number; readonly commits: readonly string[] };
}

/** The release that minions read. */
export interface Routed extends Inputs {
  readonly run: number;
  /** Of pillarline. */
  readonly version: string | undefined;
  /** What it has yet to get back since Redis was emptied. Without its files, it has no records either. */
  readonly lacks?: "records" | "files" | undefined;
  readonly findings?: readonly FleetFinding[] | undefined;
  /** For a run that only removes minions, and so reads no checks. */
  readonly uniqueChecks?: readonly CheckOutline[] | undefined;
}

/** One of `pillarline.rollout`, as it was when the rollout began. */
export interface Stage {
  /** Its place in that list, from 1. */
  readonly number: number;
  readonly waitSeconds: number | undefined;
  readonly waitsForStates: boolean;
  readonly startedAt?: number | undefined;
}

/** A release that has passed the gate, and that only some minions read so far. The others read the routed one. */
export interface Rollout extends Inputs, Pick<Routed, "run" | "version" | "findings" | "uniqueChecks"> {
  /** Of its run. */
  readonly id: string;
  readonly cause: Cause;
  readonly isChangedByConfig: boolean;
  /** Those that have minions. */
  readonly stages: readonly Stage[];
  /** The number of the last that has it, or 0. */
  readonly stage: number;
  /** What is to happen next. An abort with no reason makes way for a newer release, and leaves no hold. */
  readonly order?:
    | { readonly action: "promote" }
    | { readonly action: "abort"; readonly reason?: string }
    | undefined;
}

/** A release that the gate has not let out. It stands for as long as its lane has the same inputs. */
export interface Hold extends Inputs {
  /** Of the first run that was held for these inputs. */
  readonly run: number;
  readonly at: number;
  readonly lane: Lane;
  readonly reason: string;
  /** Only those that count against it. */
  readonly findings?: readonly FleetFinding[] | undefined;
  /** An operator has let it out. */
  readonly released: boolean;
  /** Its rollout was aborted, so only an order has it tried again. With `files`, that goes for any config. */
  readonly aborted?: "files" | "config" | undefined;
  /** Only another setting ends it, and no operator can let it out. */
  readonly isForSecrets?: boolean | undefined;
  /** What `Situation` had when it was judged. With other values, the verdict and any release are void. */
  readonly basis?: Basis | undefined;
  /** Set if the same inputs may give another result. */
  readonly retry?: { readonly judgedAt: number; readonly waitMs: number } | undefined;
}

export interface Basis {
  /** Stands for the gate's settings. */
  readonly rules: string;
  /** Counts the edits that gave several minions new grains. */
  readonly inventoryEdits: number;
}

/** Keeps an environment on a snapshot, whatever its sources do. */
export interface Pin {
  readonly action: "pin" | "rollback";
  readonly actor: string;
  readonly at: string;
  readonly reason: string | null;
  readonly snapshot: StoredSnapshot;
  /** The run that published the snapshot, if one did. A second rollback goes on from there. */
  readonly run: number | undefined;
  /** It came of an order that named no environment, so another such order lifts it. */
  readonly isShared?: boolean | undefined;
}

/** A snapshot, and the run that began to publish it. A run that changes no file adds no version. */
export interface Version {
  readonly run: number;
  readonly snapshot: StoredSnapshot;
}

/** What the latest fetch of a source found. After a failure, `trees` is empty. */
export interface Head {
  readonly at: number;
  readonly trees: StoredSnapshot;
  readonly failure?: string;
  /** By tree, why its commit is not to be trusted. Such a tree is not among `trees`. */
  readonly refused?: Readonly<Record<string, string>>;
}

/** Where one environment stands. */
export interface Standing {
  readonly routed: Routed | undefined;
  readonly rollout?: Rollout | undefined;
  /** The one that operators are shown comes first. */
  readonly holds: readonly Hold[];
  readonly stale: string | undefined;
  readonly checkedAt: number | undefined;
  /** How many minions have a result that can change by itself. */
  readonly volatile: number;
  readonly refreshedAt: number;
  /** While some of them fail, how long to wait for the next refresh. */
  readonly retryMs?: number | undefined;
}

/** All that decides an environment's next release. */
export interface Situation extends Standing {
  /** What is due later than this is not due. */
  readonly now: number;
  readonly configDigest: string;
  readonly version: string;
  readonly basis: Basis;
  /** A refresh that is older than this is due. With 0, so is every second try. */
  readonly refreshMs: number;
  /** Whether `pillarline.rollout` is set. */
  readonly hasStages?: boolean | undefined;
  /** Whether the config names this environment, or it is the default one. */
  readonly isNamed: boolean;
  /** Those that the config needs, each with its source's head, if that has been fetched. */
  readonly trees: readonly { readonly key: string; readonly head: Head | undefined }[];
  /** Its own, or its leader's. */
  readonly pin: Pin | undefined;
  /** The environment that this one may be another name for (`isFollowed`), or else the default one. */
  readonly leader: (Standing & { readonly isFollowed: boolean }) | undefined;
  /** How many minions have new grains. */
  readonly pending: number;
  /** The hold whose failures are stored. */
  readonly reportedRun: number | undefined;
  /** Why the config or the inventory cannot be relied on. */
  readonly setupFault: string | undefined;
}
