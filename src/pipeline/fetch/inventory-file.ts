import { statSync } from "node:fs";
import { type InventoryEntry, readInventory } from "../../sources/inventory.js";

/** The file behind `--inventory`. It is read at once, so that a bad one stops the command. */
export class InventoryFile {
  private unused: { readonly stamp: string; readonly minions: InventoryEntry[] } | undefined;
  private lastSeen: string;
  private settled: string;

  constructor(readonly path: string) {
    this.lastSeen = this.settled = this.stampNow();
    this.unused = { stamp: this.settled, minions: readInventory(path) };
  }

  /** Changes once the file has, and has then stood still from one call to the next: half a file would remove minions. */
  stamp(): string {
    const stamp = this.stampNow();
    if (stamp === this.lastSeen) this.settled = stamp;
    this.lastSeen = stamp;
    return this.settled;
  }

  /** The first reading is handed over once and not kept, since it is as large as the fleet. */
  read(): InventoryEntry[] {
    const { unused } = this;
    this.unused = undefined;
    return unused?.stamp === this.stampNow() ? unused.minions : readInventory(this.path);
  }

  private stampNow(): string {
    try {
      const { ino, ctimeMs, size } = statSync(this.path);
      return `${ino} ${ctimeMs} ${size}`;
    } catch {
      return "unreadable";
    }
  }
}
