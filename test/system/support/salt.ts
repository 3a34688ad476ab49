import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { freePort } from "../../../src/store/free-port.js";
import { type Finished, type Running, start } from "../../support/cli.js";
import { waitFor } from "../../support/wait.js";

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
  private readonly daemons = new Map<string, Running>();
  private ports?: { publish_port: number; ret_port: number };

  constructor(readonly version: string) {
    mkdirSync(this.states);
  }

  private homeOf(role: string): string {
    return join(this.folder, role.replace(/\W/g, "_"));
  }

  /** `.tools/saltext` is where `pip install ./saltext` went, so leaving it out uninstalls the adapter. */
  private spawn(program: string, role: string, args: string[], hasAdapter = true): Running {
    const env = { PYTHONPATH: hasAdapter ? join(PROJECT, ".tools/saltext") : undefined, HOME: this.folder };
    const words = ["--config-dir", this.homeOf(role), ...args];
    return start(saltProgram(this.version, program), words, { env, cwd: this.folder });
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
    await this.stop("master");
    this.daemons.set("master", this.spawn("salt-master", "master", []));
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
      mine_enabled: false,
      ...options,
    });
  }

  async startMinion(id: string, options?: object): Promise<void> {
    this.configureMinion(id, options);
    this.daemons.set(id, this.spawn("salt-minion", id, []));
    await this.until(`${id} to start`, () => this.logOf(id).includes("Minion is ready to receive requests"));
    await this.awaitMinion(id);
  }

  async awaitMinion(id: string): Promise<void> {
    await this.until(`${id} to answer`, async () => {
      const { stdout } = await this.command("salt", "--timeout=5", "--out=json", id, "test.ping");
      return JSON.parse(stdout)[id] === true;
    });
  }

  /** Runs `salt` or `salt-run`. */
  command(program: string, ...args: string[]): Promise<Finished> {
    return this.spawn(program, "master", ["--log-level=quiet", ...args]).finished;
  }

  /** What a function returns on one minion. */
  async run(id: string, ...args: string[]) {
    const { stdout, stderr } = await this.command("salt", "--timeout=120", "--out=json", id, ...args);
    if (!stdout.startsWith("{")) throw new Error(`salt ${id} ${args.join(" ")}: ${stdout}${stderr}`);
    return JSON.parse(stdout)[id];
  }

  async callLocally(id: string, args: string[], { hasAdapter = true } = {}) {
    const words = ["--local", "--log-level=quiet", "--out=json", ...args];
    const { stdout, stderr } = await this.spawn("salt-call", id, words, hasAdapter).finished;
    if (!stdout.startsWith("{")) throw new Error(`salt-call ${args.join(" ")}: ${stdout}${stderr}`);
    return JSON.parse(stdout).local;
  }

  logOf(daemon: string): string {
    return this.daemons.get(daemon)?.output.stderr ?? "";
  }

  engineState() {
    return JSON.parse(readFileSync(join(this.masterCache, "pillarline-engine.json"), "utf8"));
  }

  until<T>(what: string, check: () => T | Promise<T>) {
    return waitFor(what, check, PATIENCE).catch((error) => {
      const logs = [...this.daemons.keys()].map((name) => `--- ${name}\n${this.logOf(name).slice(-3000)}`);
      throw new Error([error.message, ...logs].join("\n"), { cause: error.cause });
    });
  }

  async stop(name: string): Promise<void> {
    const daemon = this.daemons.get(name);
    this.daemons.delete(name);
    await daemon?.stop();
  }

  async destroy(): Promise<void> {
    // A minion is slow to stop once its master has gone.
    const minions = [...this.daemons.keys()].filter((name) => name !== "master");
    await Promise.all(minions.map((name) => this.stop(name)));
    await this.stop("master");
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
