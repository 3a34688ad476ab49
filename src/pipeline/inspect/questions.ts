import type { FileChange } from "../../compile/files/reads.js";
import type { Diagnostic } from "../../compile/result.js";
import type { StoredSnapshot } from "../../release/snapshot.js";
import type { SourceLine } from "../../sources/fetcher.js";
import type { RunSummary } from "../../store/reporting/history.js";
import type { PillarChange } from "../../store/reporting/run-changes.js";
import type { ValueQuery } from "./values.js";

type Place = Omit<Subject, "snapshot">;

/** A change that a request brought is of no run. It has the one before it, and no time. */
interface RunFacts extends Pick<RunSummary, "run" | "commits"> {
  readonly cause: RunSummary["cause"] | "request";
  readonly startedAt: string | null;
}

/** What an operator can ask that takes a compile, or the whole fleet's pillars. None of it changes anything in Redis. */
export interface Questions {
  /** `published` is the minion's pillar, encoded. */
  readonly explain: Subject & {
    readonly minion: string;
    readonly key: string;
    readonly reveal: boolean;
    readonly published: string | undefined;
  };
  /** Answered with these minions' errors and warnings, unmasked. */
  readonly diagnose: Subject & { readonly minions: readonly string[] };
  /** Between two revisions. It runs no changed code. */
  readonly compare: Subject & {
    readonly from: StoredSnapshot;
    readonly changes: readonly FileChange[] | "all";
    readonly minions: readonly string[];
    readonly reveal: boolean;
  };
  /** What a run did. */
  readonly recount: Place &
    PastSides & { readonly changes: readonly PillarChange[]; readonly reveal: boolean };
  readonly history: Place & {
    readonly minion: string;
    readonly key: string;
    readonly reveal: boolean;
    /** The runs that changed its pillar, oldest first. */
    readonly steps: readonly (RunFacts & PastSides & { readonly change: PillarChange })[];
  };
  readonly values: ValueQuery;
}

export interface Subject {
  readonly env: string;
  /** The name to compile under, if it is not the environment's own. */
  readonly name?: string | undefined;
  readonly snapshot: StoredSnapshot;
}

/** What minions were compiled with before a run, or after it. */
export interface PastSide {
  /** Those that are still to be had. */
  readonly snapshots: readonly StoredSnapshot[];
  readonly configDigest: string | null;
}

export type PastSides = Readonly<Record<"from" | "to", PastSide>>;

export interface KeyChange extends RunFacts {
  readonly change: "set" | "changed" | "removed" | "unknown";
  readonly newGrains: boolean;
  /** The pillar reads the clock, randomness or Python, so the values may not be those of that time. */
  readonly inexact: boolean;
  /** The tree that has `file`. */
  readonly origin: Pick<SourceLine, "treeId" | "commit">;
  /** Where it was then set. */
  readonly file: string | null;
  readonly line: number | null;
  /** `before` and `after`, where there is one. */
  readonly values: readonly { readonly name: string; readonly json: string; readonly text: string }[];
}

interface Compared {
  readonly counts: Readonly<Record<string, number>>;
  /** Each as JSON. */
  readonly groups: readonly string[];
  readonly notes: readonly string[];
  readonly lacking: number;
}

export interface Answers {
  /** As JSON, with what it takes to find the commit behind each source. */
  readonly explain: {
    readonly json: string;
    readonly lines: readonly SourceLine[];
  };
  readonly diagnose: readonly Diagnostic[];
  readonly compare: Compared;
  readonly recount: Compared;
  readonly history: readonly KeyChange[];
  /** As JSON, or why the target cannot be used. */
  readonly values: { readonly json: string } | { readonly refusal: string };
}

export type Question = {
  [Topic in keyof Questions]: Questions[Topic] & { readonly topic: Topic };
}[keyof Questions];
