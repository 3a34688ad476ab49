// A minion has one record and one entry in an environment, even where the environment's names give it different pillars.
import { isListingRead } from "../../compile/files/reads.js";
import type { Cipher } from "../../store/encryption/cipher.js";
import { type Entry, formatEntry } from "../../store/entries.js";
import type { StoredDiagnostic, StoredRecord } from "../../store/record.js";
import type { StoredResult } from "../../store/results.js";
import type { Outcome } from "./stored-result.js";

export interface Variant extends Outcome {
  /** The names that it holds for. Undefined stands for any. */
  readonly names: readonly string[] | undefined;
}

export interface Placing {
  readonly env: string;
  readonly minion: string;
  readonly entryBefore: string | null;
  /** The names under which it asks here, the most usual first. */
  readonly asked: readonly string[];
  readonly isElsewhere: boolean;
}

/** The first variant is that of the environment's own name. Only those that the minion asks for can fail it. */
export function toStoredResult(cipher: Cipher, all: readonly Variant[], placing: Placing): StoredResult {
  const { env, minion, entryBefore, asked, isElsewhere } = placing;
  const variants = distinct(all);
  const first = variants[0] as Variant;
  const inUse = new Set(asked.flatMap((name) => variants.find(({ names }) => names?.includes(name)) ?? []));
  const counted = inUse.size > 0 ? [...inUse] : [first];
  const causesOf = (kind: "errors" | "warnings") =>
    new Map(
      (isElsewhere ? [] : counted).flatMap((variant) => {
        const under = variant === first ? undefined : asked.find((name) => variant.names?.includes(name));
        return variant[kind].map((diagnostic) =>
          toCause(cipher, diagnostic, under === env ? undefined : under),
        );
      }),
    );
  const [errors, warnings] = [causesOf("errors"), causesOf("warnings")];
  const files = all.length === 1 ? first.files : [...new Set(all.flatMap((variant) => variant.files))];
  const entry: Entry = {
    ...(first.names ? namedEntry(cipher, variants, counted) : first.entry),
    isElsewhere,
    ...(isElsewhere && { claims: [] }),
    errors: [...errors.keys()].join(","),
    warnings: [...warnings.keys()].join(","),
  };
  return {
    minion,
    record: first.names ? namedRecord(variants) : first.record,
    entry: formatEntry(cipher, entry, (all.length === 1 && first.uses) || files),
    entryBefore,
    hasSecrets: all.some(({ hasSecrets }) => hasSecrets),
    causes: [...errors, ...warnings],
    listings: files.filter(isListingRead),
  };
}

function distinct(variants: readonly Variant[]): Variant[] {
  const byDigest = new Map<string, Variant>();
  for (const variant of variants) {
    const same = byDigest.get(variant.entry.recordDigest);
    const names = same && [...(same.names ?? []), ...(variant.names ?? [])];
    byDigest.set(variant.entry.recordDigest, same ? { ...same, names } : variant);
  }
  return [...byDigest.values()];
}

function namedRecord(variants: readonly Variant[]): StoredRecord {
  const [own, ...others] = variants.map(({ record, names }) => ({ ...record, names: JSON.stringify(names) }));
  return { ...(own as StoredRecord), ...(others.length > 0 && { others: JSON.stringify(others) }) };
}

function namedEntry(cipher: Cipher, variants: readonly Variant[], counted: readonly Variant[]): Entry {
  const main = (counted.find(({ entry }) => entry.pillarDigest === "") ?? (counted[0] as Variant)).entry;
  const pillars = [...new Set(counted.map(({ entry }) => entry.pillarDigest))];
  return {
    ...main,
    recordDigest: cipher.digest(
      JSON.stringify(variants.map(({ entry, names }) => [entry.recordDigest, names])),
    ),
    pillarDigest:
      main.pillarDigest && (pillars.length === 1 ? main.pillarDigest : cipher.digest(String(pillars))),
    volatile: variants.some(({ entry }) => entry.volatile),
    violations: [...new Set(counted.flatMap(({ entry }) => entry.violations ?? []))],
    isNamed: true,
  };
}

/** Minions that reach one broken line by different includes share a cause. */
function toCause(
  cipher: Cipher,
  diagnostic: StoredDiagnostic,
  under: string | undefined,
): [id: string, masked: string] {
  const { code, message, file, line, column, tree } = diagnostic;
  return [
    cipher.digest(JSON.stringify([code, message, file, line, column, tree]) + (under ?? ""), 12),
    JSON.stringify({ ...diagnostic, under }),
  ];
}
