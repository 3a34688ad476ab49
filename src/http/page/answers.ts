// The parts of ../openapi.yaml that the page reads.
import type { Diagnostic } from "../../compile/result.js";
import type { Span } from "../../values/errors.js";

export interface Caller {
  readonly role: "admin" | "viewer" | "adapter";
}

export interface Scope {
  readonly pillarenv: string | null;
  readonly saltenv: string | null;
}

export interface Commit {
  readonly id: string;
  readonly author: string;
  readonly email: string;
  readonly date: string;
  readonly subject: string;
}

export interface AtCommits {
  readonly commits: readonly string[];
  readonly commitDetails?: readonly Commit[];
}

export interface Environment extends Scope, AtCommits {
  readonly compiled: number;
  readonly failed: number;
  readonly pending: number;
  readonly stale: string | null;
  readonly staleSeconds: number | null;
  readonly run: number | null;
  readonly publishedAt: string | null;
  readonly checkedAt: string | null;
  readonly onDemand: boolean;
  readonly pin:
    | (AtCommits & { action: "pin" | "rollback"; actor: string; at: string; reason: string | null })
    | null;
  readonly held: (AtCommits & { run: number; reason: string; released: boolean }) | null;
  readonly progress: { run: number; done: number; total: number } | null;
}

export interface Failure extends Scope {
  readonly error: Diagnostic;
  /** In the history, only the first few of `count`. */
  readonly minions: readonly string[];
  readonly count: number;
  readonly severity: "error" | "warning";
  readonly held: boolean;
  readonly since: { readonly run: number; readonly at: number; readonly commit: Commit | null };
  readonly otherMessages?: readonly string[];
  readonly reproduce: string | null;
}

export interface Run extends AtCommits {
  readonly run: number;
  readonly startedAt: string;
  readonly durationMs: number;
  readonly outcome: "published" | "held" | "lost";
  readonly reason?: string;
  readonly recompiled?: number;
  readonly changed?: number;
  readonly failed?: number;
}

/** A value as Python would print it in JSON. `parseKeepingValues` makes these. */
export type ValueText = string;

export interface Difference {
  readonly kind: "added" | "removed" | "changed" | "reordered";
  readonly key: string;
  readonly before?: ValueText;
  readonly after?: ValueText;
}

export interface DiffGroup {
  readonly status: "newly-failed" | "fails-differently" | "not-compared" | "changed" | "fixed";
  readonly minions: readonly string[];
  readonly variants: number;
  readonly changes: readonly Difference[];
  readonly errors?: readonly Diagnostic[];
  readonly warnings?: readonly Diagnostic[];
}

export interface Diff {
  readonly from: readonly string[];
  readonly to: readonly string[];
  readonly files: readonly string[];
  readonly coverage: { minions: number; compared: number; complete: boolean; notes: readonly string[] };
  readonly groups: readonly DiffGroup[];
}

export interface Minions {
  readonly total: number;
  readonly minions: readonly { readonly id: string; readonly status: "ok" | "failed" }[];
}

export interface PillarKey {
  readonly key: string;
  readonly name: string;
  readonly depth: number;
  readonly type: string;
  readonly size?: number;
  readonly text?: ValueText;
}

export interface Pillar extends AtCommits {
  readonly status: "ok" | "failed" | "last-good";
  readonly stale: string | null;
  readonly errors: readonly Diagnostic[];
  readonly warnings: readonly Diagnostic[];
  readonly keys: readonly PillarKey[];
}

export interface Source {
  readonly file: string | null;
  readonly line: number | null;
  readonly kind: string;
  readonly effect: string;
  readonly value: ValueText;
  readonly commit?: string;
  readonly source?: string;
  readonly aliasOf?: string;
  readonly expandedAt?: Span;
  readonly includedFrom: readonly Span[];
  readonly grainsRead: readonly string[];
  readonly target?: Span & { readonly target: string; readonly matcher: string; readonly grains: ValueText };
}

export interface Explanation {
  readonly found: boolean;
  readonly didYouMean?: string;
  readonly errors?: readonly Diagnostic[];
  readonly sources: readonly Source[];
}

export interface Event extends Scope, AtCommits {
  readonly at: string;
  readonly action: "rollback" | "pin" | "unpin" | "release" | "reveal" | "broke" | "recovered";
  readonly actor: string;
  readonly summary: string;
  readonly reason: string | null;
}
