import { withEntries } from "../../values/copy.js";
import { Dict } from "../../values/dict.js";
import { RenderError } from "../../values/errors.js";
import { hasWildcard } from "../../values/fnmatch.js";
import { withSuggestion } from "../../values/suggest.js";
import { diagnoseEntry, type Origin } from "../diagnostics.js";
import { folderOfRoot } from "../files/checkouts.js";
import { FileSpace, type Root } from "../files/file-space.js";
import { laidOver } from "../laid-over.js";
import { MinionViews } from "../memo/minion-views.js";
import type { Compilation } from "../compilation.js";
import type { MinionContext, RenderContext } from "../render-context.js";
import type { DocumentReader } from "../render/reader.js";
import type { Selection } from "../selection.js";
import { ignoredFolderTest } from "./ignored-folders.js";
import { SlsNames } from "./names.js";
import type { Targets } from "./targets.js";
import type { PlacedEntry, Top } from "./top.js";
import { mergeTops, optionalNames, readTops } from "./tops.js";
import { type IncludeMerging, IncludeWalk } from "./walk.js";

/** The SLS names and globs that a minion has in one environment, each with the first entry that named it. */
interface Selected {
  readonly env: string;
  readonly selected: ReadonlyMap<string, Origin>;
  readonly optional: ReadonlySet<string>;
}

/** Top files and the SLS files that they select: all of `pillar_roots`, or one git remote. */
export class SlsRoots {
  readonly environments = new Map<string, FileSpace>();
  readonly opts: Dict;
  private readonly names = new Map<string, SlsNames>();
  /** The environments whose top files are read, in order. */
  private readonly topEnvironments: string[];
  private readonly merging: IncludeMerging;
  private readonly topPath: string;
  private readonly pillarenv: string | undefined;

  /** @param gitEnv The environment of a remote, which is its only one. */
  constructor(
    private readonly selection: Selection,
    private readonly reader: DocumentReader,
    private readonly targets: Targets,
    roots: ReadonlyMap<string, readonly Root[]>,
    private readonly gitEnv?: string,
  ) {
    const { options, saltenv, roots: folders } = selection;
    // A remote is compiled with its own environment as the saltenv, whatever the minion asked for.
    const inherited = options.flag("pillarenv_from_saltenv") ? gitEnv : undefined;
    const pillarenv = (this.pillarenv = selection.pillarenv ?? inherited);
    for (const [env, list] of roots) {
      const space = new FileSpace(list);
      this.environments.set(env, space);
      this.names.set(env, new SlsNames(space, ignoredFolderTest(options)));
    }
    this.merging = {
      merger: selection.merger,
      includesOverride: options.flag("pillar_includes_override_sls"),
    };
    this.topPath = (options.text("state_top") ?? "top.sls").replace(/^salt:\/\/|^\//, "");
    const places =
      gitEnv === undefined ? folders : new Map([[gitEnv, roots.get(gitEnv)?.map(folderOfRoot) ?? []]]);
    this.opts = withEntries(options.opts, {
      pillar_roots: Dict.from([...places].map(([env, paths]) => [env, [...paths]])),
      state_top: `salt://${this.topPath}`,
      file_client: "local",
      saltenv: gitEnv ?? saltenv ?? null,
      pillarenv: pillarenv ?? null,
      ...(gitEnv !== undefined && { __git_pillar: true }),
    });
    this.topEnvironments = selection.topEnvironments([...roots.keys()], gitEnv);
  }

  hasTop(compilation: Compilation): boolean {
    return this.topEnvironments.some((env) =>
      this.environments.get(env)?.find(this.topPath, compilation.reads.files.lookUps),
    );
  }

  /** Has none of the changes that templates have made. */
  freshContext({ compilation, python }: Omit<MinionContext, "views">): MinionContext {
    return { compilation, views: new MinionViews(compilation.minion, compilation.reads, this.opts), python };
  }

  contextOf(env: string, minion: MinionContext): RenderContext {
    const { environments } = this;
    const { compilation, views, python } = minion;
    return { compilation, views, python, env, environments, space: environments.get(env) ?? NO_FILES };
  }

  readTops(minion: MinionContext): Top[] {
    const { compilation, views } = minion;
    if (this.topEnvironments.length === 0) return [];
    return compilation.selection.during(views, () => {
      const withoutTop: string[] = [];
      const tops = this.topEnvironments.flatMap((env) => {
        const context = this.contextOf(env, minion);
        const file = context.space.find(this.topPath, compilation.reads.files.lookUps);
        if (file === undefined) withoutTop.push(env);
        return file ? readTops(this.reader, file, context, this.names.get(env) as SlsNames) : [];
      });
      if (compilation.errors.length === 0) this.warnOfGaps(tops, withoutTop, compilation);
      return tops;
    });
  }

  /** Tests the targets of the tops. */
  select(tops: readonly Top[], minion: MinionContext): Selected[] {
    const { compilation, views } = minion;
    if (tops.length === 0) return [];
    return compilation.selection.during(views, () => {
      const selections: Selected[] = [];
      for (const [env, entries] of mergeTops(tops, compilation)) {
        const selected = this.selectIn(env, entries, minion);
        if (selected.size === 0) continue;
        const optional = optionalNames(tops, env);
        compilation.selection.noteSelected(env, selected.keys(), optional);
        selections.push({ env, selected, optional });
      }
      return this.inEnvOrder(selections);
    });
  }

  /** Merges the SLS files that the tops select over `base`. */
  compile(tops: readonly Top[], minion: MinionContext, base: Dict): Dict {
    const { compilation, views } = minion;
    let pillar = base;
    for (const { env, selected, optional } of this.select(tops, minion)) {
      const names = this.names.get(env);
      if (!names?.space.roots.length) {
        this.reportRootless(env, selected.values().next().value as Origin, compilation);
        continue;
      }
      const walk = new IncludeWalk(
        this.reader,
        this.merging,
        this.contextOf(env, minion),
        names,
        optional,
      );
      for (const [pattern, origin] of selected) {
        const matches = hasWildcard(pattern) ? names.matching(pattern, compilation.reads.files.lookUps) : [];
        for (const name of matches.length > 0 ? matches : [pattern]) {
          const data = walk.expand(name, origin);
          if (data !== undefined) pillar = this.merging.merger.merge(pillar, data);
        }
      }
    }
    return laidOver(views.pillarOfTemplates(), pillar);
  }

  /** With a pillarenv, Salt skips the sections of every other environment. */
  private selectIn(env: string, entries: readonly PlacedEntry[], minion: MinionContext): Map<string, Origin> {
    const { reads, errors, warnings } = minion.compilation;
    const isSkipped = env !== (this.pillarenv ?? env);
    const faults = errors.length + warnings.length;
    const selected = isSkipped ? new Map<string, Origin>() : this.targets.select(entries, minion);
    const hasEffect = isSkipped || selected.size > 0 || errors.length + warnings.length > faults;
    if (hasEffect && !this.environments.has(env)) reads.noteRequestNameRead("pillarenv");
    return selected;
  }

  private inEnvOrder<T extends { env: string }>(selections: T[]): T[] {
    const order = this.selection.options.names("env_order");
    const rank = ({ env }: T) => (order.includes(env) ? order.indexOf(env) : order.length);
    return selections.sort((a, b) => rank(a) - rank(b));
  }

  /** Salt always knows `base`, so it skips that section in silence, and fails on any other. */
  private reportRootless(env: string, origin: Origin, compilation: Compilation): void {
    const place =
      this.gitEnv === undefined
        ? "pillar_roots has no folder for it"
        : `this remote supplies only '${this.gitEnv}'`;
    const message = `the top file selects files of the environment '${env}', but ${place}`;
    const known = env === "base" || this.environments.has(env);
    const error = new RenderError(known ? "top-without-environment" : "invalid-top", message);
    const diagnostic = diagnoseEntry(withSuggestion(error, env, this.environments.keys()), origin);
    if (known) compilation.warn(diagnostic);
    else compilation.fail(diagnostic);
  }

  private warnOfGaps(tops: readonly Top[], withoutTop: readonly string[], compilation: Compilation): void {
    const hasSection = (env: string) => tops.some(({ document }) => document.content.sections.has(env));
    for (const env of this.gitEnv === undefined ? withoutTop : []) {
      const message = `the pillar_roots of the environment '${env}' have no ${this.topPath}`;
      if (!hasSection(env)) compilation.warn({ code: "root-without-top", message, file: null, line: null });
    }
    for (const top of tops) {
      const { env } = top;
      const servesOthers = this.topEnvironments.length > 1 && top.document.content.sections.size > 0;
      if (top.includedBy !== undefined || hasSection(env) || servesOthers) continue;
      const error = new RenderError(
        "top-without-environment",
        `the top file has no section for the environment '${env}'`,
      );
      compilation.warn(diagnoseEntry(error, top.originOf([])));
    }
  }
}

const NO_FILES = new FileSpace([]);
