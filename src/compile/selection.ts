import type { CompileConfig } from "./config.js";
import { extPillarFolders } from "./ext/folders.js";
import { DYNAMIC_REF, type GitCompile, type GitPlanOptions, planGitBlock } from "./files/git-plan.js";
import { distinctRequests, folderRequest, type TreeRequest } from "./files/worktree.js";
import { Merger } from "./merge.js";
import { Options } from "./options.js";
import { codeRequests } from "./python/code-folders.js";

export interface EnvironmentRequest {
  readonly pillarenv?: string | undefined;
  readonly saltenv?: string | undefined;
}

/** What a config means for one pillarenv and saltenv. */
export class Selection {
  readonly options: Options;
  readonly merger: Merger;
  readonly pillarenv: string | undefined;
  readonly saltenv: string | undefined;
  /** `pillar_roots`, with `__env__` filled in. */
  readonly roots = new Map<string, readonly string[]>();
  /** Whether the environment's name could lead out of a folder. A minion chooses it, so it never becomes a path. */
  readonly isUnsafe: boolean;

  constructor(
    readonly config: CompileConfig,
    request: EnvironmentRequest,
  ) {
    this.options = new Options(config.opts);
    const { mergeStrategy, renderer } = this.options;
    this.merger = new Merger(mergeStrategy, renderer, this.options.flag("pillar_merge_lists"));
    const inherited = this.options.flag("pillarenv_from_saltenv")
      ? request.saltenv
      : this.options.text("pillarenv");
    this.pillarenv = request.pillarenv || inherited || undefined;
    this.saltenv = request.saltenv || this.options.text("saltenv");
    this.isUnsafe = /(^|\/)\.{0,2}(\/|$)|\0/.test(this.name);

    for (const [env, folders] of config.pillarRoots) if (env !== DYNAMIC_REF) this.roots.set(env, folders);
    const dynamic = config.pillarRoots.get(DYNAMIC_REF);
    if (dynamic !== undefined && !this.roots.has(this.name) && !this.isUnsafe) {
      this.roots.set(
        this.name,
        dynamic.map((folder) => this.fillIn(folder)),
      );
    }
  }

  /** What `__env__` stands for. */
  get name(): string {
    return this.pillarenv ?? this.saltenv ?? "base";
  }

  fillIn(text: string): string {
    return this.isUnsafe ? text : text.replaceAll(DYNAMIC_REF, () => this.name);
  }

  get gitOptions(): GitPlanOptions {
    return {
      pillarenv: this.pillarenv,
      saltenv: this.saltenv,
      includes: this.options.flag("git_pillar_includes", true),
      pillarenvFromSaltenv: this.options.flag("pillarenv_from_saltenv"),
    };
  }

  /** Of these environments, those whose top files are read, in order. `gitEnv` is that of a remote. */
  topEnvironments(environments: readonly string[], gitEnv?: string): string[] {
    const { pillarenv, saltenv, options } = this;
    const only = pillarenv ?? (options.mergeStrategy === "none" ? (gitEnv ?? saltenv ?? "base") : undefined);
    const wanted = only === undefined ? ["base", ...environments] : [only];
    return [...new Set(wanted)].filter((env) => environments.includes(env));
  }

  /** Whether some source has the pillarenv. `hasFolder` says which folders exist. */
  isSupplied(hasFolder: (path: string) => boolean, pillarenv = this.pillarenv): boolean {
    const { config, roots } = this;
    if (this.isUnsafe) return false;
    if (pillarenv === undefined || config.pillarRoots.has(pillarenv) || this.gitCompiles().length > 0)
      return true;
    const dynamic = roots.get(pillarenv);
    if (dynamic) return !config.compilesRoots || dynamic.some(hasFolder);
    // Other sources have no list of environments, so any name will do for a config that has only those.
    return config.pillarRoots.size === 0 && config.extPillars.every(({ kind }) => kind !== "git");
  }

  /** Two requests with the same outline get the same, unless the compile notes one of their names as read. */
  outline(): string {
    const { config, pillarenv, name } = this;
    const roots = config.compilesRoots ? [...this.roots] : [];
    const environments = roots.map(([env]) => env);
    const steps = config.extPillars.map((entry) =>
      entry.kind === "git"
        ? planGitBlock(entry.remotes, this.gitOptions).map((plan) => [
            plan.env,
            plan.roots.map(({ request, mountpoint }) => [request.key, mountpoint]),
          ])
        : name,
    );
    const selectable = environments.filter((env) => env === (pillarenv ?? env));
    const isUsable = this.isSupplied(() => true) || name;
    return JSON.stringify([isUsable, [...this.roots], selectable, this.topEnvironments(environments), steps]);
  }

  gitCompiles(): GitCompile[] {
    return this.config.extPillars.flatMap((entry) =>
      entry.kind === "git" ? planGitBlock(entry.remotes, this.gitOptions) : [],
    );
  }

  /** The pillar roots and the remotes, in order. */
  pillarTrees(): TreeRequest[] {
    return distinctRequests([
      ...(this.config.compilesRoots ? [...this.roots.values()].flat().map(folderRequest) : []),
      ...this.gitCompiles().flatMap(({ roots }) => roots.map(({ request }) => request)),
    ]);
  }

  /** Those of them that a minion of this pillarenv can get files from. */
  treesInUse(): TreeRequest[] {
    const others = [...this.roots].filter(([env]) => env !== (this.pillarenv ?? env));
    const own = this.roots.get(this.pillarenv ?? "") ?? [];
    const unused = others.flatMap(([, folders]) => folders).filter((folder) => !own.includes(folder));
    return this.pillarTrees().filter((request) => request.kind === "git" || !unused.includes(request.path));
  }

  /** Every folder that a template or an ext_pillar may read. */
  folders(): string[] {
    const { config } = this;
    const ofExtPillars = config.extPillars.flatMap((entry) =>
      entry.kind === "git" ? [] : extPillarFolders(entry.name, entry.config, this),
    );
    const roots = config.compilesRoots ? [...this.roots.values()].flat() : [];
    return [...new Set([...roots, ...ofExtPillars, ...config.allowPaths])];
  }
}

export function treesNeeded(config: CompileConfig, request: EnvironmentRequest = {}): TreeRequest[] {
  const selection = new Selection(config, request);
  const requests = [
    ...selection.folders().map(folderRequest),
    ...selection.gitCompiles().flatMap(({ roots }) => roots.map((root) => root.request)),
    ...codeRequests(config),
    ...config.checkFolders.map(folderRequest),
  ];
  return distinctRequests(requests);
}

/** The environments that the config names. One reached only through `__env__` is not among them, except `base`. */
export function namedEnvironments(config: CompileConfig): string[] {
  const ofRoots = config.compilesRoots ? [...config.pillarRoots.keys()] : [];
  const ofRemotes = config.extPillars.flatMap((entry) =>
    entry.kind === "git" ? planGitBlock(entry.remotes, { includes: false }).map(({ env }) => env) : [],
  );
  return [...new Set([...ofRoots.map((env) => (env === DYNAMIC_REF ? "base" : env)), ...ofRemotes])];
}
