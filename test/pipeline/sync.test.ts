import { join } from "node:path";
import { afterEach, expect, it } from "vitest";
import { freePort } from "../../src/pipeline/private-redis/free-port.js";
import { jsonLines, runCli } from "../support/cli.js";
import { writeFiles } from "../support/git.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";
import { Site } from "./site.js";

const redis = useRedis();
let site: Site;
afterEach(() => site.close());

it("publishes what compile prints, from folders and git, for each named environment", async () => {
  site = new Site(redis, { pillar_roots: { base: ["base"], dev: ["dev"] } });
  const tree = (env) => ({
    [`${env}/top.sls`]: `${env}: {'*': [a]}`,
    [`${env}/a.sls`]: `${env}: [é, 1.0, 12345678901234567890]`,
  });
  writeFiles(site.folder, { ...tree("base"), ...tree("dev") });
  expect((await site.sync()).code).toBe(0);
  for (const flags of [
    ["--format", "jsonl"],
    ["--format", "jsonl", "--pillarenv", "dev"],
  ]) {
    const compiled = await site.run(
      "compile",
      "--config",
      site.config,
      "--inventory",
      site.inventory,
      ...flags,
    );
    const got = await site.run("get", "*", ...flags);
    expect(got.stdout.trim().split("\n")).toEqual(compiled.stdout.trim().split("\n").sort());
    expect(jsonLines(got.stdout)).toHaveLength(3);
  }
});

it("serves a labelled last good pillar when asked to, and refreshes what is volatile", async () => {
  site = new Site(redis, { pillarline: { serve_last_good: true } });
  const good = site.repo.commit({
    "hosts/db1.sls": "n: {{ range(100000) | random }}-{{ range(100000) | random }}",
  });
  await site.sync();
  const [web2, db1] = [await site.record("web2"), await site.record("db1")];
  site.repo.commit({ "lib/ports.jinja": "{% if %}" });
  expect((await site.sync()).code).toBe(1);
  expect(await site.record("web2")).toMatchObject({ status: "last-good", pillar: web2.pillar });
  expect((await site.record("db1")).pillar).not.toBe(db1.pillar);
  const got = await site.run("get", "web2", "--format", "jsonl");
  expect(jsonLines(got.stdout)).toMatchObject([
    { pillar: { port: 80 }, lastGood: { commits: [good], errors: [{ file: "lib/ports.jinja" }] } },
  ]);
  expect([got.code, (await site.status()).failed]).toEqual([1, 2]);
});

it("spreads over workers, and takes nothing from one whose config differs", async () => {
  site = new Site(redis, {
    git_pillar_update_interval: 1,
    pillarline: { worker_wait_seconds: 1, batch_size: 1 },
  });
  const other = site.configure({ pillar_opts: true }, join(site.folder, "other.yml"));
  site.start("worker", "render", "--config", other, "--jobs", "1");
  site.start("worker", "fetch", ...site.flags);
  await waitFor("a lost run", async () => (await site.status()).stale.includes("no render worker"));
  expect(await site.record("web1")).toBeUndefined();
  expect(await site.run("sync", "--config", other)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("another config"),
  });

  site.start("worker", "render", "--config", site.config, "--jobs", "1");
  await site.published(site.first);
  await site.published(site.repo.commit({ "common.sls": "polled: true" }));
  expect(await site.status()).toMatchObject({ compiled: 3, stale: null });
});

it("exits 2 with one message when it cannot run", async () => {
  site = new Site(redis);
  const closed = `redis://:hunter2@127.0.0.1:${await freePort()}`;
  for (const [args, url, message] of [
    [["status"], closed, "cannot use Redis at 127.0.0.1"],
    [["get", "x", "--data-dir", site.folder], undefined, "give the --data-dir of a serve"],
    [["serve", "--config", site.config, "--listen", "nowhere"], redis.url, "--listen must be HOST:PORT"],
  ]) {
    const { code, stderr } = await runCli(args, { env: { REDIS_URL: url } });
    expect([code, stderr.trim().split("\n")]).toEqual([2, [expect.stringContaining(message)]]);
    expect(stderr).not.toContain("hunter2");
  }
});

it("says that a pillarenv is not published", async () => {
  site = new Site(redis);
  await site.sync();
  const { code, stderr } = await site.run("get", "web1", "--pillarenv", "typo");
  expect([code, stderr]).toEqual([2, expect.stringContaining("pillarenv typo is not published")]);
});

it("says which extra_minion_data a record was compiled from, so that a reader with other data asks again", async () => {
  site = new Site(redis, { ext_pillar: [{ extra_minion_data_in_pillar: { include: "*" } }] });
  await site.sync();
  expect(await site.record("web1")).toMatchObject({ status: "ok", extra: "{}" });
});

it("labels a result whose minion has new grains, until it is compiled again", async () => {
  site = new Site(redis);
  await site.sync();
  writeFiles(site.folder, { "new.json": '{"db1": {"role": "web"}}' });
  await site.run("inventory", "add", "--from", join(site.folder, "new.json"));
  const get = async () => jsonLines((await site.run("get", "db1", "--format", "jsonl")).stdout)[0];
  expect((await get()).pending).toBe(true);
  await site.sync();
  const { pillar, pending } = await get();
  expect([pillar.port, pending]).toEqual([80, undefined]);
});
