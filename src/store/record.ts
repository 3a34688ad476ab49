import type { Diagnostic, ReadRecord } from "../compile/result.js";
import type { Freshness } from "../release/freshness.js";
import { Dict } from "../values/dict.js";
import { decodeValue, encodeValue } from "../values/json/codec.js";

/** A minion's hash, field for field as docs/record-format.md gives it. */
export interface StoredRecord {
  readonly format: string;
  readonly status: "ok" | "failed" | "last-good" | "pending";
  readonly pillar?: string;
  readonly errors?: string;
  readonly warnings?: string;
  readonly last_good?: string;
  readonly grains: string;
  readonly absent_grains?: string;
  readonly all_grains?: string;
  readonly extra?: string;
  /** See record-inputs.ts. */
  readonly inputs?: string;
  /** If the compile read the pillarenv or the saltenv: the names that the record holds for, as JSON. */
  readonly names?: string;
  /** The records for the environment's other names, as JSON. */
  readonly others?: string;
  /** The run of a rollout whose release it is of. It is in clear, and is not part of a compile's result. */
  readonly rollout?: string | undefined;
  /** For the gate alone: the keys that a pending minion's pillar has with stand-ins. */
  readonly outline?: string;
  /** For `serve_last_good` alone: the record that a pending one has replaced, as JSON. */
  readonly earlier?: string;
}

export interface StoredEnvironment extends Freshness {
  readonly format?: string;
  readonly commits?: string;
  /** The commit of each tree that the environment uses, or null for a folder. */
  readonly tree_commits?: string;
  readonly run?: string;
  readonly published_at?: string;
  /** The last time that a release was routed for more than new grains. */
  readonly changed_at?: string;
  readonly refreshed_at?: string;
  readonly renew_at?: string;
  /** As JSON, the fields that stand in for these for a record of the rollout. */
  readonly rollout?: string;
  /** The other names that it serves, as JSON. */
  readonly names?: string;
  /** The environment that may serve this name. */
  readonly same_as?: string;
}

export interface LastGood {
  readonly commits: readonly string[];
  readonly at: number;
}

/** It names a tree in place of a commit, so that it stays right when a push leaves it untouched. */
export type StoredDiagnostic = Omit<Diagnostic, "commit"> & {
  readonly tree?: number;
  /** Set in a cause that only another name of its environment has. */
  readonly under?: string;
};

export function parseList<Item = string>(json: string | null | undefined): Item[] {
  return json ? (JSON.parse(json) as Item[]) : [];
}

/** Undefined if the minion has yet to be compiled under that name. */
export function recordUnder(record: StoredRecord | undefined, name: string): StoredRecord | undefined {
  if (record?.names === undefined) return record;
  const { others, ...own } = record;
  const variant = [own, ...parseList<StoredRecord>(others)].find(({ names }) =>
    parseList(names).includes(name),
  );
  return variant && own.rollout ? { ...variant, rollout: own.rollout } : variant;
}

/** The environment as the record's release has it. */
export function environmentOf(
  record: Pick<StoredRecord, "rollout"> | undefined,
  environment: StoredEnvironment,
): StoredEnvironment {
  if (record?.rollout === undefined || environment.rollout === undefined) return environment;
  const rollout = JSON.parse(environment.rollout) as StoredEnvironment;
  return rollout.run === record.rollout ? { ...environment, ...rollout } : environment;
}

export function restoreDiagnostic(
  { tree, under: _under, ...diagnostic }: StoredDiagnostic,
  environment: StoredEnvironment,
): Diagnostic {
  const commit = tree === undefined ? undefined : parseList<string | null>(environment.tree_commits)[tree];
  return commit ? { ...diagnostic, commit } : diagnostic;
}

export type GrainFields = Pick<StoredRecord, "grains" | "absent_grains" | "all_grains">;

/** The fields that let a reader tell whether a record was compiled from its own grains. */
export function grainFields(grains: Dict, read: ReadRecord["grains"]): GrainFields {
  if (read === "all") {
    const all = grains.copy();
    all.delete("id");
    return { grains: encodeValue(all), all_grains: "1" };
  }
  const found = new Dict();
  const absent: string[] = [];
  for (const name of [...new Set(read)].sort()) {
    if (name === "id") continue;
    const value = grains.get(name);
    if (value === undefined) absent.push(name);
    else found.set(name, value);
  }
  return { grains: encodeValue(found), ...(absent.length > 0 && { absent_grains: JSON.stringify(absent) }) };
}

export function grainsReadBy(record: GrainFields): ReadRecord["grains"] {
  if (record.all_grains) return "all";
  return [...((decodeValue(record.grains) as Dict).keys() as string[]), ...parseList(record.absent_grains)];
}

export function matchesGrains(record: GrainFields, grains: Dict): boolean {
  const current = grainFields(grains, grainsReadBy(record));
  return current.grains === record.grains && current.absent_grains === record.absent_grains;
}
