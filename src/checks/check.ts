import type { Diagnostic } from "../compile/result.js";
import type { Predicate } from "../salt/matchers/simple.js";
import type { KeyPath } from "../values/key-path.js";
import type { Value } from "../values/value.js";
import type { Dict } from "../values/dict.js";
import type { CheckFields } from "./format.js";

export type Level = CheckFields["level"];

/** One minion, as a check sees it. */
export interface Examined {
  readonly id: string;
  readonly grains: Dict;
  readonly pillar: Dict;
  /** See reads.ts. */
  readonly files: Iterable<string>;
  /** By the read of a link, the path that it leads to. */
  readonly links: ReadonlyMap<string, string>;
  /** Whether some values stand for others: see unknown.ts. */
  readonly hasUnknowns: boolean;
  /** Undefined if that rests on such a value. */
  readonly matches: (target: Predicate) => boolean | undefined;
}

/** It holds no value. */
export interface Breach {
  readonly problem: string;
  /** The value at fault, if the pillar has one. */
  readonly path?: KeyPath | undefined;
  /** The read that is at fault. */
  readonly read?: string;
}

export interface Verdict {
  readonly breaches: readonly Breach[];
  /** It met a value that is not known, and so may have missed something. */
  readonly isOpen?: boolean;
  /** What no other minion may have, as text that is equal for equal values. */
  readonly claim?: { readonly text: string; readonly path: KeyPath };
}

export const PASSED: Verdict = { breaches: [] };
export const OPEN: Verdict = { breaches: [], isOpen: true };

export type Test = (minion: Examined) => Verdict;

export interface Check {
  /** Stays the same while its name does. */
  readonly id: string;
  readonly fields: CheckFields;
  /** Where it is written. */
  readonly place: Pick<Diagnostic, "commit"> & { readonly file: string; readonly line: number };
  /** Its schema, and then each file that this refers to. */
  readonly documents: ReadonlyMap<string, Value>;
  readonly target: Predicate | undefined;
  readonly test: Test;
}

/** What a check or a built-in warning has to say of a minion, or of the files. */
export interface Notice {
  readonly check: string;
  readonly level: Level;
  readonly diagnostic: Diagnostic;
}
