// What the gate needs to know of a pillar's keys. They count at every depth, and the items of a list are not keys.
import { Dict } from "../values/dict.js";
import { toRepr } from "../values/text.js";
import type { Value } from "../values/value.js";

export interface Shape {
  /** At least this many. */
  readonly keys: number;
  /** Equal for pillars with the same keys, whatever their values. Empty if it is not known. */
  readonly digest: string;
}

/** Two 32-bit FNV-like hashes, since this runs over the keys of every pillar. */
interface KeyHash {
  readonly keys: number;
  readonly low: number;
  readonly high: number;
}

/** Most of a pillar is dicts that many minions share. */
const hashes = new WeakMap<Dict, KeyHash>();

export function shapeOf(pillar: Dict): Shape {
  const { keys, low, high } = hashKeys(pillar);
  return { keys, digest: `${(low >>> 0).toString(36)}.${(high >>> 0).toString(36)}` };
}

function hashKeys(dict: Dict): KeyHash {
  const hash = { keys: 0, low: 0x811c9dc5 | 0, high: 0x1b873593 };
  dict.forEach((value, key) => {
    const text = typeof key === "string" ? key : `\0${toRepr(key)}`;
    let { low, high } = hash;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      low = Math.imul(low ^ code, 0x01000193);
      high = Math.imul(high + code, 0x5bd1e995) ^ (high >>> 15);
    }
    const inner = value instanceof Dict ? innerHash(value) : NO_KEYS;
    low = Math.imul(Math.imul(low ^ 0x10000, 0x01000193) ^ inner.low, 0x01000193);
    hash.keys += 1 + inner.keys;
    hash.low = low ^ (low >>> 16);
    hash.high = Math.imul((high + inner.high) | 0, 0x85ebca6b) ^ (high >>> 13);
  });
  return hash;
}

const NO_KEYS = hashKeys(new Dict());

function innerHash(dict: Dict): KeyHash {
  if (!dict.frozen) return hashKeys(dict);
  let hash = hashes.get(dict);
  if (hash === undefined) hashes.set(dict, (hash = hashKeys(dict)));
  return hash;
}

export interface KeyLoss {
  readonly all: number;
  readonly lost: number;
}

export function countLostKeys(before: Value, after: Value | undefined): KeyLoss {
  const loss = { all: 0, lost: 0 };
  const compare = (older: Value, newer: Value | undefined): void => {
    if (!(older instanceof Dict)) return;
    older.forEach((value, key) => {
      const kept = newer instanceof Dict ? newer.get(key) : undefined;
      loss.all++;
      if (kept === undefined) loss.lost++;
      compare(value, kept);
    });
  };
  compare(before, after);
  return loss;
}
