import { type CheckedResult, warningsOf } from "../../checks/checked-compiler.js";
import { maskDiagnostic } from "../../inspect/mask/mask.js";
import { usedStandIns } from "../../compile/outside/outside.js";
import { hasPlace } from "../../compile/diagnostics.js";
import type { CompileResult, Diagnostic, Minion, Uses } from "../../compile/result.js";
import { lossOf } from "../../release/losses.js";
import { type Shape, shapeOf } from "../../release/shape.js";
import { type StoredSnapshot, treeCommitsOf } from "../../release/snapshot.js";
import type { Cipher } from "../../store/encryption/cipher.js";
import { digestPillar, type Entry, parseEntry } from "../../store/entries.js";
import { NO_EXTRA, type StoredMinion } from "../../store/inventory.js";
import { FORMAT } from "../../store/keys.js";
import { readRecords } from "../../store/read-records.js";
import {
  environmentOf,
  grainFields,
  grainsReadBy,
  type LastGood,
  matchesGrains,
  parseList,
  type StoredDiagnostic,
  type StoredRecord,
} from "../../store/record.js";
import { formatInputs, incomingReadBy, matchesIncoming, parseInputs } from "../../store/record-inputs.js";
import { encodeValue } from "../../values/json/codec.js";
import type { Store } from "../../store/store.js";

/** A read that every change touches, for a compile that ended before it could say what it read. */
export const ANY_CHANGE = "any change";

export interface Compiled {
  readonly minion: StoredMinion;
  /** The name that it was compiled under. */
  readonly name: string;
  /** With the inputs that it was compiled from. */
  readonly decoded: Minion;
  readonly result: CheckedResult;
  /** The entry that the minion has in the routed release. */
  readonly entryBefore: string | null;
  /** The arguments of its calls are secrets that may not be stored. */
  readonly hidesCalls?: boolean;
}

/** What Redis keeps of one compile. */
export interface Outcome {
  readonly record: StoredRecord;
  readonly entry: Entry;
  readonly files: readonly string[];
  readonly uses?: Uses | undefined;
  /** Masked. */
  readonly errors: readonly StoredDiagnostic[];
  readonly warnings: readonly StoredDiagnostic[];
  readonly hasSecrets: boolean;
}

/** `earlier` is a record whose pillar stands in for a failure. */
export function toOutcome(
  cipher: Cipher,
  compiled: Compiled,
  snapshot: StoredSnapshot,
  earlier?: StoredRecord,
): Outcome {
  const { minion, decoded, result, entryBefore, hidesCalls = false } = compiled;
  const { reads } = result;
  const store = (diagnostic: Diagnostic) => toStoredDiagnostic(maskDiagnostic(diagnostic), snapshot);
  const errors = result.errors?.map(store) ?? [];
  const warnings = result.warnings.map(store);
  const violations = result.assessment?.violations ?? [];

  const pillar = result.ok ? encodeValue(result.pillar) : earlier?.pillar;
  const pillarDigest = pillar === undefined ? "" : digestPillar(cipher, pillar);
  const grainsRead = union(reads.grains, earlier ? grainsReadBy(earlier) : []);
  const inputReads = {
    saltVersion: reads.saltVersion,
    calls: reads.calls,
    incoming: union(reads.incoming, incomingReadBy(parseInputs(earlier))),
    mustAsk: hidesCalls || reads.opaque || reads.outsideFault || usedStandIns(reads.calls),
  };
  const inputs = formatInputs(cipher, decoded, inputReads, pillarDigest);
  const facts: StoredRecord = {
    format: String(FORMAT),
    status: result.ok ? "ok" : earlier ? "last-good" : "failed",
    ...(errors.length > 0 && { errors: forMinion(errors) }),
    ...(warnings.length > 0 && { warnings: forMinion(warnings) }),
    ...(earlier && { last_good: earlier.last_good }),
    ...grainFields(decoded.grains, grainsRead),
    ...((reads.extraMinionData || earlier?.extra) && { extra: minion.extra ?? NO_EXTRA }),
    ...(inputs !== undefined && { inputs }),
  };

  const entry: Entry = {
    recordDigest: cipher.digest(JSON.stringify(facts) + pillarDigest),
    pillarDigest: result.ok ? pillarDigest : "",
    volatile: reads.volatile,
    limited: lossOf(result) !== undefined,
    errors: "",
    warnings: "",
    violations: [...new Set(violations.flatMap(({ id, level }) => (level === "error" ? id : [])))],
    claims: claimsOf(cipher, result),
    lastGood: lastGoodShape(cipher, result, pillarDigest, parseEntry(entryBefore)),
  };
  // Those of checks stay out of the record, so that a new check rewrites none.
  const reported = warningsOf(result);
  const uses = result.ok && !reported.some(hasPlace) ? result.uses?.() : undefined;
  return {
    record: pillar === undefined ? facts : { ...facts, pillar },
    entry,
    files: [...(uses?.files.keys() ?? reads.files)],
    uses,
    errors,
    warnings: reported.map(store),
    hasSecrets: result.ok && reads.decrypted,
  };
}

/** In hex, which cannot spell one of an entry's flags. */
export function claimsOf(cipher: Cipher, { assessment }: CheckedResult): string[] {
  const hex = (text: string) => Buffer.from(cipher.digest(text), "base64url").toString("hex", 0, 8);
  // Two folders may have the same check.
  return [...new Set(assessment?.claims.map(({ check, text }) => check.id + hex(text)))];
}

type Names = readonly string[] | "all";

function union(some: Names, others: Names): Names {
  return some === "all" || others === "all" ? "all" : [...some, ...others];
}

function lastGoodShape(
  cipher: Cipher,
  result: CompileResult,
  pillarDigest: string,
  before: Entry | undefined,
): Shape | undefined {
  if (!result.ok || (before?.pillarDigest === pillarDigest && before.lastGood?.digest))
    return before?.lastGood;
  const { keys, digest } = shapeOf(result.pillar);
  return { keys, digest: cipher.tag(digest) };
}

/** The published record of a minion that has just failed, if it has a pillar made from the same request. */
export async function findLastGood(
  store: Store,
  { minion, name, decoded }: Compiled,
): Promise<StoredRecord | undefined> {
  const { records, environment } = await readRecords(store, name, [minion.id]);
  const [stored] = records;
  const record = stored?.earlier === undefined ? stored : (JSON.parse(stored.earlier) as StoredRecord);
  if (record?.pillar === undefined || !matchesGrains(record, decoded.grains)) return undefined;
  if (!matchesIncoming(parseInputs(record), decoded)) return undefined;
  if (record.extra !== undefined && record.extra !== (minion.extra ?? NO_EXTRA)) return undefined;
  const label: LastGood = {
    commits: parseList(environmentOf(stored, environment).commits),
    at: Number(environment.checked_at),
  };
  return { last_good: JSON.stringify(label), ...record };
}

function toStoredDiagnostic(
  { commit, ...diagnostic }: Diagnostic,
  snapshot: StoredSnapshot,
): StoredDiagnostic {
  const tree = commit === undefined ? -1 : treeCommitsOf(snapshot).indexOf(commit);
  return tree === -1 ? diagnostic : { ...diagnostic, tree };
}

function forMinion(diagnostics: readonly StoredDiagnostic[]): string {
  return JSON.stringify(
    diagnostics.map((diagnostic) => ({
      ...diagnostic,
      source: undefined,
      detail: undefined,
      didYouMean: undefined,
    })),
  );
}
