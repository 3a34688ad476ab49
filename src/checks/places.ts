// Where an environment's checks are kept.
import type { CompileConfig } from "../compile/config.js";
import type { FileChange } from "../compile/files/reads.js";
import { firstAtLeast, folderRequest, type TreeRequest } from "../compile/files/worktree.js";
import type { Selection } from "../compile/selection.js";

export interface ChecksFolder {
  readonly request: TreeRequest;
  /** Of each path in the tree. It is empty for a folder of `pillarline.checks`. */
  readonly prefix: string;
}

const CHECKS_PREFIX = "_checks/";

export function checksFolders(selection: Selection): ChecksFolder[] {
  return [
    ...selection.treesInUse().map((request) => ({ request, prefix: CHECKS_PREFIX })),
    ...selection.config.checkFolders.map((path) => ({ request: folderRequest(path), prefix: "" })),
  ];
}

export function isCheckFile(
  { checkFolders }: CompileConfig,
  { tree, path }: Pick<FileChange, "tree" | "path">,
): boolean {
  return path.startsWith(CHECKS_PREFIX) || checkFolders.some((folder) => folderRequest(folder).key === tree);
}

/** `sorted` is a tree's listing. */
export function pathsBelow(prefix: string, sorted: readonly string[]): string[] {
  const paths: string[] = [];
  for (let at = firstAtLeast(sorted, prefix); sorted[at]?.startsWith(prefix); at++)
    paths.push(sorted[at] as string);
  return paths;
}
