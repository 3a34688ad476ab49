// Salt checks each git remote out, and templates reach its files through `opts.pillar_roots` and `tplpath`.
// Here a remote is on no disk, so it has a made-up folder that only the built-in functions can enter.
import { createHash } from "node:crypto";
import { posix } from "node:path";
import { RenderError } from "../../values/errors.js";
import type { TreeRequest } from "./worktree.js";

const CHECKOUTS = "/var/cache/salt/master/git_pillar/pillarline-";

/**
 * The prefix is a mountpoint, which lies inside the folder. Without one the folder ends in the remote's `root`,
 * as in Salt, so a path that climbs to the rest of the repository is still known for one into a checkout.
 */
export function folderOfRoot({ request, prefix }: { request: TreeRequest; prefix: string }): string {
  if (request.kind === "folder") return request.path;
  const name = createHash("sha256").update(`${request.key}\0${prefix}`).digest("hex").slice(0, 16);
  return posix.join(CHECKOUTS + name, prefix === "" ? request.remote.root : "");
}

export function isInCheckout(path: string): boolean {
  return path.startsWith(CHECKOUTS);
}

/** Python would find nothing in such a folder, and might take that for an answer. `value` is encoded data. */
export function keepCheckoutsFromPython<T extends { readonly value?: string | undefined }>(message: T): T {
  if (!message.value?.includes(CHECKOUTS)) return message;
  throw new RenderError(
    "outside-tree",
    "the files of a git remote are on no disk, so Python code cannot use their paths; use the built-in file.read, file.readdir or file.find",
  );
}
