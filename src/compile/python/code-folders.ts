import { posix } from "node:path";
import { RenderError } from "../../values/errors.js";
import type { CompileConfig } from "../config.js";
import type { FileReads } from "../files/file-reads.js";
import type { Answer } from "../files/file-space.js";
import { folderRequest, type TreeRequest } from "../files/worktree.js";
import type { PythonHost, RecordedFiles } from "./host.js";

const CODE_KINDS = ["modules", "pillar", "utils"] as const;

/** Salt's names for execution modules, ext_pillars and their helpers. */
export type CodeKind = (typeof CODE_KINDS)[number];

export interface CodeFolder {
  readonly tree: TreeRequest;
  /** Where the code sits in the tree. It is empty or ends in `/`. */
  readonly prefix: string;
  /** Goes before a path in reports, for a tree that is itself the code folder. */
  readonly shownAs: string;
}

export interface CodeFile {
  readonly folder: CodeFolder;
  /** Relative to the tree. */
  readonly path: string;
}

const MOST_NAMES = 1000;
const foldersOfConfig = new WeakMap<CompileConfig, Map<CodeKind, readonly CodeFolder[]>>();

/** The folders outside the pillar trees that may hold Python code. */
export function codeRequests(config: CompileConfig): TreeRequest[] {
  return CODE_KINDS.flatMap((kind) => configuredFolders(config, kind).map(({ tree }) => tree));
}

/** Every folder that may hold this kind of code. The first to have a module's file hides the others'. */
export function codeFolders(config: CompileConfig, host: PythonHost, kind: CodeKind): CodeFolder[] {
  const inTrees = host.pillarTrees.map((tree) => ({ tree, prefix: `_${kind}/`, shownAs: "" }));
  return [...configuredFolders(config, kind), ...inTrees];
}

function configuredFolders(config: CompileConfig, kind: CodeKind): readonly CodeFolder[] {
  const known = foldersOfConfig.get(config) ?? new Map<CodeKind, readonly CodeFolder[]>();
  let folders = known.get(kind);
  if (folders === undefined) {
    const roots = [...(config.fileRoots.get("base") ?? []), ...[...config.fileRoots.values()].flat()];
    const paths = [
      ...(config.extensionModules === undefined ? [] : [posix.join(config.extensionModules, kind)]),
      ...roots.map((root) => posix.join(root.replaceAll("__env__", "base"), `_${kind}`)),
    ];
    folders = [...new Set(paths)].map((path) => ({
      tree: folderRequest(path),
      prefix: "",
      shownAs: `${posix.basename(path)}/`,
    }));
    foldersOfConfig.set(config, known.set(kind, folders));
  }
  return folders;
}

/** Every `salt[…]` asks whether a custom module replaces the function, so the answers are kept with their reads. */
export class ModuleFinder {
  private readonly known = new Map<string, Answer<CodeFile | undefined>>();

  constructor(
    private readonly config: CompileConfig,
    private readonly host: PythonHost,
    private readonly kind: CodeKind,
  ) {}

  find(name: string, files: FileReads): CodeFile | undefined {
    const known = this.known.get(name);
    if (known !== undefined) {
      files.note(known.reads);
      return known.value;
    }
    const { count } = files;
    const value = findModuleFile(this.host, codeFolders(this.config, this.host, this.kind), name);
    if (this.known.size < MOST_NAMES) this.known.set(name, { value, reads: files.since(count) });
    return value;
  }
}

/** The module or package called `name` in the first of the folders that has one. */
export function findModuleFile(
  host: PythonHost,
  folders: readonly CodeFolder[],
  name: string,
): CodeFile | undefined {
  if (!/^[^./]+$/.test(name)) return undefined;
  for (const folder of folders) {
    const files = host.files(folder.tree);
    if (files === undefined) continue;
    for (const path of [`${folder.prefix}${name}/__init__.py`, `${folder.prefix}${name}.py`]) {
      if (files.has(path)) return { folder, path };
    }
  }
  return undefined;
}

/** The names of the modules and packages that Salt's loader would see in the folders. */
export function moduleFileNames(host: PythonHost, folders: readonly CodeFolder[]): string[] {
  const names = folders.flatMap(({ tree, prefix }) =>
    (host.files(tree)?.list(prefix.slice(0, -1)) ?? []).flatMap(
      (path) => /^([^_./][^./]*)(?:\/__init__)?\.py$/.exec(path.slice(prefix.length))?.[1] ?? [],
    ),
  );
  return [...new Set(names)];
}

export function readCode(host: PythonHost, { folder, path }: CodeFile): Uint8Array {
  return (host.files(folder.tree) as RecordedFiles).read(path);
}

export function shownPath({ folder, path }: CodeFile): string {
  return folder.shownAs + path;
}

export function requireTrust(file: CodeFile): void {
  const { tree } = file.folder;
  if (tree.kind === "folder" || tree.remote.trusted) return;
  throw new RenderError(
    "untrusted-code",
    `${shownPath(file)} is Python code from ${tree.remote.url}, which the config does not trust. ` +
      "To let it run, list that URL in pillarline.trusted_remotes",
  );
}
