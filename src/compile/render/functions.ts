import { posix } from "node:path";
import { spanOfCall } from "../../jinja/runtime/call-site.js";
import type { FolderEntry, PathKind, RenderRequest, SaltContext } from "../../salt/context.js";
import { saltFunctions } from "../../salt/functions/index.js";
import type { Dict } from "../../values/dict.js";
import { type ErrorCode, RenderError } from "../../values/errors.js";
import type { PyFunction } from "../../values/function.js";
import { isTruthy } from "../../values/inspect.js";
import { meter } from "../../values/meter.js";
import { toText } from "../../values/text.js";
import type { Value } from "../../values/value.js";
import { diagnose } from "../diagnostics.js";
import { FileSpace, rootOf } from "../files/file-space.js";
import { type Folders, leavesTree, outsideTree, type Place } from "../files/folders.js";
import { inlineFile, type SourceFile } from "../files/source-file.js";
import { statePaths } from "../files/state-tree.js";
import type { Snapshot, TreeRequest } from "../files/worktree.js";
import { PythonCode } from "../python/code.js";
import type { PythonHost, RecordedFiles } from "../python/host.js";
import type { Selection } from "../selection.js";
import type { RenderSite } from "../site.js";
import type { Renderers } from "./renderers.js";

/**
 * What Salt's functions and Python code see. They are bound to it once, and it answers for whichever
 * site is being rendered.
 */
export class Functions implements SaltContext, PythonHost {
  readonly nodegroups: Dict;
  /** Set by the workshop, since the two need each other. */
  renderers!: Renderers;

  private site!: RenderSite;
  private depth = 0;
  private readonly bound = new Map<string, PyFunction>();
  private readonly codeSpaces = new Map<string, FileSpace>();

  constructor(
    private readonly selection: Selection,
    private readonly snapshot: Snapshot,
    private readonly folders: Folders,
    readonly pillarTrees: readonly TreeRequest[],
  ) {
    this.nodegroups = selection.options.mapping("nodegroups");
  }

  /** Makes `site` the one that functions see, and gives the look-up behind `salt[…]`. */
  pythonAt(site: RenderSite): PythonCode {
    this.site = site;
    return new PythonCode(this.selection.config, site.python, this);
  }

  get grains(): Dict {
    return this.site.scope.view("functionGrains");
  }

  get pillar(): Dict {
    return this.site.scope.view("functionPillar");
  }

  get opts(): Dict {
    return this.site.scope.view("functionOpts");
  }

  get configuredOpts(): Dict {
    return this.site.scope.freshView("opts");
  }

  minionId(): string {
    return this.site.scope.minionId();
  }

  warn(code: ErrorCode, message: string): void {
    const warning = new RenderError(code, message);
    warning.span = spanOfCall();
    this.site.scope.run.warn(diagnose(warning, this.site.space));
  }

  nativeFunction(name: string): PyFunction | undefined {
    let bound = this.bound.get(name);
    if (bound === undefined) {
      bound = saltFunctions.get(name)?.(this);
      if (bound !== undefined) this.bound.set(name, bound);
    }
    return bound;
  }

  nativeNames(): Iterable<string> {
    return saltFunctions.keys();
  }

  files(tree: TreeRequest): RecordedFiles {
    const space = this.codeSpaces.get(tree.key) ?? new FileSpace([rootOf(this.snapshot, tree)]);
    this.codeSpaces.set(tree.key, space);
    const { run } = this.site.scope;
    return {
      has: (path) => space.find(path, run) !== undefined,
      read: (path) => (space.find(path, run) as SourceFile).bytes(),
      list: (folder) => space.list(folder, run),
    };
  }

  kindOfAbsolutePath(path: string): PathKind | undefined {
    const place = this.place(path);
    return place.space.kindOf(place.path, this.site.scope.run);
  }

  readAbsolutePath(path: string): Uint8Array {
    return (this.firstFile([path]) as SourceFile).bytes();
  }

  entriesBelow(path: string, depth: number): readonly FolderEntry[] {
    const place = this.place(path);
    return place.space.entriesBelow(place.path, depth, this.site.scope.run);
  }

  kindOfPillarPath(path: string, saltenv: string | undefined): PathKind | undefined {
    if (posix.isAbsolute(path)) return this.kindOfAbsolutePath(path);
    const inside = posix.relative("/tree", posix.join("/tree", path));
    if (leavesTree(posix.normalize(path))) throw outsideTree(path);
    for (const [env, space] of this.site.environments) {
      const kind = (saltenv ?? env) === env ? space.kindOf(inside, this.site.scope.run) : undefined;
      if (kind !== undefined) return kind;
    }
    return undefined;
  }

  kindOfSaltPath(path: string, saltenv: string): PathKind | undefined {
    for (const candidate of statePaths(this.selection, path, saltenv)) {
      const kind = this.kindOfAbsolutePath(candidate);
      if (kind !== undefined) return kind;
    }
    return undefined;
  }

  readSaltFile(path: string, saltenv: string): string | undefined {
    return this.findSaltFile(path, saltenv)?.text();
  }

  /** `salt://` is the state tree. It can be read where `allow_paths` or a pillar root covers it. */
  findSaltFile(path: string, saltenv: string): SourceFile | undefined {
    return this.firstFile(statePaths(this.selection, path, saltenv));
  }

  render({ source, defaultRenderer, variables }: RenderRequest): Value {
    const saltenv = toText(variables.get("saltenv") ?? "base");
    const file = "text" in source ? inlineFile(source.text) : this.fileToRender(source.path, saltenv);
    const inPillar = isTruthy(variables.get("_pillar_rend") ?? false);
    const job = { file, sls: "", variables, stateEnv: inPillar ? undefined : saltenv };
    try {
      meter.checkDepth(++this.depth * NESTING_COST);
      return this.renderers.render(job, this.site, defaultRenderer).finish();
    } catch (error) {
      // Inline text has no lines of its own, so the call takes the blame.
      if (error instanceof RenderError && "text" in source && error.span?.file === file.path)
        error.span = undefined;
      throw error;
    } finally {
      this.depth--;
    }
  }

  private fileToRender(path: string, saltenv: string): SourceFile {
    const inSalt = path.startsWith("salt://");
    const file = inSalt ? this.findSaltFile(path.slice("salt://".length), saltenv) : this.firstFile([path]);
    if (file === undefined) throw new RenderError("template-not-found", `there is no file '${path}'`);
    return file;
  }

  private firstFile(absolutePaths: Iterable<string>): SourceFile | undefined {
    for (const candidate of absolutePaths) {
      const { space, path } = this.place(candidate);
      const file = space.find(path, this.site.scope.run);
      if (file !== undefined) return file;
    }
    return undefined;
  }

  private place(path: string): Place {
    const place = this.folders.locate(posix.resolve(this.selection.config.folder, path), this.site.space);
    if (place === undefined) throw outsideTree(path);
    return place;
  }
}

/** A nested render takes far more of the stack than a nested list does. */
const NESTING_COST = 8;
