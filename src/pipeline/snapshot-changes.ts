import { isCheckFile } from "../checks/places.js";
import { readsAffectedBy } from "../compile/files/reads.js";
import { haveSameTrees, type StoredSnapshot } from "../release/snapshot.js";
import { changesIn } from "./control/affected.js";
import { ANY_CHANGE } from "./render/stored-result.js";
import type { Context } from "./setup.js";

type Touches = (reads: readonly string[]) => boolean;

const MOST_KEPT = 8;

/** Tells whether a run from one snapshot to another would compile a minion. A storm asks about the same few. */
export class SnapshotChanges {
  private readonly kept = new Map<string, Promise<Touches>>();

  constructor(private readonly context: Context) {}

  async touch(reads: readonly string[], from: StoredSnapshot, to: StoredSnapshot): Promise<boolean> {
    if (haveSameTrees(from, to)) return false;
    const key = JSON.stringify([from, to]);
    let touches = this.kept.get(key);
    if (!touches) {
      if (this.kept.size >= MOST_KEPT) this.kept.clear();
      this.kept.set(key, (touches = this.compare(from, to)));
    }
    try {
      return (await touches)(reads);
    } catch {
      // The files of one may have been collected. A run then compiles the minion, which is always right.
      this.kept.delete(key);
      return true;
    }
  }

  private async compare(from: StoredSnapshot, to: StoredSnapshot): Promise<Touches> {
    const { store, config } = this.context;
    const changes = await changesIn(store, from, to);
    if (changes === "all" || changes.some((file) => isCheckFile(config, file))) return () => true;
    const isAffected = readsAffectedBy(changes);
    return (reads) => reads.some((read) => read === ANY_CHANGE || isAffected(read));
  }
}
