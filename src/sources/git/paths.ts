import { posix } from "node:path";
import type { GitRemote } from "../../compile/config.js";

/** Of a file as templates, and so reports, call it. */
export function pathInRepository({ root, mountpoint }: GitRemote, file: string): string {
  return posix.join(
    root,
    mountpoint && file.startsWith(`${mountpoint}/`) ? file.slice(mountpoint.length + 1) : file,
  );
}
