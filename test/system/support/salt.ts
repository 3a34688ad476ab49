import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { freePort } from "../../../src/pipeline/private-redis/free-port.js";
import { type Finished, start } from "../../support/cli.js";
import { waitFor } from "../../support/wait.js";
import { Daemon } from "./daemon.js";

export const PROJECT = fileURLToPath(new URL("../../..", import.meta.url));
export const SALT_VERSIONS = ["3007", "3008"];
export const PATIENCE = 240_000;

export const saltProgram = (version: string, name: string) =>
  join(PROJECT, `.tools/salt-${version}/bin`, name);

const COMMON_OPTIONS = {
  user: userInfo().username,
  enable_fqdns_grains: false,
  fileserver_list_cache_time: 0,
  log_level: "info",
  log_file: "/dev/null",
  // From Salt 3008, pillar.items hides values otherwise.
  pillar_mask_output: false,
};

/** A real master and its minions on loopback, with all their files in one temporary folder. */
export class Salt {
  // Short, since Salt's sockets live under it.
  readonly folder = mkdtempSync(join(tmpdir(), "salt-"));
  readonly masterConfig = join(this.folder, "master/master");
  readonly masterCache = join(this.folder, "master/var/cache/salt/master");
  readonly states = join(this.folder, "states");
  private readonly daemons = new Map<string, Daemon>();
  private ports?: { publish_port: number; ret_port: number };

  constructor(readonly version: string) {
    mkdirSync(this.states);
  }

  private homeOf(role: string): string {
    return join(this.folder, role.replace(/\W/g, "_"));
  }

  /** `.tools/saltext` is where `pip install ./saltext` went, so leaving it out uninstalls the adapter. */
  private invocation(program: string, role: string, args: string[], hasAdapter = true) {
    const env = { PYTHONPATH: hasAdapter ? join(PROJECT, ".tools/saltext") : undefined, HOME: this.folder };
    const words = ["--config-dir", this.homeOf(role), ...args];
    return [saltProgram(this.version, program), words, { env, cwd: this.folder }] satisfies [
      string,
      string[],
      object,
    ];
  }

  private configure(role: string, file: string, options: object): void {
    const root = this.homeOf(role);
    mkdirSync(root, { recursive: true });
    const paths = { root_dir: root, pki_dir: "pki", sock_dir: "sock" };
    const cachedir = `var/cache/salt/${file}`;
    writeFileSync(join(root, file), JSON.stringify({ ...COMMON_OPTIONS, ...paths, cachedir, ...options }));
  }

  async configureMaster(options: object): Promise<void> {
    this.ports ??= { publish_port: await freePort(), ret_port: await freePort() };
    this.configure("master", "master", {
      id: "salt_master",
      interface: "127.0.0.1",
      ...this.ports,
      auto_accept: true,
      worker_threads: 2,
      max_open_files: 1024,
      file_roots: { base: [this.states] },
      ...options,
    });
  }

  async restartMaster(): Promise<void> {
    await this.daemons.get("master")?.stop();
    this.daemons.set("master", new Daemon(...this.invocation("salt-master", "master", [])));
    await this.until("the master to listen", async () => {
      const socket = connect(this.ports?.ret_port ?? 0, "127.0.0.1");
      return once(socket, "connect").finally(() => socket.destroy());
    });
  }

  configureMinion(id: string, options: object = {}): void {
    this.configure(id, "minion", {
      id,
      master: "127.0.0.1",
      master_port: this.ports?.ret_port,
      acceptance_wait_time: 1,
      random_reauth_delay: 1,
      recon_default: 200,
      recon_max: 1000,
      master_tries: -1,
      // With the default 5 s, a minion on a busy machine gives up on returning a job.
      return_retry_timer: 30,
      return_retry_timer_max: 60,
      auth_timeout: 30,
      mine_enabled: false,
      ...options,
    });
  }

  async startMinion(id: string, options?: object): Promise<void> {
    this.configureMinion(id, options);
    this.daemons.set(id, new Daemon(...this.invocation("salt-minion", id, [])));
    await this.until(`${id} to start`, () => this.logOf(id).includes("Minion is ready to receive requests"));
    await this.answering(id);
  }

  async startProxy(id: string): Promise<void> {
    this.configureMinion(id);
    renameSync(join(this.homeOf(id), "minion"), join(this.homeOf(id), "proxy"));
    this.daemons.set(id, new Daemon(...this.invocation("salt-proxy", id, [`--proxyid=${id}`])));
    await this.answering(id);
  }

  /** What a function returns through salt-ssh, on this machine under the name `id`. */
  async ssh(id: string, { port, key }: { port: number; key: string }, ...args: string[]) {
    const host = {
      host: "127.0.0.1",
      port,
      user: userInfo().username,
      priv: key,
      // Salt cannot start a Python that is a shell script, as pyenv's is.
      set_path: `${saltProgram(this.version, "")}:/usr/bin:/bin`,
      thin_dir: join(this.folder, "thin"),
    };
    writeFileSync(join(this.homeOf("master"), "roster"), JSON.stringify({ [id]: host }));
    const { stdout, stderr } = await this.command("salt-ssh", "--out=json", "--no-host-keys", id, ...args);
    if (!stdout.startsWith("{")) throw new Error(`salt-ssh ${args.join(" ")}: ${stdout}${stderr}`);
    return JSON.parse(stdout)[id];
  }

  private async answering(id: string): Promise<void> {
    await this.until(`${id} to answer`, async () => {
      const { stdout } = await this.command("salt", "--timeout=10", "--out=json", id, "test.ping");
      return JSON.parse(stdout)[id] === true;
    });
  }

  /** Runs `salt` or `salt-run`. */
  command(program: string, ...args: string[]): Promise<Finished> {
    return start(...this.invocation(program, "master", ["--log-level=quiet", ...args])).finished;
  }

  /** What a function returns on one minion. */
  async run(id: string, ...args: string[]) {
    const { stdout, stderr } = await this.command("salt", "--timeout=120", "--out=json", id, ...args);
    if (!stdout.startsWith("{")) throw new Error(`salt ${id} ${args.join(" ")}: ${stdout}${stderr}`);
    return JSON.parse(stdout)[id];
  }

  callLocally(id: string, args: string[], options?: { hasAdapter: boolean }) {
    return this.call(id, ["--local", ...args], options);
  }

  /** `salt-call`, which asks the master without needing a running minion. */
  async call(id: string, args: string[], { hasAdapter = true } = {}) {
    const words = ["--log-level=quiet", "--out=json", ...args];
    const { stdout, stderr } = await start(...this.invocation("salt-call", id, words, hasAdapter)).finished;
    if (!stdout.startsWith("{")) throw new Error(`salt-call ${args.join(" ")}: ${stdout}${stderr}`);
    return JSON.parse(stdout).local;
  }

  logOf(daemon: string): string {
    return this.daemons.get(daemon)?.log ?? "";
  }

  engineState() {
    return JSON.parse(readFileSync(join(this.masterCache, "pillarline-engine.json"), "utf8"));
  }

  keysReported(): string[] {
    return JSON.parse(readFileSync(join(this.masterCache, "pillarline-keys.json"), "utf8"));
  }

  until<T>(what: string, check: () => T | Promise<T>) {
    return waitFor(what, check, PATIENCE).catch((error) => {
      const logs = [...this.daemons.keys()].map((name) => `--- ${name}\n${this.logOf(name).slice(-3000)}`);
      throw new Error([error.message, ...logs].join("\n"), { cause: error.cause });
    });
  }

  async kill(name: string): Promise<void> {
    await this.daemons.get(name)?.kill();
    this.daemons.delete(name);
  }

  async destroy(): Promise<void> {
    await Promise.all([...this.daemons.keys()].map((name) => this.kill(name)));
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
