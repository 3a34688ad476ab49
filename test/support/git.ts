import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** A file's content, a symbolic link, or `null` to delete it. */
export type Files = Record<string, string | Uint8Array | { link: string } | null>;

export function writeFiles(folder: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    rmSync(path, { recursive: true, force: true });
    if (content === null) continue;
    if (typeof content === "object" && "link" in content) symlinkSync(content.link, path);
    else writeFileSync(path, content);
  }
}

/** The user's own git settings, and those of a hook that runs the tests, must not reach these repos. */
export const GIT_ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"))),
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "Ada Operator",
  GIT_AUTHOR_EMAIL: "ada@example.com",
  GIT_COMMITTER_NAME: "Ada Operator",
  GIT_COMMITTER_EMAIL: "ada@example.com",
};

/**
 * A real repository to use as a remote. A commit to it is as good as a push.
 *
 *     const repo = new GitRepo(join(scratch, "pillar"));
 *     const commit = repo.commit({ "top.sls": "base: {'*': [a]}", "a.sls": "a: 1" });
 *     repo.commit({ "a.sls": "a: 2" }, { branch: "dev" });
 */
export class GitRepo {
  readonly url: string;

  constructor(readonly path: string) {
    this.url = `file://${path}`;
    mkdirSync(path, { recursive: true });
    this.git("init", "--quiet", "--initial-branch=master");
  }

  git(...args: string[]): string {
    return execFileSync("git", ["-c", "gc.auto=0", ...args], {
      cwd: this.path,
      env: GIT_ENV,
      encoding: "utf8",
      stdio: "pipe",
    }).trim();
  }

  /** Commits the changes and gives the commit's id. A new branch starts at the last commit made. */
  commit(files: Files, { branch = "master", message = "Change the pillar" } = {}): string {
    if (this.git("branch", "--show-current") !== branch) {
      const exists = this.git("branch", "--list", branch) !== "";
      this.git("switch", "--quiet", ...(exists ? [] : ["--create"]), branch);
    }
    writeFiles(this.path, files);
    this.git("add", "--all");
    this.git("commit", "--quiet", "--allow-empty", "--message", message);
    return this.git("rev-parse", "HEAD");
  }

  /** Moves a branch to any commit, as a force-push does. */
  reset(branch: string, commit: string): void {
    this.git("switch", "--quiet", "--force-create", branch, commit);
  }

  deleteBranch(branch: string): void {
    this.git("switch", "--quiet", "--detach");
    this.git("branch", "--quiet", "-D", branch);
  }
}
