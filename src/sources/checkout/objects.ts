import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { UsageError } from "../../values/usage-error.js";
import { parseTree, type TreeItem } from "../git/tree.js";

/** A hook's variables would point git at the repository that the hook runs for. */
export function gitEnvironment(): NodeJS.ProcessEnv {
  return { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
}

/** Reads objects through git itself, which knows linked worktrees and partial clones. Ask for one at a time. */
export class CheckoutObjects {
  private readonly child: ChildProcessByStdio<Writable, Readable, null>;
  private readonly chunks: AsyncIterator<Buffer, undefined>;
  private readonly known = new Map<string, Buffer>();

  constructor(private readonly top: string) {
    this.child = spawn("git", ["cat-file", "--batch"], {
      cwd: top,
      env: gitEnvironment(),
      stdio: ["pipe", "pipe", "inherit"],
    });
    // If git has gone, its output ends too, and `blob` reports that.
    this.child.stdin.on("error", () => {});
    this.chunks = this.child.stdout[Symbol.asyncIterator]();
  }

  async blob(id: string): Promise<Buffer> {
    const known = this.known.get(id);
    if (known !== undefined) return known;
    this.child.stdin.write(`${id}\n`);
    let head = await this.nextChunk(id);
    while (!head.includes("\n")) head = Buffer.concat([head, await this.nextChunk(id)]);
    const start = head.indexOf("\n") + 1;
    const size = Number(head.toString("latin1", 0, start).split(" ")[2]);
    if (Number.isNaN(size)) throw this.unreadable(id);
    const parts = [head];
    // A line break follows the content.
    for (let length = head.length; length <= start + size; length += (parts.at(-1) as Buffer).length)
      parts.push(await this.nextChunk(id));
    const content = Buffer.concat(parts).subarray(start, start + size);
    this.known.set(id, content);
    return content;
  }

  async tree(id: string): Promise<TreeItem[]> {
    return parseTree(id, await this.blob(id));
  }

  close(): void {
    this.child.stdin.end();
  }

  private async nextChunk(id: string): Promise<Buffer> {
    const { done, value } = await this.chunks.next();
    if (done) throw this.unreadable(id);
    return value;
  }

  private unreadable(id: string): UsageError {
    return new UsageError(`git cannot read the object ${id} in ${this.top}`);
  }
}
