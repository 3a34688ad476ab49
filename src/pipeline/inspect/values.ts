// Which minions have which value at a key.
import { matchesOf } from "../matching.js";
import { listPublished } from "../../store/fleet.js";
import { resolveName } from "../../store/names.js";
import { readRecords } from "../../store/read-records.js";
import type { Store } from "../../store/store.js";
import type { Dict } from "../../values/dict.js";
import { globMatcher } from "../../values/fnmatch.js";
import { decodeValue, encodeValue } from "../../values/json/codec.js";
import { lookUpKey } from "../../values/key-path.js";
import type { Value } from "../../values/value.js";

export interface ValueGroups {
  /** The largest first. The order says nothing of the values. */
  readonly groups: readonly { readonly value: Value; readonly minions: readonly string[] }[];
  /** Their pillar lacks the key. */
  readonly without: readonly string[];
  /** They have no pillar. */
  readonly failed: readonly string[];
}

/** `pillarOf` gives undefined for a minion that has none. `minions` are sorted. */
export function groupByValue(
  minions: readonly string[],
  key: string,
  pillarOf: (index: number) => Dict | undefined,
): ValueGroups {
  const groups = new Map<string, { value: Value; minions: string[] }>();
  const [without, failed]: [string[], string[]] = [[], []];
  for (const [n, minion] of minions.entries()) {
    const pillar = pillarOf(n);
    const value = pillar && lookUpKey(pillar, key);
    if (value === undefined) {
      (pillar ? without : failed).push(minion);
      continue;
    }
    const text = encodeValue(value);
    const group = groups.get(text) ?? { value, minions: [] };
    groups.set(text, group);
    group.minions.push(minion);
  }
  return {
    groups: [...groups.values()].sort((a, b) => b.minions.length - a.minions.length),
    without,
    failed,
  };
}

export interface ValueQuery {
  readonly name: string;
  readonly glob: string;
  readonly key: string;
  readonly target?: string | undefined;
  /** Without it, the target may not ask about the pillar, which would test a guess. */
  readonly reveal: boolean;
}

export async function findValues(
  store: Store,
  nodegroups: Dict,
  { name, glob, key, target, reveal }: ValueQuery,
): Promise<ValueGroups> {
  const matches = globMatcher(glob);
  const named = (await listPublished(store, await resolveName(store, name)))
    .filter((id) => id === glob || matches(id))
    .sort();
  const minions =
    target === undefined
      ? named
      : await matchesOf(store, { env: name, target, nodegroups, hidesPillar: !reveal }, named);
  const { records } = await readRecords(store, name, minions);
  return groupByValue(minions, key, (n) => {
    const pillar = records[n]?.pillar;
    return pillar === undefined ? undefined : (decodeValue(pillar) as Dict);
  });
}
