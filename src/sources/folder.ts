import {
  accessSync,
  constants,
  type Dirent,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
} from "node:fs";
import { dirname } from "node:path";
import type { CompileConfig } from "../compile/config.js";
import { type Fault, isFault, type Worktree } from "../compile/files/worktree.js";
import { brokenLink, type Entry, type Listing, listFiles } from "./listing.js";
import { BROKEN_LINK, blobIdOf, faultIdOf, notListed, pathFinder, tooLarge } from "./manifest.js";
import { isAbsent, reasonOf } from "../config/user-file.js";

export type FolderConfig = Pick<CompileConfig, "pillarRoots" | "fileRoots" | "allowPaths" | "limits">;

/** A folder whose files are read when first asked for. Gives `undefined` when the folder is absent. */
export async function openFolder(
  folder: string,
  config: FolderConfig,
  dataDir?: string,
): Promise<Worktree | Fault | undefined> {
  const listing = await listFolder(folder, config, dataDir);
  if (listing === undefined || isFault(listing)) return listing;
  const { paths, locations, links } = listing;
  const find = pathFinder(paths, (index) => typeof locations[index] !== "string");
  const contents = new Map<string, Uint8Array | Fault>();
  const ids = new Map<string, string>();

  const load = (path: string): Uint8Array | Fault => {
    const location = locations[find(path)] ?? notListed(path);
    return typeof location === "string" ? readFile(location, path, config.limits.file_bytes) : location;
  };
  const read = (path: string): Uint8Array | Fault => remembered(contents, path, load);
  const identify = (path: string): string => {
    const content = read(path);
    return isFault(content) ? faultIdOf(content) : blobIdOf(content);
  };
  return {
    links,
    paths: () => paths,
    has: (path) => (locations[find(path)] ?? BROKEN_LINK) !== BROKEN_LINK,
    blobId: (path) => remembered(ids, path, identify),
    read,
  };
}

/** Targets are real paths. `dataDir` is left out, should it lie inside. */
export async function listFolder(
  folder: string,
  config: FolderConfig,
  dataDir?: string,
): Promise<Listing | Fault | undefined> {
  try {
    const root = realpathSync.native(folder);
    if (!statSync(root).isDirectory()) return undefined;
    const allowed = [root, ...linkableFolders(config).flatMap(realPathIfAny)];
    const skipped = dataDir === undefined ? [] : realPathIfAny(dataDir);
    return await listFiles(root, (parent) =>
      skipped.includes(parent) && parent !== root
        ? []
        : readdirSync(parent, { withFileTypes: true }).flatMap(
            (dirent) => entryFor(parent, dirent, allowed) ?? [],
          ),
    );
  } catch (error) {
    return isAbsent(error) && realPathIfAny(folder).length === 0 ? undefined : unreadable(folder, error);
  }
}

export function readFile(realPath: string, path: string, limit: number): Uint8Array | Fault {
  try {
    return statSync(realPath).size > limit ? tooLarge(path, limit) : readFileSync(realPath);
  } catch (error) {
    return unreadable(path, error);
  }
}

export function unreadable(path: string, error: unknown): Fault {
  return { code: "file-unreadable", message: `cannot read ${path}: ${reasonOf(error)}` };
}

/** Sockets, pipes and devices are left out, as Salt would not find them either. */
function entryFor(parent: string, dirent: Dirent, allowed: readonly string[]): Entry | undefined {
  const { name } = dirent;
  if (name === ".git") return undefined;
  let location = `${parent}/${name}`;
  let type: Pick<Dirent, "isFile" | "isDirectory"> = dirent;
  try {
    if (dirent.isSymbolicLink()) {
      location = realpathSync.native(location);
      type = statSync(location);
      if (!allowed.some((folder) => isInside(location, folder)))
        return { name, kind: type.isDirectory() ? "bad-folder" : "bad-file", fault: leavesTree };
    }
    if (type.isFile()) return { name, kind: "file", location };
    if (!type.isDirectory()) return undefined;
    accessSync(location, constants.R_OK | constants.X_OK);
    return { name, kind: "folder", location };
  } catch (error) {
    if (isAbsent(error)) return brokenLink(name)[0];
    const kind = type.isDirectory() || !name.includes(".") ? "bad-folder" : "bad-file";
    return { name, kind, fault: (path) => unreadable(path, error) };
  }
}

function leavesTree(path: string): Fault {
  return {
    code: "outside-tree",
    message: `${path} is a link that leads out of the tree. To allow it, list the target's folder in pillarline.allow_paths`,
  };
}

/** A checkout's `.git` may hold credentials, so it counts as outside. */
function isInside(path: string, folder: string): boolean {
  const prefix = folder.replace(/\/?$/, "/");
  return `${path}/`.startsWith(prefix) && !path.slice(prefix.length).split("/").includes(".git");
}

/** A root with `__env__` in it stands for every folder that an environment's name can select. */
function linkableFolders(config: FolderConfig): string[] {
  const roots = [...config.pillarRoots.values(), ...config.fileRoots.values()].flat();
  const fixed = roots.map((root) =>
    root.includes("__env__") ? dirname(root.replace(/(?<=__env__).*/, "")) : root,
  );
  return [...fixed, ...config.allowPaths];
}

function realPathIfAny(path: string): string[] {
  try {
    return [realpathSync.native(path)];
  } catch {
    return [];
  }
}

function remembered<T>(known: Map<string, T>, key: string, find: (key: string) => T): T {
  let value = known.get(key);
  if (value === undefined) known.set(key, (value = find(key)));
  return value;
}
