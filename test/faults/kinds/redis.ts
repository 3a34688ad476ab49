import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { runCli } from "../../support/cli.js";
import { descendantsNamed, signal } from "../machine.js";
import { until } from "../patience.js";
import { type Fault, STAGES, type World } from "../world.js";

/** `fail` takes the master away, and gives the way to bring it back. */
function failover(
  name: string,
  fail: (world: World) => Promise<(master) => unknown>,
  lagging = false,
): Fault {
  return {
    name,
    layout: "sentinel",
    stages: STAGES,
    async inject(world, stage) {
      world.redis = await world.sentinels.ready();
      world.reader.mayGoBack = true;
      if (lagging) {
        world.redis.tap.starveReplicas();
        await world.push();
        await world.settled();
      }
      const held = await world.pushUntil(stage);
      const revive = await fail(world);
      held.release();
      await sleep(world.dice.below(3000));
      const master = await world.sentinels.failOver(world.redis);
      await world.push();
      await world.settled().finally(() => revive(master));
    },
  };
}

async function killMaster({ redis }: World) {
  await redis.kill();
  return (master) => redis.start("--replicaof", "127.0.0.1", master.tap.port);
}

export const REDIS_FAULTS: Fault[] = [
  {
    name: "Redis killed and restarted",
    layout: "serve",
    stages: STAGES,
    async inject(world, stage) {
      const held = await world.pushUntil(stage);
      world.reader.mayGoBack = true;
      await world.redis.kill();
      held.release();
      expect((await world.cli("status")).code).toBe(2);
      await world.push();
      await world.redis.start("--appendonly", "yes");
    },
  },
  {
    name: "every connection to Redis falls silent",
    layout: "serve",
    async inject(world) {
      world.redis.tap.silence();
      await world.push();
    },
  },
  {
    name: "Redis emptied",
    layout: "serve",
    stages: STAGES,
    async inject(world, stage) {
      const held = await world.pushUntil(stage);
      await world.redis.ask("FLUSHALL");
      // The service may have started afresh by the time that the old work goes on.
      if (world.dice.below(2) === 0)
        await until("a config in force", () => world.redis.ask("HEXISTS", "pillarline:meta", "identity"));
      held.release();
      await world.settled();
      await world.push();
    },
  },
  {
    name: "Redis emptied under a rollback",
    layout: "serve",
    async inject(world) {
      const { remote, reader } = world;
      const good = remote.head;
      await world.push();
      await world.settled();
      await world.cli("inventory", "add", "learned", "--grains", '{"role": "web", "rack": 9}');
      remote.crown(good);
      remote.reigns.at(-2).until = Number.POSITIVE_INFINITY;
      expect((await world.cli("rollback")).code).toBe(0);
      await world.settled(good);
      reader.pinned = good;
      await until("a backup", () =>
        readFileSync(`${world.disk.path}/backup/minions.jsonl`).includes("learned"),
      );
      expect(await world.end("serve", "SIGTERM")).toBe(0);
      await world.redis.ask("FLUSHALL");
      await world.start("serve");
      await world.settled(good);
      await world.redis.ask("FLUSHALL");
      await until("the learned minion", async () =>
        (await world.cli("get", "learned")).stdout.includes("rack: 9"),
      );
      await world.settled(good);
      expect((await world.status()).environments[0].pin).toMatchObject({ commits: [good] });

      reader.pinned = undefined;
      remote.reigns.push({ commit: remote.head, until: Number.POSITIVE_INFINITY });
      expect((await world.cli("unpin")).code).toBe(0);
      await world.cli("inventory", "remove", "learned");
      for (const reign of remote.reigns.slice(-3, -1)) reign.until = Date.now();
    },
  },
  {
    name: "Redis full",
    layout: "serve",
    stages: STAGES,
    async inject(world, stage) {
      const held = await world.pushUntil(stage);
      await world.redis.ask("CONFIG", "SET", "maxmemory", 1);
      held.release();
      world.remote.commit();
      expect(await world.webhook()).toBe(202);
      await world.labelled(/Redis is full/);
      expect((await world.cli("get", "db7")).stdout).toContain("name: db7");
      expect(await world.cli("status")).toMatchObject({ code: 1, stdout: expect.stringContaining("STALE") });
      await world.redis.ask("CONFIG", "SET", "maxmemory", 0);
    },
  },
  {
    name: "Redis set to evict",
    layout: "serve",
    async inject(world) {
      await world.redis.ask(
        "CONFIG",
        "SET",
        "maxmemory-policy",
        world.dice.pick(["allkeys-lru", "volatile-ttl"]),
      );
      const refused = await runCli(["worker", "render", "--config", world.config], { env: world.env });
      expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("noeviction") });
      await world.labelled(/noeviction/);
      await world.redis.ask("CONFIG", "SET", "maxmemory-policy", "noeviction");
      await world.push();
    },
  },
  {
    name: "kill -9 of the private Redis",
    layout: "private",
    stages: ["fetch"],
    async inject(world, stage) {
      const held = await world.pushUntil(stage);
      world.reader.mayGoBack = true;
      signal(descendantsNamed(world.pid("serve"), /^[^\0]*redis-server/), "SIGKILL");
      held.release();
      await world.push();
    },
  },
  failover("failover from a dead master", killMaster),
  failover("failover to a replica that lacks the latest writes", killMaster, true),
  failover("failover from a frozen master", async (world) => world.freeze(world.redis.process.child.pid)),
  failover("failover on request", async () => () => {}),
];
