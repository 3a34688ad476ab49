import { posix } from "node:path";
import { RenderError } from "../../values/errors.js";
import { FileSpace, rootOf } from "./file-space.js";
import { folderRequest, type Snapshot } from "./worktree.js";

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

  /** Undefined when the path is in none of the folders. */
  locate(absolutePath: string): { space: FileSpace; path: string } | undefined {
    for (const folder of this.readable) {
      const path = posix.relative(folder, absolutePath);
      if (!leavesTree(path)) return { space: this.space(folder), path };
    }
    return undefined;
  }
}

/** Whether a normalised relative path climbs above its start. */
export function leavesTree(path: string): boolean {
  return path === ".." || path.startsWith("../");
}

export function outsideTree(path: string): RenderError {
  return new RenderError(
    "outside-tree",
    `'${path}' is outside the pillar tree; list its folder in pillarline.allow_paths and use an absolute path`,
  );
}
