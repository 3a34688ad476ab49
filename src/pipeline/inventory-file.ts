import { statSync } from "node:fs";
import { type InventoryEntry, readInventory } from "../sources/inventory.js";

/** The file behind `--inventory`. It is read at once, so that a bad one stops the command. */
export class InventoryFile {
  private unused: { readonly stamp: string; readonly minions: InventoryEntry[] } | undefined;

  constructor(private readonly path: string) {
    this.unused = { stamp: this.stamp(), minions: readInventory(path) };
  }

  /** Changes when the file does. */
  stamp(): string {
    const file = statSync(this.path, { throwIfNoEntry: false });
    return `${file?.mtimeMs} ${file?.size}`;
  }

  /** The first reading is handed over once and not kept, since it is as large as the fleet. */
  read(): InventoryEntry[] {
    const { unused } = this;
    this.unused = undefined;
    return unused?.stamp === this.stamp() ? unused.minions : readInventory(this.path);
  }
}
