import { execFileSync } from "node:child_process";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readInventory } from "../src/sources/inventory.js";
import { connect } from "../src/store/redis/connection.js";
import { median, requireEqual, time } from "./measure.js";
import { atLeast, atMost, figure, report } from "./report.js";
import { flagsFor, fleet, ONE_CORE, PILLARLINE, PROJECT, python, sample, type Settings, TWO_CORES } from "./setup.js";
import { type Service, withService } from "./served-fleet.js";

export const ONE_HOST = "hosts/web0001_ams_example_net.sls";
const EVERYONE = "common/motd.sls";
const PUSHES = 5;

export async function pipeline({ minions, seed, repeats }: Settings): Promise<void> {
  const smallPush = await withService(minions / 10, seed, async (service) => {
    await service.start();
    return service.push(ONE_HOST);
  });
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
    const alone = time(compile, compiled, { repeats }).seconds;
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
    const everyone = await push("a file that everyone reads", EVERYONE, minions, cold, repeats);
    const oneCore = [...ONE_CORE, ...PILLARLINE, "compile", ...flagsFor(fleet("roles", minions, seed))];
    await reportAgainstCompile(service, everyone, time(oneCore, compiled, { repeats }).seconds);
    report(
      "The largest process of `serve`",
      `${figure(service.peakMegabytes())} MB`,
      atMost(service.peakMegabytes(), 512),
    );

    await checkPublished(service);
    reportGroups(service, repeats);
    await reportRedis(service, statSync(compiled).size, cold);
    reportAdapter(service);
  });
}

async function reportAgainstCompile(service: Service, everyone: number, compile: number): Promise<void> {
  const share = (seconds: number) => `${figure(seconds / compile)} of \`compile\``;
  report("… against one core", `${share(everyone)}'s ${figure(compile)} s`, atMost(everyone / compile, 0.7));
  const edit = async (what: string, path: string, change: (text: string, n: number) => string, most?: number) => {
    const pushes = [];
    for (let n = 1; n <= PUSHES; n++) pushes.push(await service.pushFiles({ [path]: change(service.read(path), n) }));
    const { seconds, recompiled } = median(pushes, (push) => push.seconds);
    report(
      `Webhook to published, ${what}`,
      `${figure(recompiled)} recompiled in ${figure(seconds)} s, ${share(seconds)}`,
      most === undefined ? undefined : atMost(seconds / compile, most),
    );
  };
  const comment = (text: string, n: number) => `# Comment ${n}.\n${text}`;
  await edit("a comment in a file that everyone reads", EVERYONE, comment, 0.1);
  await edit("a comment in one that prints the minion's id", "common/monitoring.sls", comment);
  const hosts = readInventory(service.inventory).map(({ id }) => id);
  const target = (text: string, n: number) => `${text}  'L@${hosts[n]}':\n    - unread\n`;
  await edit("a target for one host in the top file", "top.sls", target, 0.25);
}

async function checkPublished({ folder, inventory, redisUrl }: Service): Promise<void> {
  const fresh = join(folder, "fresh.jsonl");
  const sorted = join(folder, "sorted.jsonl");
  const published = join(folder, "published.jsonl");
  time([...PILLARLINE, "compile", ...flagsFor(folder, inventory), "--jobs", "2"], fresh);
  time(["env", "LC_ALL=C", "sort", fresh], sorted);
  time(["env", `REDIS_URL=${redisUrl}`, ...PILLARLINE, "get", "*", "--format", "jsonl"], published);
  await requireEqual("a fresh compile, after the pushes", published, sorted);
}

function reportGroups({ folder, redisUrl }: Service, repeats: number): void {
  const get = ["env", `REDIS_URL=${redisUrl}`, ...PILLARLINE, "get", "*", "--format", "jsonl"];
  const [whole, grouped] = [[], ["--key", "monitoring:stage", "--group"]].map(
    (flags) => time([...get, ...flags], join(folder, "got.jsonl"), { repeats }).seconds,
  ) as [number, number];
  report(
    "`get --group` of everyone",
    `${figure(grouped)} s, ${figure(grouped / whole)} times \`get\``,
    atMost(grouped / whole, 1),
  );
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
    "Redis once a run is over, serving four names",
    `${figure(used / 1e6)} MB, ${figure(used / bytes)} times the pillars`,
    atMost(used / bytes, 1.4),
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
