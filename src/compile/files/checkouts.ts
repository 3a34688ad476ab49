// Salt checks each git remote out, and templates reach its files through `opts.pillar_roots` and `tplpath`.
// Here a remote is on no disk, so it has a made-up folder that only the built-in functions can enter.
import { createHash } from "node:crypto";
import { RenderError } from "../../values/errors.js";
import type { Value } from "../../values/value.js";
import type { TreeRequest } from "./worktree.js";

const CHECKOUTS = "/var/cache/salt/master/git_pillar/pillarline-";

/** The prefix is a mountpoint, which lies inside the folder. */
export function folderOfRoot({ request, prefix }: { request: TreeRequest; prefix: string }): string {
  if (request.kind === "folder") return request.path;
  return CHECKOUTS + createHash("sha256").update(`${request.key}\0${prefix}`).digest("hex").slice(0, 16);
}

export function isInCheckout(path: string): boolean {
  return path.startsWith(CHECKOUTS);
}

/** Python would find nothing in such a folder, and might take that for an answer. */
export function keepCheckoutsFromPython(values: readonly Value[]): void {
  if (!values.some((value) => typeof value === "string" && value.includes(CHECKOUTS))) return;
  throw new RenderError(
    "outside-tree",
    "the files of a git remote are on no disk, so Python code cannot use their paths; use the built-in file.read, file.readdir or file.find",
  );
}
