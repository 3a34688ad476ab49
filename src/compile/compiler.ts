import { ambient } from "../values/ambient.js";
import { freeze, withEntries } from "../values/copy.js";
import { Dict } from "../values/dict.js";
import { encodeValue } from "../values/json/codec.js";
import { meter } from "../values/meter.js";
import { Exhausted, isOutOfAllowance } from "./allowance.js";
import type { Bridges } from "./bridges.js";
import { checkEnvironment, checkPillar, warnOfAbsentRoots } from "./checks.js";
import type { CompileConfig } from "./config.js";
import { decryptPillar } from "./decrypt/decrypt-pillar.js";
import { DecryptFaults } from "./decrypt/faults.js";
import { asRenderError, diagnose, hasPlace } from "./diagnostics.js";
import type { ExtCall, ExtPillarStep } from "./ext/ext-pillar.js";
import { extPillarSteps } from "./ext/open.js";
import { rootOf } from "./files/file-space.js";
import { type FileChange, readsAffectedBy } from "./files/reads.js";
import { Folders } from "./files/folders.js";
import { folderRequest, isFault, type Snapshot } from "./files/worktree.js";
import { ADAPTER_SECRETS, maskCredentials } from "./credentials.js";
import { Incoming } from "./incoming.js";
import { processMemory } from "./memory.js";
import { Compilation } from "./compilation.js";
import { Override } from "./override.js";
import { PythonConversation } from "./python/conversation.js";
import { checkGrains } from "./refused-grains.js";
import { Documents } from "./render/documents.js";
import { Functions } from "./render/functions.js";
import { DocumentReader } from "./render/reader.js";
import { Renderers } from "./render/renderers.js";
import { SaltJinja } from "./render/salt-jinja.js";
import type { CompileResult, Diagnostic, Minion, Uses } from "./result.js";
import { type EnvironmentRequest, Selection } from "./selection.js";
import { SlsRoots } from "./sls/roots.js";
import { Targets } from "./sls/targets.js";
import type { Tracer } from "./tracer.js";

export interface CompilerInputs extends EnvironmentRequest {
  readonly config: CompileConfig;
  /** The answers to `treesNeeded` for the same config and environment. */
  readonly snapshot: Snapshot;
  readonly bridges: Bridges;
  /** Off to trace a compile, or to check the memo against. */
  readonly memoise?: boolean | undefined;
}

/** A failure can be quicker than the CPU clock can tell. */
const LEAST_LOST_SECONDS = 1e-6;
/** While a minion is passed over, its renders' steps can double unnoticed, and its top files take others. */
const SHARES_OF_STEPS = 3;

/** Compiles minions against fixed files. Keep one for many minions: what they share is rendered once. */
export class Compiler {
  private readonly selection: Selection;
  private readonly snapshot: Snapshot;
  private readonly bridges: Bridges;
  private readonly documents: Documents;
  private readonly decryptFaults: DecryptFaults;
  private readonly roots: SlsRoots;
  private readonly remotes: SlsRoots[] = [];
  private readonly extPillarSteps: readonly ExtPillarStep[];
  private maskedOptions: Dict | undefined;

  constructor(inputs: CompilerInputs) {
    const { config } = inputs;
    const snapshot = (this.snapshot = inputs.snapshot);
    const bridges = (this.bridges = inputs.bridges);
    const selection = (this.selection = new Selection(config, inputs));
    const { options } = selection;

    const folders = new Folders(snapshot, selection.folders());
    const functions = new Functions(selection, snapshot, folders, (...job) => renderers.render(...job));
    const jinja = new SaltJinja(options, functions, folders, bridges);
    const renderers: Renderers = new Renderers(options, jinja, functions, bridges);
    this.documents = new Documents(inputs.memoise ?? true);
    const reader = new DocumentReader(this.documents, renderers);
    const targets = new Targets(options.mapping("nodegroups"));
    const decryptFaults = (this.decryptFaults = new DecryptFaults(snapshot));

    const roots = (config.compilesRoots ? [...selection.roots] : []).map(
      ([env, paths]) => [env, paths.map((path) => rootOf(snapshot, folderRequest(path)))] as const,
    );
    this.roots = new SlsRoots(selection, reader, targets, new Map(roots));
    this.extPillarSteps = extPillarSteps({
      selection,
      snapshot,
      folders,
      reader,
      renderers,
      functions,
      targets,
      bridges,
      decryptFaults,
      onRemote: (remote) => this.remotes.push(remote),
    });
  }

  /** Takes over the memo of a compiler whose inputs differ only by these changes. */
  inherit(earlier: Compiler, changes: readonly FileChange[]): void {
    let files = 0;
    for (const tree of this.snapshot.values()) files += isFault(tree) ? 0 : tree.paths().length;
    this.documents.inherit(earlier.documents, readsAffectedBy(changes), files);
  }

  /** Reads only the top files. If this is as an earlier result's `uses` has it, they give the minion the same. */
  describeSelection(minion: Minion): string | undefined {
    const { config } = this.selection;
    const compilation = new Compilation(minion, config);
    const python = new PythonConversation(this.bridges, compilation);
    ambient.log = compilation.reads;
    this.documents.trim();
    const select = (): void => {
      for (const roots of [this.roots, ...this.remotes]) {
        const context = roots.freshContext({ compilation, python });
        roots.select(roots.readTops(context), context);
      }
    };
    try {
      meter.run(config.limits, select, processMemory);
    } catch {
      // Compiling the minion tells what went wrong.
      return undefined;
    }
    return this.mayBePassedOver(compilation, meter.steps) ? this.selectionOf(compilation) : undefined;
  }

  /** Never throws: whatever goes wrong is this minion's error. */
  compile(minion: Minion, tracer?: Tracer): CompileResult {
    const { config } = this.selection;
    const compilation = new Compilation(minion, config, tracer);
    ambient.log = compilation.reads;
    let pillar: Dict | undefined;
    this.documents.trim();
    try {
      pillar = meter.run(config.limits, () => this.build(compilation), processMemory);
    } catch (thrown) {
      if (thrown instanceof Exhausted || isOutOfAllowance(thrown)) {
        compilation.hitLimit = true;
        // Steps are counted alike on every machine. Time and memory are not.
        if (thrown.limit !== "steps") compilation.reads.noteVolatileRead();
      }
      compilation.fail(thrown instanceof Exhausted ? thrown.diagnostic : diagnose(asRenderError(thrown)));
    }

    const { warnings } = compilation;
    const reads = compilation.reads.record();
    if (pillar !== undefined && compilation.errors.length === 0) {
      const { steps } = meter;
      const uses = () => this.usesOf(compilation, steps);
      return { minion: minion.id, warnings, reads, lostSeconds: 0, ok: true, pillar, uses };
    }
    const errors = compilation.errors as [Diagnostic, ...Diagnostic[]];
    const lostSeconds = compilation.hitLimit ? Math.max(meter.secondsSpent(), LEAST_LOST_SECONDS) : 0;
    return { minion: minion.id, warnings, reads, lostSeconds, ok: false, errors };
  }

  private usesOf(compilation: Compilation, steps: number): Uses | undefined {
    if (!this.mayBePassedOver(compilation, steps)) return undefined;
    return { files: compilation.reads.files.uses(), selection: this.selectionOf(compilation) };
  }

  /** Not with a warning that has a line, which any edit may move. */
  private mayBePassedOver({ errors, warnings, reads }: Compilation, steps: number): boolean {
    if (errors.length > 0 || warnings.some(hasPlace)) return false;
    if (reads.hasReadARequestName || reads.hasCarriedPython) return false;
    return steps * SHARES_OF_STEPS <= this.selection.config.limits.steps;
  }

  /** With `ext_pillar_first`, targets see what the ext_pillars gave. */
  private selectionOf(compilation: Compilation): string | undefined {
    return this.selection.options.flag("ext_pillar_first") ? undefined : compilation.selection.describe();
  }

  private build(compilation: Compilation): Dict | undefined {
    const { selection, snapshot, bridges, decryptFaults } = this;
    if (!checkEnvironment(selection, snapshot, compilation) || !checkGrains(compilation)) return undefined;
    warnOfAbsentRoots(selection, snapshot, compilation);

    const { minion, reads } = compilation;
    const incoming = new Incoming(minion.incomingPillar, selection.merger, reads);
    const override = new Override(
      minion.pillarOverride,
      selection.options.flag("ext_pillar_first"),
      incoming,
    );
    let pillar = this.mergeRootsAndExtPillars(compilation, override, incoming);
    if (compilation.errors.length > 0) return undefined;
    if (selection.options.flag("pillar_opts"))
      pillar = withEntries(pillar, { master: this.masterOptions(compilation) });
    pillar = this.withOverride(pillar, override);
    pillar = decryptPillar(pillar, selection.options.opts, bridges, decryptFaults.reporterFor(compilation));
    // Writing it out now applies the size limits, and leaves the text for whoever prints or stores it.
    pillar.frozen = true;
    checkPillar(pillar, encodeValue(pillar), compilation);
    return pillar;
  }

  private mergeRootsAndExtPillars(compilation: Compilation, override: Override, incoming: Incoming): Dict {
    const { roots, selection, bridges } = this;
    const python = new PythonConversation(bridges, compilation);
    const minion = roots.freshContext({ compilation, python });
    const { views } = minion;
    const tops = roots.readTops(minion);
    const context = () => roots.contextOf(selection.name, roots.freshContext(minion));
    const call = { compilation, python, override, incoming, context };
    if (!selection.options.flag("ext_pillar_first")) {
      return this.runExtPillars(roots.compile(tops, minion, override.copy()), call);
    }
    const external = this.runExtPillars(override.copy(), call);
    views.show("pillar", () => incoming.seenWith(external));
    const fromFiles = roots.compile(tops, minion, override.copy());
    const written = views.changedContent("pillar");
    return selection.merger.merge(written ? incoming.afterWrite(external, written) : external, fromFiles);
  }

  private runExtPillars(base: Dict, call: ExtCall): Dict {
    let pillar = this.withOverride(base, call.override);
    call.incoming.begin(pillar);
    for (const step of this.extPillarSteps) {
      try {
        pillar = step(pillar, call);
        call.override.noteMerge(pillar);
      } catch (thrown) {
        if (thrown instanceof Exhausted || isOutOfAllowance(thrown)) throw thrown;
        call.compilation.fail(diagnose(asRenderError(thrown)));
      }
    }
    return pillar;
  }

  private withOverride(pillar: Dict, override: Override): Dict {
    return override.isEmpty ? pillar : this.selection.merger.merge(pillar, override.copy());
  }

  private masterOptions({ minion, tracer, reads }: Compilation): Dict {
    reads.noteRequestNameRead("pillarenv");
    reads.noteRequestNameRead("saltenv");
    this.maskedOptions ??= freeze(maskCredentials(this.roots.opts, ADAPTER_SECRETS) as Dict);
    const master = withEntries(this.maskedOptions, { id: minion.id, minion_id: minion.id });
    master.delete("grains");
    tracer?.mergedOther("pillar_opts", Dict.of({ master }));
    return master;
  }
}
