// The site behind the dumps in this folder. The test of every later release runs on it, so it must not change.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const CLI = fileURLToPath(new URL("../../dist/src/cli/main.js", import.meta.url));

export const STORE_KEYS = { plain: "", encrypted: `plk_${"0123456789abcdef".repeat(4)}` };

/** A remote's URL is part of what is stored, so it cannot be a path. A stand-in for ssh answers for it. */
const REMOTE = "git@git.invalid:pillar.git";
const CONFIG = {
  pillarenv: "base",
  ext_pillar: [{ git: ["master", "pinned", "held"].map((branch) => `${branch} ${REMOTE}`) }],
  pillarline: { serve_last_good: true },
};
const MINIONS = {
  web1: { role: "web", load: 1.5 },
  "db*é": { role: "db" },
  broken: { role: "db" },
  late: { role: "db" },
};

export class StoredSite {
  constructor(folder, redisUrl, storeKey) {
    this.folder = folder;
    this.config = join(folder, "master.yml");
    this.dataDir = join(folder, "data");
    this.repository = join(folder, "repository");
    this.env = {
      PATH: `${join(folder, "bin")}:${process.env.PATH}`,
      REDIS_URL: redisUrl,
      PILLARLINE_STORE_KEY: storeKey,
      USER: "ada",
      // The host's name is stored too.
      NODE_OPTIONS: `--require ${JSON.stringify(join(folder, "hostname.cjs"))}`,
      GIT_CONFIG_NOSYSTEM: "1",
    };
    this.write({
      "master.yml": JSON.stringify(CONFIG),
      "minions.json": JSON.stringify(MINIONS),
      "bin/ssh": '#!/bin/sh\nexec git upload-pack "${0%/*}/../repository"\n',
      "hostname.cjs": 'require("node:os").hostname = () => "salt";\n',
    });
    mkdirSync(this.repository);
    this.git(["init", "--quiet", "--initial-branch=master"]);
  }

  write(files, folder = this.folder) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text, { mode: name.startsWith("bin/") ? 0o755 : 0o644 });
    }
  }

  git(args, input) {
    const author = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"];
    return execFileSync("git", [...author, ...args], {
      cwd: this.repository,
      env: this.env,
      encoding: "utf8",
      input,
    });
  }

  commit(branch, message, files) {
    if (this.git(["branch", "--show-current"]).trim() !== branch) this.git(["switch", "--quiet", branch]);
    this.write(files, this.repository);
    this.git(["add", "--all"]);
    this.git(["commit", "--quiet", "--message", message]);
  }

  /** Runs the program. Exit code 1 is usual here, since some minions fail. */
  run(...args) {
    const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], {
      cwd: this.folder,
      env: this.env,
      encoding: "utf8",
    });
    if (status !== 0 && status !== 1) throw new Error(`${args.join(" ")} exited with ${status}: ${stderr}`);
    return stdout;
  }

  sync() {
    const flags = ["--config", "master.yml", "--inventory", "minions.json", "--data-dir", "data"];
    this.run("sync", ...flags, "--jobs", "1");
  }

  /** What a command prints, less what depends on the day. */
  read(command) {
    const text = this.run(...command.split(" "));
    const documents = command.endsWith("jsonl") ? text.split("\n").filter(Boolean) : [text];
    return documents.map((json) =>
      JSON.parse(json, (key, value) => (key === "staleSeconds" ? undefined : value)),
    );
  }
}
