import { PyError } from "./errors.js";
import { meter } from "./meter.js";
import { Bytes, Float, intFrom, PyObject, Tuple, type Value } from "./value.js";

/** What a hashable value is filed under: two values share a slot exactly when Python finds them equal. */
export type Slot = string | number | bigint | null | PyObject;

// Composite keys are filed as text. Decoded files hold no lone surrogate, so this marks them apart.
const COMPOSITE = "\udfff";

const identities = new WeakMap<PyObject, number>();
let nextIdentity = 0;

export function slotOf(key: Value, depth = 1): Slot {
  if (typeof key === "boolean") return key ? 1 : 0;
  // V8 hashes only the low bits of a large integer, so such keys can be made to collide.
  if (typeof key === "bigint") meter.tick();
  if (typeof key !== "object" || key === null) return key;
  if (key instanceof Float) return Number.isInteger(key.value) ? intFrom(BigInt(key.value)) : key.value;
  if (key instanceof Tuple) return tupleSlot(key, depth);
  if (key instanceof Bytes) return `${COMPOSITE}b${Buffer.from(key.data).toString("latin1")}`;
  if (key instanceof PyObject) return key.hashAs ? slotOf(key.hashAs()) : key;
  throw new PyError("TypeError", `unhashable type: '${Array.isArray(key) ? "list" : "dict"}'`);
}

function tupleSlot({ items }: Tuple, depth: number): string {
  meter.checkDepth(depth);
  meter.step(items.length);
  let slot = `${COMPOSITE}(`;
  for (const item of items) meter.checkText((slot += `${describeSlot(slotOf(item, depth + 1))},`).length);
  return slot;
}

function describeSlot(slot: Slot): string {
  if (typeof slot === "string") return `${slot.length}:${slot}`;
  if (!(slot instanceof PyObject)) return String(slot);
  if (!identities.has(slot)) identities.set(slot, nextIdentity++);
  return `@${identities.get(slot)}`;
}
