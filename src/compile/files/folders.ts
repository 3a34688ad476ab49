import { posix } from "node:path";
import { RenderError } from "../../values/errors.js";
import { folderOfRoot, isInCheckout } from "./checkouts.js";
import { FileSpace, rootOf } from "./file-space.js";
import { folderRequest, type Snapshot } from "./worktree.js";

export interface Place {
  readonly space: FileSpace;
  readonly path: string;
}

/** The folders on the master's disk that a compile may read, for looking things up by absolute path. */
export class Folders {
  private readonly spaces = new Map<string, FileSpace>();

  constructor(
    private readonly snapshot: Snapshot,
    private readonly readable: readonly string[],
  ) {}

  space(folder: string): FileSpace {
    let space = this.spaces.get(folder);
    if (space === undefined) {
      space = new FileSpace([rootOf(this.snapshot, folderRequest(folder))]);
      this.spaces.set(folder, space);
    }
    return space;
  }

  /** Undefined when the path is in none of the folders, nor in a git remote that `own` is made of. */
  locate(absolutePath: string, own: FileSpace): Place | undefined {
    if (isInCheckout(absolutePath)) return this.locateInCheckout(absolutePath, own);
    for (const folder of this.readable) {
      const path = posix.relative(folder, absolutePath);
      if (!leavesTree(path)) return { space: this.space(folder), path };
    }
    return undefined;
  }

  private locateInCheckout(absolutePath: string, own: FileSpace): Place | undefined {
    for (const root of own.roots) {
      const folder = folderOfRoot(root);
      const path = posix.relative(folder, absolutePath);
      if (leavesTree(path)) continue;
      if (!this.spaces.has(folder)) this.spaces.set(folder, new FileSpace([root]));
      return { space: this.space(folder), path };
    }
    return undefined;
  }
}

/** Whether a normalised relative path climbs above its start. */
export function leavesTree(path: string): boolean {
  return path === ".." || path.startsWith("../");
}

export function outsideTree(path: string): RenderError {
  const problem = isInCheckout(path)
    ? "the git remote's root; move the file into that folder, or commit a link to it there"
    : "the pillar tree; list its folder in pillarline.allow_paths and use an absolute path";
  return new RenderError("outside-tree", `'${path}' is outside ${problem}`);
}
