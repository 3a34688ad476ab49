import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { FileChange, PathChange } from "../compile/files/reads.js";
import { CLOSED_FOLDER, type Fault, firstAtLeast, isFault, type Worktree } from "../compile/files/worktree.js";

/** What a tree holds, without the content. Plain data that survives JSON, and never changes. */
export interface Manifest {
  /** Equal for equal files, whatever the commit. */
  readonly digest: string;
  /** Absent for a folder. */
  readonly commit?: string | undefined;
  /** Sorted. */
  readonly paths: readonly string[];
  /** The git blob id of each path. */
  readonly ids: readonly string[];
  /** Files that cannot be had, by the id that stands in for their content. No blob has such an id. */
  readonly faults: Readonly<Record<string, Fault>>;
  /** Absent if it has none. */
  readonly links?: Worktree["links"];
}

/** As in Salt, an SLS that is a link to nothing is listed, so a glob over it fails, but no look-up finds it. */
export const BROKEN_LINK: Fault = { code: "file-unreadable", message: "the file is a link to nothing" };
const BROKEN_LINK_ID = faultIdOf(BROKEN_LINK);

export function blobIdOf(content: Uint8Array): string {
  return createHash("sha1").update(`blob ${content.length}\0`).update(content).digest("hex");
}

export function faultIdOf(fault: Fault): string {
  return createHash("sha1").update(`fault ${fault.code} ${fault.message}`).digest("hex");
}

export function tooLarge(path: string, limit: number): Fault {
  return {
    code: "limit-exceeded",
    message: `the size of ${path} is over the limit of ${limit} (pillarline.limits.file_bytes)`,
  };
}

/** `contents` has a blob id or a fault for each of the sorted `paths`. */
export function makeManifest(
  paths: readonly string[],
  contents: readonly (string | Fault)[],
  commit?: string,
  links: Worktree["links"] = {},
): Manifest {
  const faults: Record<string, Fault> = {};
  const ids = contents.map((content) => {
    if (typeof content === "string") return content;
    const id = faultIdOf(content);
    faults[id] = content;
    return id;
  });
  const linked = Object.keys(links)
    .sort()
    .map((path) => `\0${path}\0${links[path]}`);
  const digest = createHash("sha1")
    .update(paths.join("\0"))
    .update(ids.join(""))
    .update(linked.join(""))
    .digest("hex");
  return {
    digest,
    ...(commit === undefined ? {} : { commit }),
    paths,
    ids,
    faults,
    ...(linked.length > 0 && { links }),
  };
}

/** The blobs that a worktree of this manifest needs, each once. */
export function blobsOf(manifest: Manifest): string[] {
  const ids = new Set(manifest.ids);
  for (const id of Object.keys(manifest.faults)) ids.delete(id);
  return [...ids];
}

/** Gives `all` when a folder that cannot be entered came or went, since any look-up may have met it. */
export function changesBetween(older: Manifest, newer: Manifest): PathChange[] | "all" {
  if (older.digest === newer.digest) return [];
  const changes: PathChange[] = [];
  const gone = new Map(older.paths.map((path, index) => [path, older.ids[index]]));
  newer.paths.forEach((path, index) => {
    const [before, after] = [gone.get(path), newer.ids[index]];
    if (before === undefined || (before === BROKEN_LINK_ID && after !== before))
      changes.push({ path, kind: "added" });
    else if (after !== before && after === BROKEN_LINK_ID) changes.push({ path, kind: "removed" });
    else if (older.links?.[path] !== newer.links?.[path]) changes.push({ path, kind: "modified", isRelinked: true });
    else if (after !== before) changes.push({ path, kind: "modified" });
    gone.delete(path);
  });
  for (const path of gone.keys()) changes.push({ path, kind: "removed" });
  return changes.some(({ path }) => path.endsWith(CLOSED_FOLDER)) ? "all" : changes;
}

type Manifests = ReadonlyMap<string, Manifest | Fault>;

/** Gives `all` too when a whole tree appeared, vanished or changed its fault, which no read records. */
export function changesInTrees(older: Manifests, newer: Manifests): FileChange[] | "all" {
  const changes: FileChange[][] = [];
  for (const tree of new Set([...older.keys(), ...newer.keys()])) {
    const [before, after] = [older.get(tree), newer.get(tree)];
    if (!before || !after || isFault(before) || isFault(after)) {
      if (!isDeepStrictEqual(before, after)) return "all";
      continue;
    }
    const files = changesBetween(before, after);
    if (files === "all") return "all";
    changes.push(files.map((file) => ({ tree, ...file })));
  }
  return changes.flat();
}

/** Finds a path in a sorted listing, or the closed folder that it lies in. Gives -1 for neither. */
export function pathFinder(
  paths: readonly string[],
  hasFault: (index: number) => boolean,
): (path: string) => number {
  const closed: [folder: string, index: number][] = [];
  paths.forEach((path, index) => {
    if (path.endsWith(CLOSED_FOLDER) && hasFault(index))
      closed.push([path.slice(0, 1 - CLOSED_FOLDER.length), index]);
  });
  return (path) => {
    const index = firstAtLeast(paths, path);
    return paths[index] === path ? index : (closed.find(([folder]) => path.startsWith(folder))?.[1] ?? -1);
  };
}

export function notListed(path: string): Fault {
  return { code: "file-unreadable", message: `${path} is not in the tree` };
}

export function manifestWorktree(manifest: Manifest, readBlob: (id: string) => Uint8Array): Worktree {
  const { commit, paths, ids, faults, links } = manifest;
  const find = pathFinder(paths, (index) => (ids[index] as string) in faults);
  return {
    commit,
    links,
    paths: () => paths,
    has: (path) => (ids[find(path)] ?? BROKEN_LINK_ID) !== BROKEN_LINK_ID,
    blobId: (path) => ids[find(path)] ?? faultIdOf(notListed(path)),
    read(path) {
      const id = ids[find(path)];
      return id === undefined ? notListed(path) : (faults[id] ?? readBlob(id));
    },
  };
}
