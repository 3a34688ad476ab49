import type { FileChange } from "../../compile/files/reads.js";
import type { Diagnostic } from "../../compile/result.js";
import type { StoredSnapshot } from "../../release/snapshot.js";

/** What an operator can ask that takes a compile. None of it changes anything in Redis. */
export interface Questions {
  /** Answered with `printExplanation`'s JSON. */
  readonly explain: Subject & { readonly minion: string; readonly key: string; readonly reveal: boolean };
  /** Answered with these minions' errors and warnings, unmasked. */
  readonly diagnose: Subject & { readonly minions: readonly string[] };
  readonly compare: Subject & {
    readonly from: StoredSnapshot;
    readonly changes: readonly FileChange[] | "all";
    readonly minions: readonly string[];
    readonly reveal: boolean;
    readonly runCode: boolean;
  };
}

export interface Subject {
  readonly env: string;
  /** The name to compile under, if it is not the environment's own. */
  readonly name?: string | undefined;
  readonly snapshot: StoredSnapshot;
}

export interface Answers {
  readonly explain: string;
  readonly diagnose: readonly Diagnostic[];
  readonly compare: {
    readonly counts: Readonly<Record<string, number>>;
    /** Each as JSON. */
    readonly groups: readonly string[];
    readonly notes: readonly string[];
  };
}

export type Question = {
  [Topic in keyof Questions]: Questions[Topic] & { readonly topic: Topic };
}[keyof Questions];
