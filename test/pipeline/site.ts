import { createHmac } from "node:crypto";
import { mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readRecords } from "../../src/store/read-records.js";
import { readHistory } from "../../src/store/reporting/history.js";
import { readStatus } from "../../src/store/reporting/status.js";
import { runCli, startCli, startServe } from "../support/cli.js";
import { GitRepo } from "../support/git.js";
import type { TestRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";

export const TREE = {
  "top.sls":
    "base:\n  '*':\n    - common\n    - hosts.{{ grains.id }}\n    - ignore_missing: true\n  'role:web':\n    - match: grain\n    - web\n",
  "common.sls": "version: 1\nratio: 1.0\n10: ten\n",
  "web.sls": "{% from 'lib/ports.jinja' import port %}\nport: {{ port }}\n",
  "lib/ports.jinja": "{% set port = 80 %}\n",
  "hosts/web1.sls": "primary: true\n",
  "unread.sls": "a: 1\n",
};

export const MINIONS = { web1: { role: "web" }, web2: { role: "web" }, db1: { role: "db" } };

/** A git remote, a config and an inventory in a scratch folder, and the ways to drive the program on them. */
export class Site {
  readonly folder = mkdtempSync(join(tmpdir(), "pillarline-site-"));
  readonly repo = new GitRepo(join(this.folder, "repo"));
  readonly config = join(this.folder, "master.yml");
  readonly inventory = join(this.folder, "minions.json");
  readonly first = this.repo.commit(TREE);
  url = "";
  /** Added to the environment of every process that starts from now on. */
  variables = {};
  private readonly running = [];

  constructor(
    private readonly redis: TestRedis,
    options = {},
  ) {
    this.configure(options);
    writeFileSync(this.inventory, JSON.stringify(MINIONS));
  }

  /** Replaces the file in one step, since a running service may be reading it. */
  configure(options, file = this.config) {
    writeFileSync(
      `${file}.new`,
      JSON.stringify({ ext_pillar: [{ git: [`master ${this.repo.url}`] }], ...options }),
    );
    renameSync(`${file}.new`, file);
    return file;
  }

  get env() {
    return {
      REDIS_URL: this.redis.url,
      PILLARLINE_API_TOKEN: "admin",
      PILLARLINE_WEBHOOK_SECRET: "hook",
      ...this.variables,
    };
  }

  get flags() {
    return ["--config", this.config, "--inventory", this.inventory, "--data-dir", join(this.folder, "data")];
  }

  run(...args: string[]) {
    return runCli(args, { env: this.env });
  }

  sync() {
    return this.run("sync", ...this.flags, "--jobs", "1");
  }

  start(...args: string[]) {
    const process = startCli(args, { env: this.env });
    this.running.push(process);
    return process;
  }

  async serve(jobs = 1) {
    const serving = await startServe([...this.flags, "--jobs", String(jobs)], { env: this.env });
    this.running.push(serving);
    this.url = serving.url;
    return serving;
  }

  webhook(secret = "hook") {
    const body = '{"ref": "refs/heads/master"}';
    const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
    const headers = { "content-type": "application/json", "x-hub-signature-256": signature };
    return fetch(`${this.url}/webhook`, { method: "POST", headers, body });
  }

  async api(path: string, { token = "admin", body = null } = {}) {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(`${this.url}/api/v1/${path}`, {
      headers,
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
    return { status: response.status, body: await response.json() };
  }

  /** Commits, sends the webhook, and gives the run that published the commit. */
  async push(files) {
    const commit = this.repo.commit(files);
    await this.webhook();
    return this.published(commit);
  }

  published(commit: string) {
    return waitFor(`${commit} to be published`, async () => {
      const [last] = await readHistory(this.redis.store, ":", 1);
      return last?.outcome === "published" && last.commits[0] === commit && last;
    });
  }

  async status() {
    return (await readStatus(this.redis.store)).environments[0];
  }

  async record(minion: string, env = ":") {
    return (await readRecords(this.redis.store, env, [minion])).records[0];
  }

  async close() {
    await Promise.all(this.running.map((process) => process.stop()));
    await this.redis.client.flushall();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
