import { hash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync } from "node:zlib";
import { GitRepo } from "../support/git.js";

type Files = Record<string, string>;

/** A real repository, written without running git: waiting for a program would stall every tap in this process. */
export class History {
  /** The files of each commit. */
  readonly trees = new Map<string, Files>();
  head: string | undefined;
  private readonly gitDir: string;

  constructor(path: string) {
    this.gitDir = join(new GitRepo(path).path, ".git");
  }

  /** `null` deletes a file. */
  commit(changes: Record<string, string | null>): void {
    const all = Object.entries({ ...this.trees.get(this.head), ...changes });
    const files = Object.fromEntries(all.filter(([, text]) => text !== null));
    const who = `Ada Operator <ada@example.com> ${1_767_225_600 + this.trees.size} +0000`;
    const parent = this.head ? `parent ${this.head}\n` : "";
    const text = `tree ${this.storeTree(files)}\n${parent}author ${who}\ncommitter ${who}\n\nChange the pillar\n`;
    const commit = this.store("commit", Buffer.from(text));
    this.trees.set(commit, files);
    this.reset(commit);
  }

  reset(commit: string): void {
    writeFileSync(join(this.gitDir, "next"), `${commit}\n`);
    renameSync(join(this.gitDir, "next"), join(this.gitDir, "refs/heads/master"));
    this.head = commit;
  }

  private storeTree(files: Files, folder = ""): string {
    const inside = Object.keys(files).filter((path) => path.startsWith(folder));
    // A folder keeps its slash, which gives git's order.
    const names = new Set(inside.map((path) => /[^/]+\/?/.exec(path.slice(folder.length))[0]));
    const entries = [...names].sort().flatMap((name) => {
      const [heading, id] = name.endsWith("/")
        ? [`40000 ${name.slice(0, -1)}`, this.storeTree(files, folder + name)]
        : [`100644 ${name}`, this.store("blob", Buffer.from(files[folder + name]))];
      return [Buffer.from(`${heading}\0`), Buffer.from(id, "hex")];
    });
    return this.store("tree", Buffer.concat(entries));
  }

  private store(type: string, content: Buffer): string {
    const object = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
    const id = hash("sha1", object);
    const file = join(this.gitDir, "objects", id.slice(0, 2), id.slice(2));
    if (existsSync(file)) return id;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, deflateSync(object));
    return id;
  }
}
