import type { Asks } from "../../release/asks.js";
import { readAllAsks, writeAsks } from "../../store/asks.js";
import {
  type KeyState,
  listMasters,
  listRetired,
  noteKeys,
  noteMaster,
  readKeys,
  setRetired,
} from "../../store/masters.js";
import { listLeaving } from "../../store/seeding.js";
import { readClock } from "../../store/signals.js";
import type { Context } from "../setup.js";
import { EpochFile, type SaveOptions } from "./epoch-file.js";

type Entry =
  | { readonly asks: readonly (readonly [minion: string, asks: Asks])[] }
  | { readonly master: string; readonly keys: readonly (readonly [minion: string, state: KeyState])[] }
  | { readonly retired: readonly string[] };

/** Where minions ask, who has their keys, and those that the inventory file must not bring back. */
export class FleetBackup {
  private readonly file: EpochFile<Entry>;

  constructor(
    private readonly context: Context,
    dataDir: string,
  ) {
    this.file = new EpochFile(context, dataDir, "fleet");
  }

  /** Call it before the inventory file is applied. The times are not kept up, so each starts again. */
  restore(epoch: string): Promise<void> {
    return this.file.restore(epoch, async (entries) => {
      const now = await readClock(this.context.store);
      for (const entry of entries) await this.putBack(entry, now);
    });
  }

  save(options: SaveOptions): Promise<void> {
    const { store } = this.context;
    return this.file.save(
      options,
      ({ fleet }) => fleet,
      async () => {
        const entries: Entry[] = [{ asks: [...(await readAllAsks(store))] }];
        for (const master of (await listMasters(store)).keys())
          entries.push({ master, keys: [...(await readKeys(store, master))] });
        // Their leaving has yet to pass the gate.
        const [retired, leaving] = [await listRetired(store), new Set(await listLeaving(store))];
        return [...entries, { retired: retired.filter((minion) => !leaving.has(minion)) }];
      },
    );
  }

  private async putBack(entry: Entry, now: number): Promise<void> {
    const { store } = this.context;
    if ("retired" in entry) return setRetired(store, entry.retired, true);
    if ("asks" in entry) {
      const changes = entry.asks.map(([minion, { home, at }]) => {
        const after = { home, at: Object.fromEntries(Object.keys(at).map((name) => [name, now])) };
        return { minion, before: undefined, after, isNews: true, pendingIn: [], joins: [] };
      });
      await writeAsks(store, changes, { areComing: true });
      return;
    }
    await noteMaster(store, entry.master, now);
    const known = await readKeys(store, entry.master);
    for (const state of ["accepted", "deleted"] as const) {
      const lost = entry.keys.flatMap(([minion, saved]) =>
        saved === state && !known.has(minion) ? minion : [],
      );
      await noteKeys(store, entry.master, lost, state);
    }
  }
}
