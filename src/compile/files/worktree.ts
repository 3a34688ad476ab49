import type { ErrorCode } from "../../values/errors.js";
import type { GitRemote } from "../config.js";

/** A set of files that a compile needs. Equal keys mean the same request, in any process. */
export type TreeRequest =
  | { readonly kind: "folder"; readonly key: string; readonly path: string }
  | { readonly kind: "git"; readonly key: string; readonly remote: GitRemote; readonly ref: string };

export interface Fault {
  readonly code: ErrorCode;
  readonly message: string;
}

/**
 * The files of one folder, or of one commit below a remote's `root`. It never changes. Paths are
 * relative and use `/`. Symbolic links that stay inside are already followed.
 */
export interface Worktree {
  /** Absent for a folder. */
  readonly commit?: string | undefined;
  /** For each file that is reached through a link, its own path, if that is in the tree. */
  readonly links?: Readonly<Record<string, string>> | undefined;
  /** Every file, sorted. */
  paths(): readonly string[];
  has(path: string): boolean;
  /** Stands for the content: a git blob id. */
  blobId(path: string): string;
  /** A fault is a listed file that cannot be had: a link that leaves the tree, or one over the size limit. */
  read(path: string): Uint8Array | Fault;
}

/**
 * A folder that cannot be entered is listed as this one file inside it, so that a glob over the folder
 * fails instead of matching nothing. Looking up any other name inside gives the same fault.
 */
export const CLOSED_FOLDER = "/*.sls";

/** What each request gave. A folder that is absent has no entry; a missing ref or `root` is a fault. */
export type Snapshot = ReadonlyMap<string, Worktree | Fault>;

export function isFault(value: object): value is Fault {
  return "code" in value;
}

export function folderRequest(path: string): TreeRequest {
  return { kind: "folder", key: `folder:${path}`, path };
}

/** Each key once, in the order first seen. */
export function distinctRequests(requests: readonly TreeRequest[]): TreeRequest[] {
  return [...new Map(requests.map((request) => [request.key, request])).values()];
}

/** Each commit once. A folder and a fault have none. */
export function commitsAmong(trees: Iterable<Pick<Worktree, "commit"> | Fault>): string[] {
  return [...new Set([...trees].flatMap((tree) => (isFault(tree) ? [] : (tree.commit ?? []))))];
}

/** Where a path is in a sorted listing, or would go. */
export function firstAtLeast(sorted: readonly string[], text: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as string) < text) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** For people. It holds no credentials. */
export function describeTree(request: TreeRequest): string {
  if (request.kind === "folder") return request.path;
  const { url, root } = request.remote;
  return `${url} (${request.ref}${root && `, ${root}/`})`;
}
