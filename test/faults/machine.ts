// Processes and disks, as Linux shows them.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

function procFile(pid: number | string, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "latin1");
  } catch {
    return "";
  }
}

export function descendantsOf(pid: number): number[] {
  const parents = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((name) => [Number(name), Number(/\) \S (\d+)/.exec(procFile(name, "stat"))?.[1])]);
  const family = [pid];
  for (const member of family)
    for (const [child, parent] of parents) if (parent === member) family.push(child);
  return family.slice(1);
}

export function descendantsNamed(pid: number, name: RegExp): number[] {
  return descendantsOf(pid).filter((child) => name.test(procFile(child, "cmdline")));
}

export function isAlive(pid: number): boolean {
  return /\nState:\t[^ZX]/.test(procFile(pid, "status"));
}

export function residentBytes(pid: number): number {
  return 1024 * Number(/\nVmRSS:\s+(\d+)/.exec(procFile(pid, "status"))?.[1] ?? 0);
}

export function signal(pids: readonly number[], name: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, name);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
}

/** A folder that can run out of room: a small tmpfs, where this user may mount one. */
export class Disk {
  readonly isReal: boolean;

  constructor(readonly path: string) {
    mkdirSync(path);
    this.isReal = spawnSync("mount", ["-t", "tmpfs", "-o", "size=32m,mode=700", "tmpfs", path]).status === 0;
  }

  /** Gives the way to make room again. Without a tmpfs, it limits the size of the files that `writer` writes. */
  fill(writer: number): () => void {
    if (!this.isReal) {
      const limit = (size: string) => void execFileSync("prlimit", [`--pid=${writer}`, `--fsize=${size}:`]);
      limit("0");
      return () => limit("unlimited");
    }
    const ballast = join(this.path, "ballast");
    try {
      writeFileSync(ballast, Buffer.alloc(33 * 2 ** 20));
    } catch (error) {
      if (error.code !== "ENOSPC") throw error;
    }
    return () => rmSync(ballast);
  }

  close(): void {
    if (this.isReal) execFileSync("umount", ["--lazy", this.path]);
  }
}
