import { createBridges } from "../../bridges/index.js";
import { CheckedCompiler, type CheckedResult } from "../../checks/checked-compiler.js";
import { loadChecks } from "../../checks/load.js";
import { Compiler, type CompilerInputs } from "../../compile/compiler.js";
import type { Minion } from "../../compile/result.js";
import { Selection } from "../../compile/selection.js";
import type { Config } from "../../config/load.js";
import type { Status } from "../../inspect/diff/change.js";
import type { ChangeGroup } from "../../inspect/diff/groups.js";
import { WorktreeCache } from "../../sources/worktree-cache.js";
import { inputsUnder, type KnownInputs, readKnownInputs } from "../../store/inputs.js";
import { decodeMinion, readMinions } from "../../store/inventory.js";
import { environmentNamed } from "../../store/keys.js";
import type { Store } from "../../store/store.js";
import { readBlobs } from "../../store/trees.js";
import { downloadManifests } from "../manifests.js";
import { compileAhead, withKnownInputs } from "../render/ahead.js";
import { digestOfConfig } from "../setup.js";
import type { Subject } from "./questions.js";

type KnownByMinion = Map<string, KnownInputs | undefined>;
type Place = Omit<Subject, "snapshot">;

export interface Findings {
  readonly counts: Readonly<Record<Status, number>>;
  /** They hold values, which whoever prints them masks. */
  readonly groups: readonly ChangeGroup[];
  readonly notes: readonly string[];
  /** How many minions that changed have no diff. */
  readonly lacking?: number;
}

/** What a question is answered from: the files, grains and answers in Redis. */
export class Desk {
  readonly configDigest: string;
  private readonly worktrees = new WorktreeCache();

  constructor(
    readonly store: Store,
    readonly config: Config,
    /** Called after each minion. */
    readonly onProgress: () => void = () => {},
    private readonly onAlive?: () => void,
  ) {
    this.configDigest = digestOfConfig(config, store.cipher);
  }

  async knownInputs({ env, name = env }: Place, ids: readonly string[]): Promise<KnownByMinion> {
    const known = [...(await readKnownInputs(this.store, env, ids))];
    return new Map(known.map(([minion, inputs]) => [minion, inputsUnder(inputs, name)]));
  }

  async minions(place: Place, ids: readonly string[], known?: KnownByMinion): Promise<Minion[]> {
    known ??= await this.knownInputs(place, ids);
    return (await readMinions(this.store, ids)).map((minion) =>
      withKnownInputs(decodeMinion(minion), known.get(minion.id)),
    );
  }

  /** It compiles as a run does: with the checks, and with what each minion's master gave last. */
  async compilerOf(inputs: CompilerInputs, known: KnownByMinion): Promise<(minion: Minion) => CheckedResult> {
    const { config } = this;
    const checks = await loadChecks(new Selection(config, inputs), inputs.snapshot);
    const compiler = new CheckedCompiler(new Compiler(inputs), checks, inputs);
    return (minion) =>
      compileAhead(compiler, minion, { known: known.get(minion.id), config, bridges: inputs.bridges });
  }

  async withInputs<T>(
    { env, name = env, snapshot }: Subject,
    work: (inputs: CompilerInputs) => T | Promise<T>,
  ): Promise<T> {
    const { store, config } = this;
    const lease = await this.worktrees.open(await downloadManifests(store, snapshot), (ids) =>
      readBlobs(store, ids),
    );
    const bridges = createBridges(config, this.onAlive);
    try {
      return await work({ config, snapshot: lease.snapshot, bridges, ...environmentNamed(name) });
    } finally {
      bridges.close();
      lease.release();
    }
  }
}
