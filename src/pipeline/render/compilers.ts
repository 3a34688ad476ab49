import { CheckedCompiler } from "../../checks/checked-compiler.js";
import { loadChecks } from "../../checks/load.js";
import type { Checks } from "../../checks/read.js";
import type { Bridges } from "../../compile/bridges.js";
import { Compiler } from "../../compile/compiler.js";
import { Selection } from "../../compile/selection.js";
import type { Fault } from "../../compile/files/worktree.js";
import type { Config } from "../../config/load.js";
import type { StoredSnapshot } from "../../release/snapshot.js";
import { changesInTrees, type Manifest } from "../../sources/manifest.js";
import { type Lease, WorktreeCache } from "../../sources/worktree-cache.js";
import { environmentNamed } from "../../store/keys.js";
import type { Store } from "../../store/store.js";
import { readBlobs } from "../../store/trees.js";
import { downloadManifests } from "../manifests.js";

const MOST_ENVIRONMENTS = 4;
const MOST_NAMES = 8;

/** What one release of an environment compiles with. */
export interface ReleaseCompilers {
  readonly checks: Checks;
  /** For one of the environment's names. */
  readonly compilerFor: (name: string) => CheckedCompiler;
}

interface Kept {
  readonly inputs: string;
  readonly keyring: string;
  readonly manifests: ReadonlyMap<string, Manifest | Fault>;
  readonly lease: Lease;
  readonly checks: Checks;
  readonly byName: Map<string, CheckedCompiler>;
}

/** A render process's compilers. Each holds a memo, which it hands on to the next snapshot's. */
export class Compilers {
  private readonly worktrees = new WorktreeCache();
  /** By environment, least recently used first. */
  private readonly kept = new Map<string, Kept>();

  constructor(
    private readonly store: Store,
    private readonly config: Config,
    private readonly bridges: Bridges,
  ) {}

  /** @param isAhead The snapshot is that of a rollout, and so is needed beside the routed one. */
  async open(env: string, stored: StoredSnapshot, isAhead = false): Promise<ReleaseCompilers> {
    const { store, config, bridges } = this;
    const [inputs, keyring] = [JSON.stringify(stored), bridges.keyringId()];
    const place = `${env} ${isAhead}`;
    let kept = this.kept.get(place);
    if (kept?.inputs !== inputs || kept.keyring !== keyring) {
      const manifests = await downloadManifests(store, stored);
      const lease = await this.worktrees.open(manifests, (ids) => readBlobs(store, ids));
      const checks = await loadChecks(new Selection(config, environmentNamed(env)), lease.snapshot);
      kept?.lease.release();
      const earlier = kept;
      kept = { inputs, keyring, manifests, lease, checks, byName: new Map() };
      if (earlier?.keyring === keyring) this.handOn(earlier, kept);
    }
    this.kept.delete(place);
    this.kept.set(place, kept);
    for (const [oldest, { lease }] of [...this.kept].slice(0, -MOST_ENVIRONMENTS)) {
      lease.release();
      this.kept.delete(oldest);
    }

    return { checks: kept.checks, compilerFor: this.compilerFor.bind(this, kept) };
  }

  private handOn(earlier: Kept, later: Kept): void {
    const changes = changesInTrees(earlier.manifests, later.manifests);
    if (changes === "all") return;
    for (const [name, { compiler }] of earlier.byName) this.compilerFor(later, name).compiler.inherit(compiler, changes);
  }

  private compilerFor({ byName, checks, lease: { snapshot } }: Kept, name: string): CheckedCompiler {
    const known = byName.get(name);
    if (known) return known;
    const { config, bridges } = this;
    const plain = new Compiler({ config, snapshot, ...environmentNamed(name), bridges });
    const compiler = new CheckedCompiler(plain, checks, { config, snapshot });
    if (byName.size >= MOST_NAMES) byName.clear();
    byName.set(name, compiler);
    return compiler;
  }
}
