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
import { inlineFile, type TreeFile } from "../files/tree-file.js";
import { statePaths } from "../files/state-tree.js";
import type { Snapshot, TreeRequest } from "../files/worktree.js";
import { type ModuleFinders, PythonCode } from "../python/code.js";
import type { PythonHost, RecordedFiles } from "../python/host.js";
import type { Selection } from "../selection.js";
import type { RenderContext } from "../render-context.js";
import type { Draft } from "./draft.js";
import type { TemplateJob } from "./template-job.js";

/**
 * What Salt's functions and Python code see. They are bound to it once, and it answers for whichever
 * context is being rendered.
 */
export class Functions implements SaltContext, PythonHost {
  readonly nodegroups: Dict;
  readonly pillarTrees: readonly TreeRequest[];

  private context!: RenderContext;
  private depth = 0;
  private readonly bound = new Map<string, PyFunction>();
  private readonly finders: ModuleFinders = {};
  private readonly codeSpaces = new Map<string, FileSpace>();

  constructor(
    private readonly selection: Selection,
    private readonly snapshot: Snapshot,
    private readonly folders: Folders,
    private readonly renderNested: (job: TemplateJob, context: RenderContext, pipe?: string) => Draft,
  ) {
    this.nodegroups = selection.options.mapping("nodegroups");
    this.pillarTrees = selection.pillarTrees();
  }

  /** Makes `context` the one that functions see, and gives the look-up behind `salt[…]`. */
  pythonAt(context: RenderContext): PythonCode {
    this.context = context;
    return new PythonCode(this.selection.config, context.python, this, this.finders);
  }

  get grains(): Dict {
    return this.context.views.view("functionGrains");
  }

  get pillar(): Dict {
    return this.context.views.view("functionPillar");
  }

  get opts(): Dict {
    return this.context.views.view("functionOpts");
  }

  get configuredOpts(): Dict {
    return this.context.views.freshView("opts");
  }

  minionId(): string {
    return this.context.views.minionId();
  }

  warn(code: ErrorCode, message: string): void {
    const warning = new RenderError(code, message);
    warning.span = spanOfCall();
    this.context.compilation.warn(diagnose(warning, this.context.space));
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
    const { reads } = this.context.compilation;
    return {
      has: (path) => space.find(path, reads) !== undefined,
      read: (path) => (space.find(path, reads) as TreeFile).bytes(),
      list: (folder) => space.list(folder, reads),
    };
  }

  kindOfAbsolutePath(path: string): PathKind | undefined {
    const place = this.place(path);
    return place.space.kindOf(place.path, this.context.compilation.reads);
  }

  readAbsolutePath(path: string): Uint8Array {
    return (this.firstFile([path]) as TreeFile).bytes();
  }

  entriesBelow(path: string, depth: number): readonly FolderEntry[] {
    const place = this.place(path);
    return place.space.entriesBelow(place.path, depth, this.context.compilation.reads);
  }

  kindOfPillarPath(path: string, saltenv: string | undefined): PathKind | undefined {
    if (posix.isAbsolute(path)) return this.kindOfAbsolutePath(path);
    const inside = posix.relative("/tree", posix.join("/tree", path));
    if (leavesTree(posix.normalize(path))) throw outsideTree(path);
    for (const [env, space] of this.context.environments) {
      const kind =
        (saltenv ?? env) === env ? space.kindOf(inside, this.context.compilation.reads) : undefined;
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
  findSaltFile(path: string, saltenv: string): TreeFile | undefined {
    return this.firstFile(statePaths(this.selection, path, saltenv));
  }

  render({ source, defaultRenderer, variables }: RenderRequest): Value {
    const saltenv = toText(variables.get("saltenv") ?? "base");
    const file = "text" in source ? inlineFile(source.text) : this.fileToRender(source.path, saltenv);
    const inPillar = isTruthy(variables.get("_pillar_rend") ?? false);
    const job = { file, sls: "", variables, stateEnv: inPillar ? undefined : saltenv };
    try {
      meter.checkDepth(++this.depth * NESTING_COST);
      return this.renderNested(job, this.context, defaultRenderer).finish();
    } catch (error) {
      // Inline text has no lines of its own, so the call takes the blame.
      if (error instanceof RenderError && "text" in source && error.span?.file === file.path)
        error.span = undefined;
      throw error;
    } finally {
      this.depth--;
    }
  }

  private fileToRender(path: string, saltenv: string): TreeFile {
    const inSalt = path.startsWith("salt://");
    const file = inSalt ? this.findSaltFile(path.slice("salt://".length), saltenv) : this.firstFile([path]);
    if (file === undefined) throw new RenderError("template-not-found", `there is no file '${path}'`);
    return file;
  }

  private firstFile(absolutePaths: Iterable<string>): TreeFile | undefined {
    for (const candidate of absolutePaths) {
      const { space, path } = this.place(candidate);
      const file = space.find(path, this.context.compilation.reads);
      if (file !== undefined) return file;
    }
    return undefined;
  }

  private place(path: string): Place {
    const place = this.folders.locate(posix.resolve(this.selection.config.folder, path), this.context.space);
    if (place === undefined) throw outsideTree(path);
    return place;
  }
}

/** A nested render takes far more of the stack than a nested list does. */
const NESTING_COST = 8;
