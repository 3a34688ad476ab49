// Which minions have which value at a key.
import { matchesOf } from "../matching.js";
import { findListed } from "../../store/inventory.js";
import { type Publication, readPublication } from "../../store/published.js";
import type { Store } from "../../store/store.js";
import type { Dict } from "../../values/dict.js";
import { encodeValue } from "../../values/json/codec.js";
import { lookUpKey } from "../../values/key-path.js";
import type { Value } from "../../values/value.js";

export interface ValueGroups {
  /** The largest first. The order says nothing of the values. */
  readonly groups: readonly { readonly value: Value; readonly minions: readonly string[] }[];
  /** Their pillar lacks the key. */
  readonly without: readonly string[];
  /** They have no pillar. */
  readonly failed: readonly string[];
  /** They are counted by a pillar that is their last good one, or from before their new grains. */
  readonly outdated: readonly string[];
}

export function groupByValue(
  publication: Publication,
  key: string,
): ValueGroups & { readonly hasLastGood: boolean } {
  const groups = new Map<string, { value: Value; minions: string[] }>();
  const [without, failed, outdated]: [string[], string[], string[]] = [[], [], []];
  let hasLastGood = false;
  for (const [n, minion] of publication.minions.entries()) {
    const { result, lastGood, pending } = publication.resultAt(n) ?? {};
    const pillar = result?.ok ? result.pillar : undefined;
    if (pillar && (lastGood || pending)) outdated.push(minion);
    hasLastGood ||= !!lastGood;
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
    outdated,
    hasLastGood,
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
  const narrow = async (named: string[]) => {
    const minions = await findListed(store, named);
    return target === undefined
      ? minions
      : matchesOf(store, { env: name, target, nodegroups, hidesPillar: !reveal }, minions);
  };
  const { groups, without, failed, outdated } = groupByValue(
    await readPublication(store, name, glob, { glob: true, narrow }),
    key,
  );
  return { groups, without, failed, outdated };
}
