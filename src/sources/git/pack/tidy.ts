import type { StoredPack } from "./stored-pack.js";

/** Each push adds one. */
const MOST_SMALL_PACKS = 32;

/**
 * None, until there are many. As with `git repack --geometric`, a pack is left alone while it has more objects
 * than all the smaller ones together, so each object is copied only a few times in its life.
 */
export function packsToMerge(packs: readonly StoredPack[]): StoredPack[] {
  const small = packs.filter(({ isFull }) => !isFull);
  if (small.length <= MOST_SMALL_PACKS) return [];
  let [total, most] = [0, 0];
  for (const count of small.map((pack) => pack.count).sort((one, other) => one - other)) {
    if (count <= total) most = count;
    total += count;
  }
  return small.filter(({ count }) => count <= most);
}
