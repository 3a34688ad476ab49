import { posix } from "node:path";
import type { FolderEntry, PathKind } from "../../salt/context.js";
import { globMatcher, hasWildcard, literalPrefix } from "../../values/fnmatch.js";
import { meter } from "../../values/meter.js";
import type { FileLog } from "./file-reads.js";
import { fileRead, listingRead, nameRead } from "./reads.js";
import { TreeFile } from "./tree-file.js";
import {
  CLOSED_FOLDER,
  firstAtLeast,
  isFault,
  type Snapshot,
  type TreeRequest,
  type Worktree,
} from "./worktree.js";

export interface Root {
  readonly request: TreeRequest;
  /** Absent when the folder or ref is. Looking in it is still a read, since it may appear. */
  readonly tree: Worktree | undefined;
  /** Empty, or a path that ends in `/`. */
  readonly prefix: string;
}

export function rootOf(snapshot: Snapshot, request: TreeRequest, mountpoint = ""): Root {
  const tree = snapshot.get(request.key);
  const folder = mountpoint.split("/").filter(Boolean).join("/");
  return { request, tree: tree && !isFault(tree) ? tree : undefined, prefix: folder && `${folder}/` };
}

/** A cached look-up, with the reads to log each time that it is used. */
export interface Answer<T> {
  readonly value: T;
  readonly reads: readonly string[];
}

/** `log` hears of each read as it is made, even if `work` then throws. */
export function answerOf<T>(work: (log: FileLog) => T, log?: FileLog): Answer<T> {
  const reads = new Set<string>();
  const noteFileReads = (more: readonly string[]): void => {
    for (const read of more) reads.add(read);
    log?.noteFileReads(more);
  };
  return { value: work({ noteFileReads }), reads: [...reads] };
}

/** Past this, absent files are not kept. A top file may name one for each minion, and looking again costs less. */
const MOST_ANSWERS = 2000;

/** Roots laid over each other: the first that has a file supplies it. Every look-up is logged as a read. */
export class FileSpace {
  private readonly found = new Map<string, Answer<TreeFile | undefined>>();
  private readonly foundByRead = new Map<string, TreeFile>();
  private readonly globbed = new Map<string, Answer<readonly string[]>>();
  private readonly listed = new Map<string, readonly FolderEntry[]>();
  private allPaths: readonly string[] | undefined;
  private folders: ReadonlySet<string> | undefined;
  private closed: readonly string[] | undefined;
  private pathsByName: Map<string, string[]> | undefined;

  /** The same in every snapshot. */
  readonly name: string;

  constructor(readonly roots: readonly Root[]) {
    this.name = roots.map(({ request, prefix }) => `${request.key}\0${prefix}`).join("\0");
  }

  find(path: string, log: FileLog): TreeFile | undefined {
    let answer = this.found.get(path);
    if (answer === undefined) {
      answer = this.search(path);
      if (answer.value !== undefined || this.found.size < MOST_ANSWERS) this.found.set(path, answer);
      if (answer.value !== undefined) this.foundByRead.set(answer.reads.at(-1) as string, answer.value);
    }
    log.noteFileReads(answer.reads);
    return answer.value;
  }

  /** A file that was already looked up, to quote from. */
  known(path: string): TreeFile | undefined {
    return this.found.get(path)?.value;
  }

  /** The file that a read found here, if any did. */
  foundBy(read: string): TreeFile | undefined {
    return this.foundByRead.get(read);
  }

  kindOf(path: string, log: FileLog): PathKind | undefined {
    const file = this.find(path, log);
    // Every name in a closed folder is found, and only reading it gives the fault.
    if (file && this.closedFolders().some((folder) => path.startsWith(`${folder}/`))) file.bytes();
    if (file) return "file";
    log.noteFileReads(this.listingReads(path && `${path}/`));
    const exists = path === "" ? this.roots.some(({ tree }) => tree) : this.allFolders().has(path);
    return exists ? "directory" : undefined;
  }

  /** The files below a folder, at any depth. */
  list(folder: string, log: FileLog): string[] {
    const prefix = folder && `${folder}/`;
    log.noteFileReads(this.listingReads(prefix));
    this.failIfClosed((closed) => folder.startsWith(`${closed}/`), log);
    const paths = this.paths();
    return paths.slice(firstAtLeast(paths, prefix), firstAtLeast(paths, `${prefix}\u{ffff}`));
  }

  /** The files and folders down to `depth` levels below a folder, sorted. It reads names, and no file's content. */
  entriesBelow(folder: string, depth: number, log: FileLog): readonly FolderEntry[] {
    const prefix = folder && `${folder}/`;
    const partsOf = (path: string) => path.slice(prefix.length).split("/");
    const isEntered = (closed: string) =>
      `${closed}/`.startsWith(prefix) && partsOf(`${closed}/`).length <= depth;
    this.failIfClosed(isEntered, log);
    const paths = this.list(folder, log);
    const key = `${depth}/${folder}`;
    let entries = this.listed.get(key);
    if (entries === undefined) {
      const byPath = new Map<string, FolderEntry>();
      for (const parts of paths.map(partsOf)) {
        parts.slice(0, depth).forEach((name, index) => {
          const path = parts.slice(0, index + 1).join("/");
          byPath.set(path, { path, name, depth: index + 1 });
        });
      }
      entries = [...byPath.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
      if (this.listed.size < MOST_ANSWERS) this.listed.set(key, entries);
    }
    meter.stepItems(paths.length);
    return entries;
  }

  /** The paths of the files that have this name. */
  named(name: string, log: FileLog): readonly string[] {
    log.noteFileReads(this.roots.map(({ request }) => nameRead(request.key, name)));
    if (this.pathsByName === undefined) {
      this.pathsByName = new Map();
      for (const path of this.paths()) {
        const others = this.pathsByName.get(posix.basename(path));
        if (others) others.push(path);
        else this.pathsByName.set(posix.basename(path), [path]);
      }
    }
    return this.pathsByName.get(name) ?? [];
  }

  /** The files and folders that match, sorted, as Python's `glob` finds them: `*` skips `/` and hidden names. */
  glob(pattern: string, log: FileLog): readonly string[] {
    if (!hasWildcard(pattern)) return this.find(pattern, log) ? [pattern] : [];
    let answer = this.globbed.get(pattern);
    if (answer === undefined) {
      const parts = pattern.split("/");
      this.failIfClosed((folder) => {
        const depth = folder.split("/").length;
        return depth < parts.length && pathMatcher(parts.slice(0, depth).join("/"))(folder);
      }, log);
      const value = [...this.paths(), ...this.allFolders()].filter(pathMatcher(pattern)).sort();
      this.globbed.set(pattern, (answer = { value, reads: this.listingReads(literalPrefix(pattern)) }));
    }
    log.noteFileReads(answer.reads);
    return answer.value;
  }

  /** Every path, sorted. This logs nothing: whoever depends on the answer logs `listingReads`. */
  paths(): readonly string[] {
    this.allPaths ??= [
      ...new Set(this.roots.flatMap(({ tree, prefix }) => tree?.paths().map((path) => prefix + path) ?? [])),
    ].sort();
    return this.allPaths;
  }

  /** The folders that cannot be entered. Everyone is recompiled when one comes or goes, so this logs nothing. */
  closedFolders(): readonly string[] {
    this.closed ??= this.roots.flatMap(({ tree, prefix }) =>
      (tree?.paths() ?? [])
        .filter((path) => path.endsWith(CLOSED_FOLDER) && tree && isFault(tree.read(path)))
        .map((path) => prefix + path.slice(0, -CLOSED_FOLDER.length)),
    );
    return this.closed;
  }

  /** Throws the fault of a closed folder that may hold what is sought, since a listing would leave that out. */
  failIfClosed(mayHold: (folder: string) => boolean, log: FileLog): void {
    const folder = this.closedFolders().find(mayHold);
    if (folder !== undefined) this.find(folder + CLOSED_FOLDER, log)?.bytes();
  }

  listingReads(start: string, end = ""): string[] {
    return this.roots.map(({ request, prefix }) => listingRead(request.key, start.slice(prefix.length), end));
  }

  private allFolders(): ReadonlySet<string> {
    if (this.folders !== undefined) return this.folders;
    const folders = new Set<string>();
    for (const path of this.paths()) {
      for (let folder = posix.dirname(path); folder !== "." && !folders.has(folder); ) {
        folders.add(folder);
        folder = posix.dirname(folder);
      }
    }
    this.folders = folders;
    return folders;
  }

  private search(path: string): Answer<TreeFile | undefined> {
    const reads: string[] = [];
    for (const { request, tree, prefix } of this.roots) {
      if (!path.startsWith(prefix)) continue;
      const inTree = path.slice(prefix.length);
      reads.push(fileRead(request.key, inTree));
      if (!tree?.has(inTree)) continue;
      return { value: new TreeFile(path, tree, inTree, request), reads };
    }
    return { value: undefined, reads };
  }
}

function pathMatcher(pattern: string): (path: string) => boolean {
  const tests = pattern.split("/").map((part) => {
    const matches = globMatcher(part);
    return part.startsWith(".") ? matches : (name: string) => !name.startsWith(".") && matches(name);
  });
  return (path) => {
    const names = path.split("/");
    return names.length === tests.length && tests.every((test, index) => test(names[index] as string));
  };
}
