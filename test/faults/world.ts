import { createHmac } from "node:crypto";
import { mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { freePort } from "../../src/pipeline/private-redis/free-port.js";
import { findPrivateRedis } from "../../src/pipeline/private-redis/server.js";
import { loadSetup } from "../../src/pipeline/setup.js";
import { Cipher } from "../../src/store/encryption/cipher.js";
import { readHistory } from "../../src/store/reporting/history.js";
import { readStatus } from "../../src/store/reporting/status.js";
import { viewEnvironment } from "../../src/store/view.js";
import { CLI, type Running, runCli, start } from "../support/cli.js";
import type { Dice } from "./dice.js";
import { Disk, descendantsOf, isAlive, signal } from "./machine.js";
import { POLL_SECONDS, until } from "./patience.js";
import { Reader } from "./reader.js";
import { RedisServer, SentinelGroup } from "./redis-servers.js";
import { MINIONS, Remote } from "./remote.js";
import type { Catch } from "./tap.js";

/** A command that each stage sends to Redis. A fetch is caught at the remote. */
export const SIGNS = {
  plan: /zscan\r\n\$\d+\r\npillarline:pending::\r/,
  render: /\*[4-9]\r\n\$5\r\nhmget\r\n\$\d+\r\npillarline:index::\r/,
  stage: /\r\nstatus\r\n/,
  gate: /:entries\r\n\$\d+\r\npillarline:index::\r/,
  fill: /\r\n4\r\n\$\d+\r\n[^\r]*\r\n(?:\$\d+\r\n[^\r]*\r\n){0,3}\$\d+\r\n\[\["HGET","pillarline:state::","switch"/,
  route: /environment::\r\n\$12\r\ntree_commits\r\n/,
  fold: /\r\npillarenv\r\n\$0\r\n\r\n\$7\r\nsaltenv\r\n\$0\r\n/,
};

export const STAGES = ["fetch", "plan", "render", "stage", "gate", "fill", "route", "fold"] as const;
export type Stage = (typeof STAGES)[number];

/** The processes that each layout runs. All but `private` and `sentinel` have one plain Redis. */
const LAYOUTS = {
  serve: ["serve"],
  workers: ["fetch", "render"],
  pair: ["serve", "second"],
  private: ["serve"],
  sentinel: ["serve"],
};

export type Layout = keyof typeof LAYOUTS;

/** A remote, a Redis, the product's processes and a reader, all on loopback. */
export class World {
  readonly folder = mkdtempSync(join(tmpdir(), "pillarline-faults-"));
  readonly config = join(this.folder, "master.yml");
  readonly inventory = join(this.folder, "minions.json");
  readonly disk = new Disk(join(this.folder, "data"));
  readonly remote: Remote;
  readonly reader: Reader;
  readonly processes = new Map<string, Running>();
  /** The master, unless the Redis is private. */
  redis: RedisServer;
  sentinels: SentinelGroup;
  options = {};
  storeKey = process.env.PILLARLINE_STORE_KEY;
  log = "";
  private readonly ports = new Map<string, number>();

  constructor(
    readonly layout: Layout,
    readonly dice: Dice,
  ) {
    this.remote = new Remote(this.folder, dice);
    this.reader = new Reader(this.remote, (...request) => this.ask(...request));
  }

  async open(): Promise<void> {
    await this.remote.start();
    writeFileSync(this.inventory, JSON.stringify(MINIONS));
    this.configure(this.options);
    if (this.layout === "sentinel") await (this.sentinels = new SentinelGroup(this.folder)).start();
    else if (this.layout !== "private")
      await (this.redis = new RedisServer(join(this.folder, "redis"))).start("--appendonly", "yes");
    for (const name of LAYOUTS[this.layout]) await this.start(name);
    const direct = this.redis && `redis://127.0.0.1:${this.redis.port}`;
    await this.reader.start(direct ?? this.sentinels?.url ?? (await findPrivateRedis(this.disk.path)));
    await this.settled();
  }

  get env() {
    const url = this.sentinels?.url ?? (this.redis && `redis://127.0.0.1:${this.redis.tap.port}`);
    return {
      REDIS_URL: url,
      PILLARLINE_API_TOKEN: "admin",
      PILLARLINE_WEBHOOK_SECRET: "hook",
      PILLARLINE_STORE_KEY: this.storeKey,
    };
  }

  configure({ pillarline, ...options }: object, file = this.config): string {
    const config = {
      ext_pillar: [{ git: [`master ${this.remote.url}`] }],
      // `worker fetch` takes no webhook.
      git_pillar_update_interval: this.layout === "workers" ? 1 : POLL_SECONDS,
      pillarline: { batch_size: 4, ...pillarline },
      ...options,
    };
    writeFileSync(`${file}.new`, JSON.stringify(config));
    renameSync(`${file}.new`, file);
    return file;
  }

  /** A name says the role. A `serve` comes back on the same port and data folder. */
  async start(name: string, { config = this.config, program = CLI } = {}): Promise<void> {
    const isWorker = /^(fetch|render)/.test(name);
    const dataDir = ["serve", "fetch"].includes(name) ? this.disk.path : join(this.folder, `data-${name}`);
    const sources = ["--inventory", this.inventory, "--data-dir", dataDir];
    if (!isWorker && !this.ports.has(name)) this.ports.set(name, await freePort());
    const role = name.startsWith("render")
      ? ["worker", "render", "--jobs", "1"]
      : isWorker
        ? ["worker", "fetch", ...sources]
        : ["serve", "--jobs", "1", "--listen", `127.0.0.1:${this.ports.get(name)}`, ...sources];
    const running = start(process.execPath, [program, ...role, "--config", config], { env: this.env });
    running.child.stderr.on("data", (text) => (this.log += text.replaceAll(/^(?=.)/gm, `${name}: `)));
    this.processes.set(name, running);
    const hasStarted = () => /"(listening|worker started)"/.test(running.output.stderr);
    await until(`${name} to start`, () => hasStarted() || !isAlive(running.child.pid));
    if (!hasStarted()) await running.finished;
    // As a supervisor would: a stalled machine can outlast the wait for Redis, or have lent the port to a connection.
    if (running.output.stderr.includes("EADDRINUSE")) this.ports.delete(name);
    if (running.child.exitCode === 2 && /does not answer|EADDRINUSE/.test(running.output.stderr))
      return this.start(name, { config, program });
    expect(running.child.exitCode, running.output.stderr).toBeNull();
  }

  pid(name: string): number {
    return this.processes.get(name).child.pid;
  }

  /** Signals that process alone. Whatever it started must go too. Gives its exit code. */
  async end(name: string, how: NodeJS.Signals, meanwhile = async () => {}): Promise<number | null> {
    const { child } = this.processes.get(name);
    const children = descendantsOf(child.pid);
    child.kill(how);
    await until(`${name} to exit`, () => child.exitCode !== null || child.signalCode !== null);
    this.processes.delete(name);
    await meanwhile();
    await until(`the children of ${name} to exit`, () => !children.some(isAlive));
    return child.exitCode;
  }

  /** Stops a process and its children, until the returned function is called. */
  freeze(pid: number): () => void {
    const pids = [pid, ...descendantsOf(pid)];
    signal(pids, "SIGSTOP");
    return () => signal(pids, "SIGCONT");
  }

  cli(...args: string[]) {
    return runCli([...args, "--data-dir", this.disk.path], { env: this.env });
  }

  /** Sent once, as by a git host: nothing is sent again to help a recovery. */
  async webhook(name = "serve"): Promise<number | undefined> {
    if (!this.ports.has(name)) return undefined;
    const headers = {
      "x-hub-signature-256": `sha256=${createHmac("sha256", "hook").update("{}").digest("hex")}`,
    };
    const url = `http://127.0.0.1:${this.ports.get(name)}/webhook`;
    return fetch(url, { method: "POST", headers, body: "{}" }).then(
      ({ status }) => status,
      () => undefined,
    );
  }

  async push(name = "serve"): Promise<void> {
    this.remote.commit();
    await this.webhook(name);
  }

  async pushFiles(files: Record<string, string | null>): Promise<void> {
    this.remote.history.commit(files);
    this.remote.crown(this.remote.head);
    await this.webhook();
  }

  /** Edits the config, and waits until that is routed. `expected` is what the reader is to expect from then on. */
  async reconfigure(options: object, expected?: object): Promise<void> {
    if (expected) this.reader.configs.push(expected);
    const logged = this.log.length;
    this.configure(options);
    await until("the change to be seen", () => this.log.includes("the config has changed", logged));
    const { configDigest } = loadSetup(this.config, new Cipher(this.storeKey ?? ""));
    await until(
      "the config to be routed",
      async () => (await viewEnvironment(this.reader.store, ":")).routed.configDigest === configDigest,
    );
    await this.settled();
    if (expected) this.reader.configs = [expected];
  }

  api(path: string, { token = "admin", body }: { token?: string; body?: unknown } = {}): Promise<Response> {
    return fetch(`http://127.0.0.1:${this.ports.get("serve")}/api/v1/${path}`, {
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      signal: AbortSignal.timeout(30_000),
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
  }

  /** Asks for a compile, as an adapter does. Gives undefined for an explicit error. */
  async ask(minion: string, grains: object, { learn = false } = {}) {
    if (!this.ports.has("serve")) return undefined;
    const response = await this.api("compile", {
      body: { minion, grains: JSON.stringify(grains), learn },
    }).catch(() => {});
    const answer = await response?.json().catch(() => {});
    return response?.ok ? answer : undefined;
  }

  runs() {
    return readHistory(this.reader.store, ":");
  }

  /** Pushes, and returns with the run stopped at the stage, or else just past it. Release it after the fault. */
  async pushUntil(stage: Stage): Promise<Catch> {
    return this.stopAt(stage, () => this.push());
  }

  async stopAt(stage: Stage, cause: () => Promise<unknown>): Promise<Catch> {
    // Every push changes more than one slice of records, so this is between two slices.
    const skip = Number(stage === "fill" || stage === "fold");
    const held = stage === "fetch" ? this.remote.catchPack() : this.redis.tap.catch(SIGNS[stage], skip);
    await cause();
    await until(`a run to reach ${stage}`, () => held.caught);
    if (this.dice.below(3) === 0) {
      held.release();
      await sleep(this.dice.below(10));
    }
    return held;
  }

  /** What the command and the route print, without the cost of a process for each look. */
  status() {
    return readStatus(this.reader.store);
  }

  /** Waits until readers get a label, and `status` gives the reason. */
  async labelled(reason: RegExp): Promise<void> {
    await until("readers to get a label", () => this.reader.latest?.label);
    await until(`status to say ${reason}`, async () => {
      expect((await this.status()).environments[0].stale).toMatch(reason);
      return true;
    });
  }

  /** Waits until every minion has its record of the commit, with no label. */
  async settled(commit = this.remote.head): Promise<void> {
    const before = this.reader.latest;
    await until(`${commit} to be published with no label`, () => {
      const { latest } = this.reader;
      expect(latest).toMatchObject({ commit, label: undefined, isComplete: true });
      return latest !== before;
    });
  }

  async close(): Promise<void> {
    const stopping = this.reader.stop();
    const running = [...this.processes.values()];
    const pids = running.flatMap(({ child }) =>
      isAlive(child.pid) ? [child.pid, ...descendantsOf(child.pid)] : [],
    );
    signal(pids, "SIGKILL");
    await until("every process to exit", () => !pids.some(isAlive));
    await stopping;
    await (this.sentinels ?? this.redis)?.close();
    this.remote.close();
    this.disk.close();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** One way to go wrong. `inject` returns once the fault is over, and the system must then recover alone. */
export interface Fault {
  readonly name: string;
  readonly layout: Layout;
  readonly stages?: readonly Stage[];
  readonly inject: (world: World, stage: Stage) => Promise<void>;
}
