import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** With links followed as far as the path exists. */
export function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPathOf(dirname(path)), basename(path));
}

/** The real path of the git checkout that a folder is in, or would be in if it existed. */
export function checkoutTopOf(folder: string): string | undefined {
  for (let path = realPathOf(folder); ; path = dirname(path)) {
    if (existsSync(join(path, ".git"))) return path;
    if (path === dirname(path)) return undefined;
  }
}
