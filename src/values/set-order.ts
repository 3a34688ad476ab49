import { bitLength, exactRatio } from "./float.js";
import { asNumber } from "./inspect.js";
import { meter } from "./meter.js";
import type { Value } from "./value.js";

const MODULUS = 2n ** 61n - 1n;
const NEIGHBOURS = 9;

type Entry = { readonly item: Value; readonly hash: bigint } | undefined;

/**
 * The order in which Python lists a set that was filled with `items`. Numbers hash the same in every
 * process, so trees come to rely on their order. Text hashes at random, so there any order is Python's.
 */
export function inSetOrder(items: Value[]): Value[] {
  if (!items.every((item) => Number.isFinite(Number(asNumber(item))))) return items;
  meter.step(items.length);
  let table = emptyTable(8);
  items.forEach((item, index) => {
    place(table, { item, hash: hashNumber(asNumber(item) as number | bigint) });
    const used = index + 1;
    if (used * 5 < (table.length - 1) * 3) return;
    const crowded = table;
    table = emptyTable(2 ** (32 - Math.clz32(used * (used > 50_000 ? 2 : 4))));
    for (const entry of crowded) if (entry) place(table, entry);
  });
  return table.flatMap((entry) => (entry ? [entry.item] : []));
}

const emptyTable = (size: number): Entry[] => Array.from({ length: size });

function place(table: Entry[], entry: NonNullable<Entry>): void {
  const mask = BigInt(table.length - 1);
  let perturbation = entry.hash;
  for (let home = entry.hash & mask; ; home = (home * 5n + 1n + (perturbation >>= 5n)) & mask) {
    const first = Number(home);
    const last = first + NEIGHBOURS < table.length ? first + NEIGHBOURS : first;
    for (let index = first; index <= last; index++) {
      if (table[index] !== undefined) continue;
      table[index] = entry;
      return;
    }
    meter.step();
  }
}

function hashNumber(value: number | bigint): bigint {
  const [numerator, denominator] = typeof value === "bigint" ? [value, 1n] : exactRatio(value);
  // 2**61 is 1 under this modulus, so dividing by a power of two is a shift.
  const hash = (numerator << BigInt(61 - ((bitLength(denominator) - 1) % 61))) % MODULUS;
  return BigInt.asUintN(64, hash === -1n ? -2n : hash);
}
