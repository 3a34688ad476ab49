import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { freePort } from "../src/pipeline/private-redis/free-port.js";
import { startPrivateRedis } from "../src/pipeline/private-redis/server.js";
import { isHoldReason } from "../src/release/route.js";
import { cpuSeconds, median, peakMegabytes } from "./measure.js";
import { emptyFolder, fleet, PILLARLINE, TWO_CORES, writeFile } from "./setup.js";

const SECRET = "bench";
const POLL_MILLISECONDS = 10;
const PATIENCE_SECONDS = 300;
const PUSHES = 5;

interface Status {
  readonly commits: readonly string[];
  readonly compiled: number;
  readonly recompiled: number;
  readonly stale: string | null;
  readonly rollout: { readonly commits: readonly string[] } | null;
}

type Run = Readonly<Record<"recompiled" | "rewritten" | "durationMs", number>>;

/** A `roles` fleet in a git remote, and `serve` on it with a Redis of its own. */
export class Service {
  readonly folder = emptyFolder("service");
  readonly inventory: string;
  readonly repository = join(this.folder, "pillar");
  readonly gitSource = { git: [`master ${pathToFileURL(this.repository).href}`] };
  private child: ChildProcess | undefined;
  private url = "";

  constructor(
    source: string,
    private readonly minions: number,
    readonly redisUrl: string,
    allowed: readonly string[],
  ) {
    this.inventory = join(source, "minions.json");
    cpSync(join(source, "pillar"), this.repository, { recursive: true });
    writeFileSync(join(this.repository, "unread.sls"), "revision: 0\n");
    this.configure({ allow_functions: allowed });
    this.git("init", "--quiet", "--initial-branch=master");
    this.commit();
  }

  configure(settings: object): void {
    const pillarline = { trusted_remotes: [pathToFileURL(this.repository).href], ...settings };
    writeFileSync(
      join(this.folder, "master.yml"),
      JSON.stringify({ ext_pillar: [this.gitSource], pillarline }),
    );
  }

  /** Gives the seconds until every minion is published. */
  async start(cores = TWO_CORES): Promise<number> {
    const address = `127.0.0.1:${await freePort()}`;
    this.url = `http://${address}`;
    const flags = [
      "--config",
      join(this.folder, "master.yml"),
      "--inventory",
      this.inventory,
      "--listen",
      address,
    ];
    const [program, ...args] = [
      ...cores,
      ...PILLARLINE,
      "serve",
      ...flags,
      "--data-dir",
      join(this.folder, "data"),
    ];
    const secrets = { PILLARLINE_WEBHOOK_SECRET: SECRET, PILLARLINE_API_TOKEN: SECRET };
    const env = {
      ...process.env,
      ...secrets,
      REDIS_URL: this.redisUrl,
      PILLARLINE_STORE_KEY: "none",
      PILLARLINE_LOG_LEVEL: "warn",
    };
    const started = performance.now();
    this.child = spawn(program, args, { env, stdio: ["ignore", "ignore", "inherit"] });
    await this.until(({ compiled }) => compiled === this.minions);
    return (performance.now() - started) / 1000;
  }

  /** Raises the revision in a file several times, and gives the median time from webhook to published. */
  async push(path: string, times = PUSHES): Promise<{ seconds: number; recompiled: number }> {
    const pushes = [];
    for (let count = 0; count < times; count++) {
      const text = this.read(path).replace(/revision: (\d+)/, (_, n) => `revision: ${Number(n) + 1}`);
      pushes.push(await this.pushFiles({ [path]: text }));
    }
    return median(pushes, ({ seconds }) => seconds);
  }

  get adapterOptions(): Record<string, string> {
    return { redis_url: this.redisUrl, api_url: this.url, api_token: SECRET };
  }

  read(path: string): string {
    return readFileSync(join(this.repository, path), "utf8");
  }

  /** Gives the time from the webhook until the push is published or, with `isHeld`, until the brake reports it. */
  async pushFiles(
    files: Record<string, string>,
    isHeld = false,
  ): Promise<{ seconds: number; recompiled: number }> {
    for (const [path, text] of Object.entries(files)) writeFile(join(this.repository, path), text);
    const commit = this.commit();
    const signature = `sha256=${createHmac("sha256", SECRET).update("{}").digest("hex")}`;
    const started = performance.now();
    const { status } = await fetch(`${this.url}/webhook`, {
      method: "POST",
      headers: { "x-hub-signature-256": signature },
      body: "{}",
    });
    // The poll would publish the push all the same, and its delay would pass for our time.
    if (status !== 202) throw new Error(`the webhook answered ${status}`);
    const { recompiled } = await this.until(({ commits, stale, rollout }) =>
      isHeld ? isHoldReason(stale ?? "") : (rollout?.commits ?? commits).includes(commit) && stale === null,
    );
    return { seconds: (performance.now() - started) / 1000, recompiled };
  }

  async lastRun(): Promise<Run> {
    const response = await fetch(`${this.url}/api/v1/runs`, {
      headers: { authorization: `Bearer ${SECRET}` },
    });
    return ((await response.json()) as { runs: [Run] }).runs[0];
  }

  /** Runs a command against the service's Redis, and requires that it succeeds. */
  async run(...args: string[]): Promise<void> {
    const [program, ...rest] = [...PILLARLINE, ...args];
    const env = { ...process.env, REDIS_URL: this.redisUrl };
    await promisify(execFile)(program as string, rest, { env, maxBuffer: Infinity });
  }

  /** Waits until every minion is published, with no label. */
  async settle(): Promise<void> {
    await this.until(({ compiled, stale }) => compiled === this.minions && stale === null);
  }

  peakMegabytes(): number {
    return Math.max(...this.processes().map(peakMegabytes));
  }

  cpuSeconds(): number {
    return this.processes().reduce((sum, pid) => sum + cpuSeconds(pid), 0);
  }

  renderProcesses(): number[] {
    const pid = this.child?.pid as number;
    return readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean).map(Number);
  }

  private processes(): number[] {
    return [this.child?.pid as number, ...this.renderProcesses()];
  }

  async stop(): Promise<void> {
    if (this.child?.kill()) await once(this.child, "exit");
  }

  private async until(isDone: (status: Status) => boolean): Promise<Status> {
    const headers = { authorization: `Bearer ${SECRET}` };
    const started = Date.now();
    for (const end = started + PATIENCE_SECONDS * 1000; Date.now() < end; await sleep(POLL_MILLISECONDS)) {
      const ending = this.child?.exitCode ?? this.child?.signalCode;
      if (ending !== null) throw new Error(`serve has ended with ${ending}`);
      const response = await fetch(`${this.url}/api/v1/status`, { headers }).catch(() => undefined);
      const status = ((await response?.json()) as { environments?: Status[] } | undefined)?.environments?.[0];
      if (status && isDone(status)) return status;
      // Asking often would take a noticeable share of the cores from a long run.
      await sleep(Math.min(Date.now() - started, 5000) / 50);
    }
    throw new Error(`serve published nothing in ${PATIENCE_SECONDS} s`);
  }

  private commit(): string {
    this.git("add", "--all");
    this.git(
      "-c",
      "user.name=Bench",
      "-c",
      "user.email=bench@example.com",
      "commit",
      "--quiet",
      "--message=Change",
    );
    return this.git("rev-parse", "HEAD");
  }

  private git(...args: string[]): string {
    return execFileSync("git", ["-c", "gc.auto=0", ...args], {
      cwd: this.repository,
      encoding: "utf8",
    }).trim();
  }
}

export function withService<T>(
  minions: number,
  seed: number,
  work: (service: Service) => Promise<T>,
  allowed: readonly string[] = [],
): Promise<T> {
  return withServiceOn(fleet("roles", minions, seed), minions, work, allowed);
}

/** `source` has the tree in `pillar`, and the inventory in `minions.json`. */
export async function withServiceOn<T>(
  source: string,
  minions: number,
  work: (service: Service) => Promise<T>,
  allowed: readonly string[] = [],
): Promise<T> {
  const redis = await startPrivateRedis({ dataDir: emptyFolder("redis") });
  let service: Service | undefined;
  try {
    service = new Service(source, minions, redis.url, allowed);
    return await work(service);
  } finally {
    await service?.stop();
    await redis.stop();
  }
}
