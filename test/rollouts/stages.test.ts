import { expect, it } from "vitest";
import { keys } from "../../src/store/keys.js";
import { BROKEN, EMPTY, minions, TOP, version } from "../gate/fleet.js";
import { jsonLines } from "../support/cli.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";
import { atStage, CANARY, commitsRead, order, staged, versions } from "./support.js";

const redis = useRedis();

const count = (list, value) => list.filter((item) => item === value).length;

it("takes a push through its stages, compiling once, and every path agrees", async () => {
  const fleet = await staged(redis, 8, [CANARY, { target: "nobody" }, { percent: 50 }]);
  const {
    commits: [old],
  } = await fleet.status();
  const commit = await fleet.send(version(2));
  expect(await atStage(fleet, 1)).toMatchObject({
    commits: [old],
    stale: null,
    rollout: { commits: [commit], minions: 1, waiting: 7, secondsLeft: null, unfetched: 1 },
  });
  expect(await versions(fleet)).toEqual([2, 1, 1, 1, 1, 1, 1, 1]);
  expect(await commitsRead(fleet)).toEqual([commit, ...Array(7).fill(old)]);
  expect(await fleet.ask(0)).toEqual({ pillar: { version: 2, number: 0 }, label: null });
  expect(await fleet.ask(1)).toEqual({ pillar: { version: 1, number: 1 }, label: null });
  await fleet.until("the canary's fetch", ({ rollout }) => rollout.unfetched === 0);
  for (const [minion, expected] of [
    ["m0", commit],
    ["m1", old],
    ["new", old],
  ]) {
    const { body } = await fleet.api("compile", { body: { minion, grains: '{"n": 99}', learn: false } });
    expect(JSON.parse(body.environment.commits)).toEqual([expected]);
    expect(JSON.parse(body.record.pillar).version).toBe(expected === old ? 1 : 2);
  }
  expect((await fleet.api("explain?minion=m0&key=version&reveal=true")).body.value).toBe(2);

  expect(await order(fleet, "promote")).toContain("in stage 3: 4 of 8 minions");
  const half = await versions(fleet);
  expect([half[0], count(half, 2)]).toEqual([2, 4]);
  expect((await fleet.run("promote", "--stage", "1")).stderr).toContain("moved on");
  await order(fleet, "promote");
  expect(await fleet.status()).toMatchObject({ commits: [commit], rollout: null, stale: null });
  expect(await fleet.pillars()).toEqual(fleet.pillarsAt(2));
  expect(
    (await fleet.runs()).slice(0, 4).map(({ cause, outcome, recompiled }) => [cause, outcome, recompiled]),
  ).toEqual([...Array(3).fill(["promote", "published", 0]), ["push", "staged", 8]]);
  await expect.poll(() => redis.client.keys("pillarline:run:*")).toEqual([]);
  expect((await fleet.run("promote")).stderr).toContain("has no rollout");

  await atStage(fleet, 1, await fleet.send(version(3)));
  await order(fleet, "promote");
  expect((await versions(fleet)).map((number) => number - 1)).toEqual(half);
});

it("counts only the minions that change, and moves on by itself", async () => {
  const fleet = await staged(redis, 4, [CANARY, { percent: 50, wait_seconds: 0.5 }]);
  await fleet.fresh(await fleet.send(`# A comment.\n${version(1)}`));
  await fleet.fresh(await fleet.send(`${version(1)}{% if grains.n > 1 %}more: true{% endif %}\n`));
  expect((await fleet.runs()).map(({ cause, changed }) => [cause, changed]).slice(0, 4)).toEqual([
    ["promote", 1],
    ["promote", 1],
    ["push", 2],
    ["push", 0],
  ]);
  const summaries = async () => (await fleet.api("events")).body.events.map(({ summary }) => summary);
  await expect
    .poll(summaries)
    .toEqual([expect.stringContaining("every minion"), expect.stringContaining("stage 2: 1 of 2")]);
});

it("aborts with no compile, and tries again only for release or another push", async () => {
  const fleet = await staged(redis, 3, [CANARY]);
  await atStage(fleet, 1, await fleet.send(BROKEN));
  expect(await versions(fleet)).toEqual(["failed", 1, 1]);
  const [failure] = jsonLines((await fleet.run("failures", "--format", "jsonl")).stdout);
  expect(failure).toMatchObject({ minions: ["m0"], error: { commit: fleet.repo.git("rev-parse", "HEAD") } });

  expect(await order(fleet, "abort", "--reason", "paged")).toContain("was aborted");
  expect(await fleet.pillars()).toEqual(fleet.pillarsAt(1));
  expect((await fleet.runs())[0]).toMatchObject({ cause: "abort", recompiled: 0, changed: 1 });
  const [[, announced]] = await redis.client.xrevrange(keys.publishes, "+", "-", "COUNT", 1);
  expect(announced).toContain('["m0"]');

  fleet.list(minions(4));
  fleet.configure({ pillar_merge_lists: true, pillarline: { rollout: [CANARY] } });
  await waitFor("the config", async () => (await fleet.runs()).some(({ cause }) => cause === "config"));
  expect(await fleet.held()).toMatchObject({ rollout: null, failed: 0 });

  await order(fleet, "release");
  expect(await atStage(fleet, 1)).toMatchObject({ failed: 1, held: null });
  await order(fleet, "abort");
  expect(await atStage(fleet, 1, await fleet.send(version(3)))).toMatchObject({ stale: null });
});

it("gives way to a newer push that passes, and not to one that is held", async () => {
  const fleet = await staged(redis, 3, [CANARY, { target: "m1" }]);
  const first = await fleet.send(version(2));
  await atStage(fleet, 1, first);
  await fleet.held(await fleet.send(EMPTY));
  await order(fleet, "promote");
  expect(await versions(fleet)).toEqual([2, 2, 1]);
  expect(await atStage(fleet, 1, await fleet.send(version(3)))).toMatchObject({ stale: null, held: null });
  expect(await versions(fleet)).toEqual([3, 1, 1]);

  fleet.repo.reset("master", `${first}^`);
  await fleet.webhook();
  expect(await fleet.until("the end", ({ rollout }) => rollout === null)).toMatchObject({ stale: null });
  expect(await versions(fleet)).toEqual([1, 1, 1]);
});

it("has no stages for a rollback or a pin", async () => {
  const fleet = await staged(redis, 3, [CANARY]);
  const commit = await fleet.send(version(2));
  await atStage(fleet, 1);
  await order(fleet, "rollback");
  expect(await versions(fleet)).toEqual([1, 1, 1]);
  await order(fleet, "unpin");
  await atStage(fleet, 1);
  await order(fleet, "pin", commit);
  expect(await versions(fleet)).toEqual([2, 2, 2]);
  await order(fleet, "rollback");
  expect(await versions(fleet)).toEqual([1, 1, 1]);
});

it("keeps each minion in its stage whatever its grains do, and a new one for the last", async () => {
  const fleet = await staged(redis, 3, [{ target: "G@n:0" }]);
  const commit = await fleet.send(version(2));
  await atStage(fleet, 1);
  expect((await fleet.ask(0, { grains: { n: 7 } })).pillar).toEqual({ version: 2, number: 7 });
  expect((await fleet.ask(3, { grains: { n: 0 } })).pillar).toEqual({ version: 1, number: 0 });
  fleet.list(minions(3, (n) => ({ n: n === 1 ? 0 : n })));
  await expect
    .poll(async () => (await fleet.pillars())[1], { timeout: 50_000 })
    .toEqual({ version: 1, number: 0 });
  await atStage(fleet, 1);
  expect((await commitsRead(fleet)).map((id) => id === commit)).toEqual([true, false, false, false]);

  await order(fleet, "abort");
  expect((await fleet.ask(0, { grains: { n: 7 } })).pillar).toEqual({ version: 1, number: 7 });
  await order(fleet, "release");
  await atStage(fleet, 1);
  expect((await fleet.ask(4, { grains: { n: 4 } })).pillar).toEqual({ version: 1, number: 4 });
  await atStage(fleet, 1);
  await order(fleet, "promote");
  expect(JSON.parse((await fleet.record("m4")).pillar)).toEqual({ version: 2, number: 4 });
});

it.each(["promote", "abort"])("outlasts a restart and an emptied Redis, and so does %s", async (name) => {
  const fleet = await staged(redis, 4, [CANARY, { target: "m1" }, { target: "m2" }]);
  await atStage(fleet, 1, await fleet.send(version(2)));
  await fleet.service.stop();
  await fleet.serve();
  await order(fleet, "promote");
  const restored = async (expected) => {
    await redis.client.flushall();
    await expect.poll(() => versions(fleet), { timeout: 50_000 }).toEqual(expected);
  };
  await restored([2, 2, 1, 1]);
  expect(await atStage(fleet, 2)).toMatchObject({ stale: null, rollout: { minions: 2, waiting: 2 } });

  await order(fleet, name);
  const expected = name === "abort" ? [1, 1, 1, 1] : [2, 2, 2, 1];
  expect(await versions(fleet)).toEqual(expected);
  await restored(expected);
  if (name === "abort") return expect(await fleet.held()).toMatchObject({ rollout: null });
  await order(fleet, "promote");
  expect(await versions(fleet)).toEqual([2, 2, 2, 2]);
});

it("takes a config edit through the stages, and compiles nobody with it before their turn", async () => {
  const fleet = await staged(redis, 3, [CANARY], {
    files: { "new/top.sls": TOP, "new/common.sls": version(2) },
  });
  const ext_pillar = [{ git: [{ [`master ${fleet.repo.url}`]: [{ root: "new" }] }] }];
  fleet.configure({ ext_pillar, pillarline: { rollout: [CANARY] } });
  expect(await atStage(fleet, 1)).toMatchObject({ stale: null, rollout: { cause: "config" } });
  expect(await fleet.ask(1)).toEqual({ pillar: { version: 1, number: 1 }, label: null });
  expect((await fleet.ask(0, { grains: { n: 7 } })).pillar).toEqual({ version: 2, number: 7 });
  expect((await fleet.ask(1, { grains: { n: 7 } })).error).toContain("has yet to reach this minion");
  expect((await fleet.run("rollback")).stderr).toContain("pillarline abort");

  await order(fleet, "abort");
  expect(await versions(fleet)).toEqual([1, 1, 1]);
  await order(fleet, "release");
  await order(fleet, "promote");
  await fleet.fresh();
  expect(await versions(fleet)).toEqual([2, 2, 2]);
});

it("takes no staged config to everyone, by a rollback or after Redis was emptied", async () => {
  const fleet = await staged(redis, 2, [], {
    files: { "common.sls": "merges: {{ opts.pillar_merge_lists }}\n" },
  });
  await fleet.push({ "unread.sls": "a: 2\n" });
  fleet.configure({ pillar_merge_lists: true, pillarline: { rollout: [CANARY] } });
  await atStage(fleet, 1);
  expect(await fleet.run("rollback", "--run", "1")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("config back"),
  });

  await redis.client.flushall();
  await fleet.until("the way out", ({ stale }) => stale.includes("put that back, or promote"));
  expect((await fleet.ask(1)).error).toContain("has yet to reach this minion");
  await order(fleet, "promote");
  await fleet.fresh();
  expect(await fleet.pillars()).toEqual([{ merges: true }, { merges: true }]);
});

it("moves every environment that the push reached", async () => {
  const fleet = await staged(redis, 2, [CANARY]);
  fleet.repo.commit({ "top.sls": "dev: {}" }, { branch: "dev" });
  const ext_pillar = [{ git: ["master", "dev"].map((branch) => `${branch} ${fleet.repo.url}`) }];
  fleet.configure({ ext_pillar, pillarline: { rollout: [CANARY] } });
  await fleet.until("base", ({ pillarenv, run }) => pillarenv === "base" && run, "base");
  await fleet.send(version(2));
  await atStage(fleet, 1);
  await fleet.until("base's rollout", ({ rollout }) => rollout, "base");
  expect(await order(fleet, "promote")).toMatch(/the default pillarenv and pillarenv base/);
  expect(await fleet.pillars("base:")).toEqual(fleet.pillarsAt(2));
});

it("refuses stages that cannot be meant", async () => {
  const fleet = await staged(redis, 1, []);
  for (const [stage, words] of [
    [{ target: "a", percent: 5 }, "a target or a percent"],
    [{ target: "N@nobody" }, "rollout[0].target"],
    [{ percent: 5, wait_for_states: true }, "wait_seconds"],
  ]) {
    const config = fleet.configure({ pillarline: { rollout: [stage] } }, `${fleet.config}.other`);
    const { code, stderr } = await fleet.run("compile", "--config", config, "--inventory", fleet.inventory);
    expect([code, stderr]).toEqual([2, expect.stringContaining(words)]);
  }
});
