// What is known of an environment's releases. Everything else in this folder decides from these.
import type { CheckOutline } from "../checks/violation.js";
import type { Diagnostic } from "../compile/result.js";
import type { StoredSnapshot } from "./snapshot.js";

/** Why a release was made. A change to a folder counts as a push. */
export type Cause = "first" | "push" | "order" | "config" | "upgrade" | "inventory" | "refresh" | "restore";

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
}

/** Where one environment stands. */
export interface Standing {
  readonly routed: Routed | undefined;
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
