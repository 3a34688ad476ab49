import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The program's full path. Daemons such as sshd sit in folders that a user's PATH leaves out. */
export function findProgram(name: string): string | undefined {
  const folders = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin", "/usr/local/sbin"];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** For `describe.skipIf(lacks("gpg"))`: says why tests are skipped. In CI nothing may be, so it throws. */
export function lacks(...names: string[]): boolean {
  const missing = names.filter((name) => !findProgram(name)).join(" and ");
  if (!missing) return false;
  if (process.env.CI) throw new Error(`CI must install ${missing}`);
  process.stderr.write(`Skipping the tests that need ${missing}: not installed.\n`);
  return true;
}
