import { Volume } from "memfs";
import { type Fault, isFault, type Snapshot, type Worktree } from "../compile/files/worktree.js";
import { blobIdOf, blobsOf, type Manifest, manifestWorktree } from "./manifest.js";
import { SourceError } from "./source-error.js";

export type BlobLoader = (
  ids: readonly string[],
) => Promise<Iterable<readonly [id: string, content: Uint8Array]>>;

/** A snapshot whose files stay readable until `release`, whatever else the cache is asked for. */
export interface Lease {
  readonly snapshot: Snapshot;
  release(): void;
}

/** The blobs of one manifest, and how many leases and trees need them. */
interface Holding {
  readonly digest: string;
  readonly ids: readonly string[];
  users: number;
}

const TREES_KEPT = 64;

/**
 * A render worker's worktrees, in memfs. Blobs are stored by id, so commits and branches share them. The
 * latest manifest of each recently used tree is kept, and so a push loads only what it changed.
 */
export class WorktreeCache {
  private readonly volume = new Volume();
  private readonly stored = new Set<string>();
  private readonly holdersOfBlob = new Map<string, number>();
  private readonly holdings = new Map<string, Holding>();
  /** By request key, the least recently used first. */
  private readonly latest = new Map<string, Holding>();

  get blobCount(): number {
    return this.stored.size;
  }

  /** Calls `load` at most once, with the ids that are not here yet. */
  async open(manifests: ReadonlyMap<string, Manifest | Fault>, load: BlobLoader): Promise<Lease> {
    const snapshot = new Map<string, Worktree | Fault>();
    const held = new Map<string, Holding>();
    for (const [key, manifest] of manifests) {
      if (!isFault(manifest)) held.set(key, this.hold(manifest));
      snapshot.set(
        key,
        isFault(manifest)
          ? manifest
          : manifestWorktree(manifest, (id) => this.volume.readFileSync(`/${id}`) as Buffer),
      );
    }
    const release = (): void => {
      for (const holding of held.values()) this.drop(holding);
      held.clear();
    };
    try {
      await this.fill([...held.values()], load);
    } catch (error) {
      release();
      throw error;
    }
    for (const [key, holding] of held) this.keepAsLatest(key, holding);
    return { snapshot, release };
  }

  private async fill(holdings: readonly Holding[], load: BlobLoader): Promise<void> {
    const lacking = new Set(holdings.flatMap(({ ids }) => ids.filter((id) => !this.stored.has(id))));
    if (lacking.size === 0) return;
    for (const [id, content] of await load([...lacking])) {
      if (!lacking.has(id) || blobIdOf(content) !== id) continue;
      this.volume.writeFileSync(`/${id}`, content);
      this.stored.add(id);
      lacking.delete(id);
    }
    const [first] = lacking;
    if (first !== undefined) throw new SourceError(`the blob ${first} is missing or damaged`);
  }

  private hold(manifest: Manifest): Holding {
    let holding = this.holdings.get(manifest.digest);
    if (holding === undefined) {
      holding = { digest: manifest.digest, ids: blobsOf(manifest), users: 0 };
      this.holdings.set(manifest.digest, holding);
      for (const id of holding.ids) this.holdersOfBlob.set(id, (this.holdersOfBlob.get(id) ?? 0) + 1);
    }
    holding.users++;
    return holding;
  }

  private keepAsLatest(key: string, holding: Holding): void {
    holding.users++;
    this.forget(key);
    this.latest.set(key, holding);
    const [oldest] = this.latest.keys();
    if (oldest !== undefined && this.latest.size > TREES_KEPT) this.forget(oldest);
  }

  private forget(key: string): void {
    const holding = this.latest.get(key);
    this.latest.delete(key);
    if (holding !== undefined) this.drop(holding);
  }

  private drop(holding: Holding): void {
    if (--holding.users > 0) return;
    this.holdings.delete(holding.digest);
    for (const id of holding.ids) {
      const holders = (this.holdersOfBlob.get(id) ?? 1) - 1;
      if (holders > 0) this.holdersOfBlob.set(id, holders);
      else {
        this.holdersOfBlob.delete(id);
        if (this.stored.delete(id)) this.volume.unlinkSync(`/${id}`);
      }
    }
  }
}
