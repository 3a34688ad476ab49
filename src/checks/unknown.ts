// With no master or no keys at hand, a pillar has text in the place of an answer or a secret.
import { PGP_BEGIN } from "../compile/decrypt/messages.js";
import { encodeValue } from "../values/json/codec.js";
import { findPath, valueAt } from "../values/key-path.js";
import type { Value } from "../values/value.js";

const UNKNOWN = new RegExp(`(?:stand-in|encrypted)-[0-9a-f]{12}|${PGP_BEGIN}`);

export function isUnknown(value: Value | undefined): boolean {
  return typeof value === "string" && value.length > 20 && UNKNOWN.test(value);
}

/** At any depth, in a key too. */
export function holdsUnknown(value: Value): boolean {
  return UNKNOWN.test(encodeValue(value));
}

/** Whether a key that is absent may lie inside such a value. */
export function mayBeHidden(pillar: Value, key: string): boolean {
  const parts = key.split(":");
  return parts.some((_part, count) => {
    const path = count > 0 && findPath(pillar, parts.slice(0, count).join(":"));
    return path && isUnknown(valueAt(pillar, path));
  });
}
