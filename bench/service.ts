import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { cpSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { connect } from "../src/store/connection.js";
import { freePort } from "../src/store/free-port.js";
import { startPrivateRedis } from "../src/store/private-redis.js";
import { sample } from "./compile.js";
import {
  atLeast,
  atMost,
  emptyFolder,
  figure,
  flagsFor,
  fleet,
  median,
  PILLARLINE,
  PROJECT,
  peakMegabytes,
  python,
  report,
  requireEqual,
  type Settings,
  time,
  TWO_CORES,
} from "./measure.js";

const SECRET = "bench";
const POLL_MILLISECONDS = 10;
const PATIENCE_SECONDS = 300;
const PUSHES = 5;
const ONE_HOST = "hosts/web0001_ams_example_net.sls";

interface Status {
  readonly commits: readonly string[];
  readonly compiled: number;
  readonly recompiled: number;
}

/** A `roles` fleet in a git remote, and `serve` on it with a Redis of its own. */
class Service {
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
  ) {
    this.inventory = join(source, "minions.json");
    cpSync(join(source, "pillar"), this.repository, { recursive: true });
    writeFileSync(join(this.repository, "unread.sls"), "revision: 0\n");
    writeFileSync(join(this.folder, "master.yml"), JSON.stringify({ ext_pillar: [this.gitSource] }));
    this.git("init", "--quiet", "--initial-branch=master");
    this.commit();
  }

  /** Gives the seconds until every minion is published. */
  async start(): Promise<number> {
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
      ...TWO_CORES,
      ...PILLARLINE,
      "serve",
      ...flags,
      "--data-dir",
      join(this.folder, "data"),
    ];
    const secrets = { PILLARLINE_WEBHOOK_SECRET: SECRET, PILLARLINE_API_TOKEN: SECRET };
    const env = { ...process.env, ...secrets, REDIS_URL: this.redisUrl, PILLARLINE_LOG_LEVEL: "warn" };
    const started = performance.now();
    this.child = spawn(program, args, { env, stdio: ["ignore", "ignore", "inherit"] });
    await this.until(({ compiled }) => compiled === this.minions);
    return (performance.now() - started) / 1000;
  }

  /** Raises the revision in a file several times, and gives the median time from webhook to published. */
  async push(path: string, times = PUSHES): Promise<{ seconds: number; recompiled: number }> {
    const pushes = [];
    for (let count = 0; count < times; count++) {
      const file = join(this.repository, path);
      writeFileSync(
        file,
        readFileSync(file, "utf8").replace(/revision: (\d+)/, (_, n) => `revision: ${Number(n) + 1}`),
      );
      const commit = this.commit();
      const signature = `sha256=${createHmac("sha256", SECRET).update("{}").digest("hex")}`;
      const started = performance.now();
      await fetch(`${this.url}/webhook`, {
        method: "POST",
        headers: { "x-hub-signature-256": signature },
        body: "{}",
      });
      const { recompiled } = await this.until(({ commits }) => commits.includes(commit));
      pushes.push({ seconds: (performance.now() - started) / 1000, recompiled });
    }
    return median(pushes, ({ seconds }) => seconds);
  }

  peakMegabytes(): number {
    const pid = this.child?.pid as number;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
    return Math.max(...[pid, ...children.map(Number)].map(peakMegabytes));
  }

  async stop(): Promise<void> {
    if (this.child?.kill()) await once(this.child, "exit");
  }

  private async until(isDone: (status: Status) => boolean): Promise<Status> {
    const headers = { authorization: `Bearer ${SECRET}` };
    for (const end = Date.now() + PATIENCE_SECONDS * 1000; Date.now() < end; await sleep(POLL_MILLISECONDS)) {
      const response = await fetch(`${this.url}/api/v1/status`, { headers }).catch(() => undefined);
      const status = ((await response?.json()) as { environments?: Status[] } | undefined)?.environments?.[0];
      if (status && isDone(status)) return status;
      // Asking often would take a noticeable share of the cores from a long run.
      if (!status?.commits.length) await sleep(POLL_MILLISECONDS * 5);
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

async function withService<T>(
  minions: number,
  seed: number,
  work: (service: Service) => Promise<T>,
): Promise<T> {
  const redis = await startPrivateRedis({ dataDir: emptyFolder("redis") });
  const service = new Service(fleet("roles", minions, seed), minions, redis.url);
  try {
    return await work(service);
  } finally {
    await service.stop();
    await redis.stop();
  }
}

export async function pipeline({ minions, seed, repeats }: Settings): Promise<void> {
  const smallPush = await withService(
    minions / 10,
    seed,
    async (service) => (await service.start(), service.push(ONE_HOST)),
  );
  await withService(minions, seed, async (service) => {
    const compiled = join(service.folder, "compiled.jsonl");
    const compile = [
      ...TWO_CORES,
      ...PILLARLINE,
      "compile",
      ...flagsFor(service.folder, service.inventory),
      "--jobs",
      "2",
    ];
    const alone = time(compile, compiled, repeats).seconds;
    const cold = await service.start();
    report(
      "A cold start of `serve` to all published",
      `${figure(cold)} s, ${figure(cold / alone)} times \`compile\` from git on two cores`,
      atMost(cold / alone, 2.5),
    );

    const push = async (what: string, path: string, readers: number, most: number, times?: number) => {
      const { seconds, recompiled } = await service.push(path, times);
      const target = {
        text: `${figure(readers)} in ${figure(most)} s`,
        met: recompiled === readers && seconds <= most,
      };
      report(
        `Webhook to published, ${what}`,
        `${figure(recompiled)} recompiled in ${figure(seconds)} s`,
        target,
      );
      return seconds;
    };
    const oneHost = await push("one host's file", ONE_HOST, 1, Math.max(cold * 0.05, 0.5));
    const growth = oneHost / smallPush.seconds;
    report(
      `… against ${figure(minions / 10)} minions`,
      `${figure(growth)} times the time`,
      atMost(growth, 2),
    );
    await push("one role's file", "roles/web/settings.sls", Math.ceil(minions / 40), Math.max(cold * 0.1, 1));
    await push("a file that nobody reads", "unread.sls", 0, Math.max(cold * 0.05, 0.5));
    await push("a file that everyone reads", "common/motd.sls", minions, cold, repeats);
    report(
      "The largest process of `serve`",
      `${figure(service.peakMegabytes())} MB`,
      atMost(service.peakMegabytes(), 512),
    );

    await checkPublished(service);
    await reportRedis(service, statSync(compiled).size, cold);
    reportAdapter(service);
  });
}

async function checkPublished({ folder, inventory, redisUrl }: Service): Promise<void> {
  const [fresh, published, sorted] = ["fresh.jsonl", "published.jsonl", "sorted.jsonl"].map((name) =>
    join(folder, name),
  ) as [string, string, string];
  time([...PILLARLINE, "compile", ...flagsFor(folder, inventory), "--jobs", "2"], fresh);
  time(["env", "LC_ALL=C", "sort", fresh], sorted);
  time(["env", `REDIS_URL=${redisUrl}`, ...PILLARLINE, "get", "*", "--format", "jsonl"], published);
  await requireEqual("a fresh compile, after the pushes", published, sorted);
}

async function reportRedis(
  { folder, inventory, redisUrl }: Service,
  bytes: number,
  cold: number,
): Promise<void> {
  const redis = await connect(redisUrl);
  const used = Number(/used_memory:(\d+)/.exec(await redis.info("memory"))?.[1]);
  redis.disconnect();
  report(
    "Redis once a run is over",
    `${figure(used / 1e6)} MB, ${figure(used / bytes)} times the pillars`,
    atMost(used / bytes, 1.3),
  );
  const floor = time(
    [process.execPath, join(PROJECT, "dist/bench/floor.js"), inventory, String(bytes), redisUrl],
    join(folder, "floor"),
  );
  report(
    "The cold start against the floor, to Redis",
    `${figure(cold / floor.seconds)} times its ${figure(floor.seconds)} s`,
  );
}

function reportAdapter({ folder, inventory, gitSource, redisUrl }: Service): void {
  const config = join(folder, "salt.yml");
  const modules = join(PROJECT, "saltext/src/saltext/pillarline");
  writeFileSync(
    config,
    JSON.stringify({
      extension_modules: modules,
      ext_pillar: [gitSource, { pillarline: { redis_url: redisUrl } }],
    }),
  );
  const output = execFileSync(python("salt-3007"), [
    "-B",
    join(PROJECT, "bench/inside-salt.py"),
    config,
    sample(inventory, 9),
  ]);
  const { git, pillarline } = JSON.parse(output.toString()) as { git: number; pillarline: number };
  const result = `${figure(pillarline * 1000)} ms, ${figure(git / pillarline)} times as fast as git_pillar's ${figure(git * 1000)} ms`;
  report("The adapter's read, inside Salt", result, atLeast(git / pillarline, 100));
}
