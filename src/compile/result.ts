import type { Doubt } from "../values/ambient.js";
import type { Dict } from "../values/dict.js";
import type { ErrorCode, Span } from "../values/errors.js";
import type { SaltVersion } from "../values/salt-version.js";
import type { FileUse } from "./files/file-reads.js";
import type { CallLog } from "./outside/call-log.js";
import type { Outside } from "./outside/outside.js";

export interface Minion {
  readonly id: string;
  /** Never changed by a compile. The `id` grain is taken from `id`. */
  readonly grains: Dict;
  /** What the minion sent as `extra_minion_data`, for ext_pillars that ask for it. */
  readonly extraMinionData?: Dict | undefined;
  /** Pillar given with the request, which wins over every source. */
  readonly pillarOverride?: Dict | undefined;
  /** What the master has of the pillar when it asks. See `Incoming`. */
  readonly incomingPillar?: Dict | undefined;
  /** Whether that holds a `pillar=` override. */
  readonly hasIncomingOverride?: boolean | undefined;
  /** The master's own, which counts over the config's. */
  readonly saltVersion?: SaltVersion | undefined;
  /** By default, the installed Salt answers. */
  readonly outside?: Outside | undefined;
}

/** A symbol, so that it never leaves the process. */
export const SPELLING: unique symbol = Symbol("spelling");

/** What the name of a missing file may be built from and still be shown. */
export interface Spelling {
  readonly fileText: string;
  readonly minion?: string;
}

/** Marks a quoted line that goes on from a value above it, so that it has no key. */
export const IN_TEXT: unique symbol = Symbol("in text");

/** The two names in a request for pillar. */
export type RequestName = "pillarenv" | "saltenv";

/** An error or a warning, as plain data. It does not name the minion, so equal causes compare equal. */
export interface Diagnostic {
  readonly code: ErrorCode;
  /** What it has in quotes may be a secret. `maskDiagnostic` gives the form that may be stored. */
  readonly message: string;
  /** Relative to the tree. Null when no file is at fault. */
  readonly file: string | null;
  readonly line: number | null;
  readonly column?: number;
  readonly length?: number;
  /** The line as the user wrote it. It may hold a secret, as may `detail`. */
  readonly source?: string;
  /** A Python traceback, or the like. */
  readonly detail?: string;
  readonly didYouMean?: string;
  /** Nearest first, ending at the top file entry that selected the SLS. */
  readonly includedFrom?: readonly Span[];
  /** The commit that holds `file`, when it comes from git. */
  readonly commit?: string;
  /** The check that it breaks, and where that is written. */
  readonly check?: { readonly name: string; readonly file: string; readonly line: number };
  readonly [IN_TEXT]?: true;
  readonly [SPELLING]?: Spelling | undefined;
}

/** Everything outside the config that a result depends on. */
export interface ReadRecord {
  /** Files, absent files and listings. `readsAffectedBy` says which of them a change touches. */
  readonly files: ReadonlySet<string>;
  /** Top-level grains that were read, present or not, or `all` after iteration over them. */
  readonly grains: readonly string[] | "all";
  /** The result may differ with nothing changed, so it is refreshed on a schedule. */
  readonly volatile: boolean;
  /** An ext_pillar was given the minion's `extra_minion_data`, or would have been had it sent any. */
  readonly extraMinionData: boolean;
  /** gpg gave the minion a plaintext, now or in a render that it shares. */
  readonly decrypted: boolean;
  /** Set if another version of Salt might have given something else. */
  readonly saltVersion?: SaltVersion | undefined;
  /** Those that could change the result, even among requests with the same `Selection.outline`. */
  readonly requestNames: readonly RequestName[];
  /** Top-level keys of the incoming pillar that were read, present or not. */
  readonly incoming: readonly string[] | "all";
  readonly calls: Pick<CallLog, "made" | "bySalt" | "needed">;
  /** No reader can check it: custom Python ran, or the clock or randomness may have gone into a call. */
  readonly opaque: boolean;
  /** Python raised, or nobody could answer a call. That says nothing about the files. */
  readonly outsideFault: boolean;
  /** Something from outside, or what Python got from the installed Salt, may be in the pillar. */
  readonly answered: boolean;
  /** Only if the tracer wanted them. */
  readonly doubts?: readonly Doubt[] | undefined;
}

/** What lets a push pass a minion over, though it changes a file that the minion reads. */
export interface Uses {
  /** Has each of `ReadRecord.files`. */
  readonly files: ReadonlyMap<string, FileUse>;
  /** As `Compiler.describeSelection` gives it. */
  readonly selection: string | undefined;
}

interface Outcome {
  readonly minion: string;
  readonly warnings: readonly Diagnostic[];
  readonly reads: ReadRecord;
  /** If the minion failed on a limit, or on a time-out of Python or gpg: its CPU time and its waits. Otherwise 0. */
  readonly lostSeconds: number;
}

export type CompileResult =
  | (Outcome & {
      readonly ok: true;
      readonly pillar: Dict;
      readonly errors?: never;
      /** Gives undefined if any change to a file that was read could matter. */
      readonly uses?: () => Uses | undefined;
    })
  | (Outcome & {
      readonly ok: false;
      readonly errors: readonly [Diagnostic, ...Diagnostic[]];
      readonly pillar?: never;
    });
