import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { connect } from "../src/store/redis/connection.js";
import { atMost, figure, report } from "./report.js";
import { type Service, withService } from "./served-fleet.js";
import { ONE_CORE, type Settings } from "./setup.js";

const PROBE_MILLISECONDS = 5;
/** For the last fold, and for the backup and the tidying that follow a run. */
const AFTERMATH_MILLISECONDS = 12_000;

/** How long Redis answers nobody, at half the fleet and at five times it. */
export async function redisBlocks({ minions, seed }: Settings): Promise<void> {
  for (const size of [minions / 2, minions * 5])
    await withService(size, seed, (service) =>
      reportBlocks(service, `${figure(size)} minions`, (redis) => changeEveryone(service, redis)),
    );
}

/** A push to everyone goes from its first stage to the whole fleet, and back. */
export async function rolloutBlocks({ minions, seed }: Settings): Promise<void> {
  await withService(minions * 5, seed, async (service) => {
    service.configure({ rollout: [{ percent: 1 }, { percent: 100 }] });
    await service.start(ONE_CORE);
    await service.push("common/motd.sls", 1);
    let recompiled = 0;
    const step = async (order: string) => {
      const started = performance.now();
      await service.run(order);
      const run = await service.lastRun();
      recompiled += run.recompiled;
      report(
        `\`${order}\` of ${figure(run.rewritten)} minions`,
        `${figure((performance.now() - started) / 1000)} s`,
      );
    };
    await reportBlocks(service, `\`promote\` and \`abort\` of ${figure(minions * 5)} minions`, async () => {
      for (const order of ["promote", "abort"]) await step(order);
      await sleep(AFTERMATH_MILLISECONDS);
    });
    report("… what they compile", `${recompiled} minions`, atMost(recompiled, 0));
  });
}

async function reportBlocks(
  service: Service,
  what: string,
  work: (redis: Redis) => Promise<void>,
): Promise<void> {
  const redis = await connect(service.redisUrl);
  try {
    // Redis times its steps by the wall clock, so on a shared core it would count the renderers' work.
    const pid = /process_id:(\d+)/.exec(await redis.info("server"))?.[1] as string;
    execFileSync("taskset", ["--pid", "--cpu-list", "1", pid]);
    // Unlike the slow log, this counts a transaction as one step, and sees a fork.
    await redis.config("SET", "latency-monitor-threshold", "1");
    const wait = await longestWait(redis, work(redis));
    const events = (await redis.call("LATENCY", "LATEST")) as [string, number, number, number][];
    const [kind, , , block = 0] = events.toSorted((a, b) => b[3] - a[3])[0] ?? [];
    const command = Math.max(
      0,
      ...events.filter(([name]) => name.endsWith("command")).map((event) => event[3]),
    );
    report(`Redis's longest block, ${what}`, `${block} ms, for a ${kind}`, atMost(block, 50));
    report("… its longest command", `${command} ms`, atMost(command, 50));
    report("… a reader's longest wait", `${figure(wait)} ms`);
  } finally {
    redis.disconnect();
  }
}

async function changeEveryone(service: Service, redis: Redis): Promise<void> {
  await service.start(ONE_CORE);
  await service.push("common/motd.sls", 1);
  await service.pushFiles({ "top.sls": "base: {}\n" }, true);
  await service.run("rollback");
  await service.run("rollback");
  await service.run("status");
  await sleep(AFTERMATH_MILLISECONDS);
  await redis.flushall("ASYNC");
  await service.settle();
  await sleep(AFTERMATH_MILLISECONDS);
}

async function longestWait(redis: Redis, work: Promise<void>): Promise<number> {
  let longest = 0;
  const done = work.then(() => true);
  while (!(await Promise.race([done, sleep(PROBE_MILLISECONDS)]))) {
    const asked = performance.now();
    await redis.ping();
    longest = Math.max(longest, performance.now() - asked);
  }
  return longest;
}
