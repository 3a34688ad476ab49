import { type Slot, slotOf } from "./hash.js";
import type { Value } from "./value.js";

/** `ordered` is Python's OrderedDict, which prints and dumps differently; `aggregate` is yamlex's tag. */
export type DictKind = "plain" | "ordered" | "aggregate";

/**
 * Python's dict: keys keep their order and their type, and `1`, `1.0` and `True` are one key.
 * A subclass can watch every access by overriding `touch` and `touchAll`.
 */
export class Dict {
  kind: DictKind = "plain";
  /** May be reachable by two paths, as through a YAML alias, so a merge must change it in place. */
  aliased = false;
  /** Set on the root of a document that has aliases, so that no other is searched for them. */
  mayHoldAliases = false;
  /** Shared between minions. Neither it nor anything inside it may change again. */
  frozen = false;
  /** The serialised form, kept by the JSON writer once the dict is frozen. */
  serialised: string | undefined = undefined;

  protected slots = new Map<Slot, Value>();
  /** The keys that are not strings, as they were first written. */
  private originalKeys: Map<Slot, Value> | undefined = undefined;

  static from(entries: Iterable<readonly [Value, Value]>): Dict {
    const dict = new Dict();
    for (const [key, value] of entries) dict.set(key, value);
    return dict;
  }

  static of(fields: Readonly<Record<string, Value>>): Dict {
    return Dict.from(Object.entries(fields));
  }

  get size(): number {
    this.touchAll();
    return this.slots.size;
  }

  get hasOnlyTextKeys(): boolean {
    this.touchAll();
    return !this.originalKeys?.size;
  }

  get(key: Value): Value | undefined {
    const slot = typeof key === "string" ? key : slotOf(key);
    this.touch(slot);
    return this.slots.get(slot);
  }

  has(key: Value): boolean {
    return this.get(key) !== undefined;
  }

  set(key: Value, value: Value): void {
    this.beforeChange();
    if (typeof key === "string") {
      this.slots.set(key, value);
      return;
    }
    const slot = slotOf(key);
    if (!this.slots.has(slot)) (this.originalKeys ??= new Map()).set(slot, key);
    this.slots.set(slot, value);
  }

  delete(key: Value): boolean {
    this.beforeChange();
    const slot = slotOf(key);
    this.originalKeys?.delete(slot);
    return this.slots.delete(slot);
  }

  clear(): void {
    this.beforeChange();
    this.slots.clear();
    this.originalKeys = undefined;
  }

  keys(): Value[] {
    const keys: Value[] = [];
    this.forEach((_value, key) => keys.push(key));
    return keys;
  }

  /** The keys, for a "did you mean". Unlike `keys`, this does not count as reading the values. */
  keysToSuggest(): readonly Value[] {
    return this.keys();
  }

  values(): Value[] {
    this.touchAll();
    return [...this.slots.values()];
  }

  entries(): [Value, Value][] {
    const entries: [Value, Value][] = [];
    this.forEach((value, key) => entries.push([key, value]));
    return entries;
  }

  /** The quickest way through a dict. `visit` must not add keys to it. */
  forEach(visit: (value: Value, key: Value) => unknown): void {
    this.touchAll();
    const originals = this.originalKeys;
    if (originals === undefined) this.slots.forEach(visit as (value: Value, key: Slot) => void);
    else
      this.slots.forEach((value, slot) =>
        visit(value, originals.has(slot) ? (originals.get(slot) as Value) : (slot as string)),
      );
  }

  /** A shallow copy of the same kind, free to change. */
  copy(): Dict {
    this.touchAll();
    const copy = new Dict();
    copy.kind = this.kind;
    copy.mayHoldAliases = this.mayHoldAliases;
    this.slots.forEach((value, slot) => copy.slots.set(slot, value));
    if (this.originalKeys !== undefined) copy.originalKeys = new Map(this.originalKeys);
    return copy;
  }

  /** Called before one key is read. */
  protected touch(_slot: Slot): void {}

  /** Called before the whole dict is read. */
  protected touchAll(): void {}

  protected beforeChange(): void {
    if (this.frozen) throw new Error("a shared dict was about to be changed");
  }
}
