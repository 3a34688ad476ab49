import { deepCopy } from "../../values/copy.js";
import { Dict } from "../../values/dict.js";
import type { Slot } from "../../values/hash.js";
import { encodeExactly } from "../../values/json/codec.js";
import type { Value } from "../../values/value.js";

/** Stands for "every key" where a key is expected. */
export const WHOLE = Symbol("whole");
/** Stands for the names of the keys, without their values. */
export const NAMES = Symbol("names");
export type Key = string | typeof WHOLE | typeof NAMES;

/** Equal under `===` exactly when the values are the same in type, content and order. Undefined when absent. */
export type Fingerprint = string | number | bigint | boolean | null | undefined;

/**
 * A private, changeable view of a shared dict, which tells `onRead` of each key that is read. A value is
 * copied only when it is first asked for, so a minion pays for the few grains that its files use.
 */
export class WatchedDict extends Dict {
  private baseDict: Dict | undefined;
  private complete = false;
  private quiet = false;
  private changedSinceSettled = false;
  private everChanged = false;
  private fingerprints: Map<Key, Fingerprint> | undefined = undefined;
  /** Lists and dicts that a template holds, and could change without this dict hearing of it. */
  private lent: Set<Key> | undefined = undefined;

  /** @param holderOf A dict that agrees with the loaded one about a key, where loading would cost more. */
  constructor(
    private readonly load: () => Dict,
    private readonly onRead: (key: Key) => void,
    private readonly holderOf?: (key: string) => Dict | undefined,
  ) {
    super();
  }

  fingerprint(key: Key): Fingerprint {
    const known = this.fingerprints?.get(key);
    if (known !== undefined) return known;
    const fresh = this.measure(key);
    (this.fingerprints ??= new Map()).set(key, fresh);
    return fresh;
  }

  /** By any render so far, the one under way included. */
  get isChanged(): boolean {
    return this.everChanged || this.isChangedByThisRender();
  }

  /** Call after each render. Says whether the render changed anything in here. */
  settle(): boolean {
    const changed = this.isChangedByThisRender();
    this.lent = undefined;
    this.changedSinceSettled = false;
    if (changed) {
      this.everChanged = true;
      this.fingerprints = undefined;
    }
    return changed;
  }

  /** What the dict now holds, if a template changed it. */
  changedContent(): Dict | undefined {
    return this.everChanged ? this.quietly(() => deepCopy(this.filled().copy())) : undefined;
  }

  override keysToSuggest(): readonly Value[] {
    this.onRead(NAMES);
    return this.names();
  }

  protected override touch(slot: Slot): void {
    if (this.quiet) return;
    if (typeof slot !== "string") return this.touchAll();
    this.onRead(slot);
    let value = this.slots.get(slot);
    if (value === undefined && !this.complete) {
      value = this.baseValue(slot);
      if (value !== undefined) this.slots.set(slot, deepCopy(value));
    }
    if (typeof value === "object" && value !== null) this.lend(slot);
  }

  protected override touchAll(): void {
    if (this.quiet) return;
    this.onRead(WHOLE);
    this.lend(WHOLE);
    this.quietly(() => this.filled());
  }

  protected override beforeChange(): void {
    if (this.quiet) return;
    this.changedSinceSettled = true;
    this.quietly(() => this.filled());
  }

  private isChangedByThisRender(): boolean {
    let changed = this.changedSinceSettled;
    if (this.lent === undefined) return changed;
    for (const key of this.lent) changed ||= this.measure(key) !== this.fingerprints?.get(key);
    return changed;
  }

  private base(): Dict {
    this.baseDict ??= this.load();
    return this.baseDict;
  }

  private baseValue(key: string): Value | undefined {
    return (this.baseDict ?? this.holderOf?.(key) ?? this.base()).get(key);
  }

  private names(): readonly Value[] {
    return this.complete ? this.quietly(() => this.keys()) : this.base().keysToSuggest();
  }

  private lend(key: Key): void {
    this.fingerprint(key);
    (this.lent ??= new Set()).add(key);
  }

  private measure(key: Key): Fingerprint {
    if (key === WHOLE) return this.quietly(() => encodeExactly(this.filled()));
    if (key === NAMES) return JSON.stringify(this.names().filter((name) => typeof name === "string"));
    const own = this.slots.get(key);
    return fingerprintOf(own !== undefined || this.complete ? own : this.baseValue(key));
  }

  /** Brings in every key, in the base's order. */
  private filled(): this {
    if (this.complete) return this;
    const copies = this.slots;
    this.slots = new Map();
    this.base().forEach((value, key) => {
      const copy = typeof key === "string" ? copies.get(key) : undefined;
      this.set(key, copy === undefined ? deepCopy(value) : copy);
    });
    this.complete = true;
    return this;
  }

  private quietly<T>(work: () => T): T {
    const outer = this.quiet;
    this.quiet = true;
    try {
      return work();
    } finally {
      this.quiet = outer;
    }
  }
}

function fingerprintOf(value: Value | undefined): Fingerprint {
  if (typeof value === "string") return value.startsWith("\0") ? `\0${value}` : value;
  return typeof value === "object" && value !== null ? `\0${encodeExactly(value)}` : value;
}
