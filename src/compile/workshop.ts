import { cached } from "../values/cache.js";
import type { Dict } from "../values/dict.js";
import { Exhausted } from "./allowance.js";
import type { Bridges } from "./bridges.js";
import { DecryptFaults } from "./decrypt/faults.js";
import { type Origin, reachedThrough } from "./diagnostics.js";
import { Folders } from "./files/folders.js";
import type { SourceFile } from "./files/source-file.js";
import { distinctRequests, folderRequest, type Snapshot } from "./files/worktree.js";
import { Merger } from "./merge.js";
import { type Document, Documents, type Interpreter } from "./render/documents.js";
import type { Draft } from "./render/draft.js";
import { Functions } from "./render/functions.js";
import { Renderers } from "./render/renderers.js";
import { SaltJinja, type TemplateJob } from "./render/salt-jinja.js";
import type { Selection } from "./selection.js";
import type { RenderSite } from "./site.js";
import { Targets } from "./sls/targets.js";

/** Gives the same string each time, which the memo then finds without hashing the defaults again. */
const variantWith = cached((defaultsKey) => cached((sls) => `${sls}\0${defaultsKey}`));

/** The tools and caches that every source shares, for as long as the config and the files stay the same. */
export class Workshop {
  readonly folders: Folders;
  readonly functions: Functions;
  readonly renderers: Renderers;
  readonly documents: Documents;
  readonly targets: Targets;
  readonly merger: Merger;
  readonly decryptFaults: DecryptFaults;
  readonly includesOverride: boolean;

  constructor(
    readonly selection: Selection,
    readonly snapshot: Snapshot,
    readonly bridges: Bridges,
    memoise: boolean,
  ) {
    const { options, config } = selection;
    const pillarTrees = [
      ...(config.compilesRoots ? [...selection.roots.values()].flat().map(folderRequest) : []),
      ...selection.gitCompiles().flatMap(({ roots }) => roots.map(({ request }) => request)),
    ];
    this.folders = new Folders(snapshot, selection.folders());
    this.functions = new Functions(selection, snapshot, this.folders, distinctRequests(pillarTrees));
    this.renderers = new Renderers(
      options,
      new SaltJinja(options, this.functions, this.folders, bridges),
      this.functions,
      bridges,
    );
    this.functions.renderers = this.renderers;
    this.documents = new Documents(memoise);
    this.targets = new Targets(options.mapping("nodegroups"));
    this.merger = new Merger(options.mergeStrategy, options.renderer, options.flag("pillar_merge_lists"));
    this.decryptFaults = new DecryptFaults(snapshot);
    this.includesOverride = options.flag("pillar_includes_override_sls");
  }

  /** Salt leaves the pillar alone when an ext_pillar gives nothing, whatever the strategy. */
  mergeExternal(pillar: Dict, data: Dict): Dict {
    return data.size === 0 ? pillar : this.merger.merge(pillar, data);
  }

  /** Renders an SLS or a top file by its pipe. A failure is reported, and gives `undefined`. */
  renderSls<T>(
    job: TemplateJob,
    defaultsKey: string,
    site: RenderSite,
    interpret: Interpreter<T>,
    origin: Origin | undefined,
  ): Document<T> | undefined {
    const variant = defaultsKey === "" ? job.sls : variantWith(defaultsKey)(job.sls);
    return this.read(job.file, variant, site, () => this.renderers.render(job, site), interpret, origin);
  }

  /** As `renderSls`, for a source that renders its files in a way of its own. */
  read<T>(
    file: SourceFile,
    variant: string,
    site: RenderSite,
    render: () => Draft,
    interpret: Interpreter<T>,
    origin: Origin | undefined,
  ): Document<T> | undefined {
    const { tracer } = site.scope.run;
    tracer?.beginStep();
    try {
      const outcome = this.documents.get(file, variant, site, render, interpret);
      if (outcome.error === undefined) {
        tracer?.rendered(outcome, file, site);
        return outcome;
      }
      site.scope.run.fail(reachedThrough(outcome.error, origin));
      return undefined;
    } catch (error) {
      if (error instanceof Exhausted) error.diagnostic = reachedThrough(error.diagnostic, origin);
      throw error;
    }
  }
}
