import { Dict } from "../values/dict.js";
import type { Slot } from "../values/hash.js";
import type { KeyPath } from "../values/key-path.js";
import type { Value } from "../values/value.js";

/** Hears of each value that is read, and may give another in its place. With no value, the path was absent. */
export type Listener = (path: KeyPath, value: Value | undefined) => Value | undefined;

/** A copy of a dict that is made as it is read, at every depth, so an expression costs what it looks at. */
export class PrivateView extends Dict {
  private isFilled = false;

  constructor(
    private readonly base: Dict,
    private readonly listener: Listener,
    private readonly path: KeyPath = [],
  ) {
    super();
  }

  protected override touch(slot: Slot): void {
    if (this.isFilled || this.slots.has(slot)) return;
    if (typeof slot !== "string") return this.touchAll();
    const value = this.copyOf(this.base.get(slot), [...this.path, slot]);
    if (value !== undefined) this.slots.set(slot, value);
  }

  protected override touchAll(): void {
    if (this.isFilled) return;
    this.isFilled = true;
    this.slots.clear();
    this.base.forEach((value, key) => this.set(key, this.copyOf(value, [...this.path, key]) as Value));
  }

  protected override beforeChange(): void {
    this.touchAll();
  }

  private copyOf(value: Value | undefined, path: KeyPath): Value | undefined {
    const replacement = this.listener(path, value);
    if (value instanceof Dict) return new PrivateView(value, this.listener, path);
    if (Array.isArray(value)) return value.map((item, at) => this.copyOf(item, [...path, at]) as Value);
    return replacement ?? value;
  }
}
