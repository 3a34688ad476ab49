import type { PrintableResult } from "../compile/print.js";
import type { Diagnostic } from "../compile/result.js";
import { type Staleness, stalenessOf } from "../release/freshness.js";
import type { Dict } from "../values/dict.js";
import { globMatcher, hasWildcard } from "../values/fnmatch.js";
import { decodeValue } from "../values/json/codec.js";
import { isPending, listPublished, readPending } from "./fleet.js";
import { readConfirmations } from "./inputs.js";
import { resolveName } from "./names.js";
import { readRecords } from "./read-records.js";
import {
  environmentOf,
  type LastGood,
  parseList,
  restoreDiagnostic,
  type StoredDiagnostic,
  type StoredEnvironment,
  type StoredRecord,
} from "./record.js";
import { parseInputs } from "./record-inputs.js";
import { isForbidden } from "./redis/errors.js";
import type { Store } from "./store.js";

export interface PublishedResult {
  readonly result: PrintableResult;
  /** Of the release that the minion reads. */
  readonly commits: readonly string[];
  /** Present when the minion is failing, and an earlier pillar stands in. */
  readonly lastGood: (LastGood & { readonly errors: readonly Diagnostic[] }) | undefined;
  /** The minion has new grains, which the result does not have yet, or waits for its master's answers. */
  readonly pending: boolean;
  /** It is the latter, so the result is an error that says so. */
  readonly awaits: boolean;
  /** Present if the pillar depends on outside calls or custom Python. Null if nobody knows when they last agreed. */
  readonly outside: { readonly confirmedAt: number | null } | undefined;
}

/** Some minions' results as of one publish, with every label that a reader must pass on. */
export interface Publication {
  readonly environment: StoredEnvironment;
  readonly stale: Staleness | undefined;
  /** By Redis's clock. */
  readonly now: number;
  readonly minions: readonly string[];
  /** The result of `minions[index]`, if it has a record. It is decoded at each call. */
  resultAt(index: number): PublishedResult | undefined;
}

/** With `glob`, the name also stands for the minions that it matches, sorted. */
export async function readPublication(
  store: Store,
  environmentName: string,
  name: string,
  {
    glob,
    narrow,
  }: { readonly glob: boolean; readonly narrow?: ((minions: string[]) => Promise<string[]>) | undefined },
): Promise<Publication> {
  const env = await resolveName(store, environmentName);
  let minions = [name];
  let pending = new Set<string>();
  // Before the records, so that a result read just before its publish is still labelled.
  try {
    if (glob && hasWildcard(name)) {
      pending = (await readPending(store, env)).minions;
      const published = await listPublished(store, env);
      const matches = globMatcher(name);
      minions = [...new Set([...pending, ...published])]
        .filter((minion) => minion === name || matches(minion))
        .sort();
    } else if (await isPending(store, env, name)) pending.add(name);
  } catch (error) {
    // A minion's own user cannot list anything, so for it the name is an id, whatever it looks like.
    if (!isForbidden(error)) throw error;
  }
  if (narrow) minions = await narrow(minions);
  const { records, environment, now } = await readRecords(store, environmentName, minions);
  const ids = records.map((record) => parseInputs(record)?.id);
  const confirmations = await readConfirmations(
    store,
    env,
    minions.filter((_minion, n) => ids[n]),
  ).catch((error: unknown) => {
    if (!isForbidden(error)) throw error;
  });
  return {
    environment,
    stale: stalenessOf(environment, now),
    now,
    minions,
    resultAt(index) {
      const [minion, record] = [minions[index] as string, records[index]];
      const [id, confirmed] = [ids[index], confirmations?.get(minion)];
      const own = environmentOf(record, environment);
      return (
        record && {
          ...restore(minion, record, own),
          commits: parseList(own.commits),
          pending: pending.has(minion) || record.status === "pending",
          awaits: record.status === "pending",
          outside: id === undefined ? undefined : { confirmedAt: confirmed?.id === id ? confirmed.at : null },
        }
      );
    },
  };
}

function restore(minion: string, record: StoredRecord, environment: StoredEnvironment) {
  const diagnostics = (json: string | undefined) =>
    parseList<StoredDiagnostic>(json).map((stored) => restoreDiagnostic(stored, environment));
  const [errors, warnings] = [diagnostics(record.errors), diagnostics(record.warnings)];
  const result: PrintableResult =
    record.pillar === undefined
      ? { minion, warnings, ok: false, errors }
      : { minion, warnings, ok: true, pillar: decodeValue(record.pillar) as Dict };
  const lastGood =
    record.last_good === undefined ? undefined : { ...(JSON.parse(record.last_good) as LastGood), errors };
  return { result, lastGood };
}
