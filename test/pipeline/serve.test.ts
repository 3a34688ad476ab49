import { renameSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { keys } from "../../src/store/keys.js";
import { connect } from "../../src/store/redis/connection.js";
import { readReports } from "../../src/store/reporting/reports.js";
import { jsonLines, runCli } from "../support/cli.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";
import { Site } from "./site.js";

// These tests share one server, and each starts from what the one before left.
const redis = useRedis();
let site: Site;
let serving;

beforeAll(async () => {
  site = new Site(redis);
  site.configure({ ext_pillar: [{ git: [`__env__ ${site.repo.url}`] }] });
  serving = await site.serve();
  await site.published(site.first);
});
afterAll(() => site.close());

const compile = (minion, grains, more = {}, token = "admin") =>
  site.api("compile", { token, body: { minion, grains: JSON.stringify(grains), ...more } });

async function lastChanged() {
  const [[, fields]] = await redis.client.xrevrange(keys.publishes, "+", "-", "COUNT", 1);
  return JSON.parse(fields[fields.indexOf("changed") + 1]).sort();
}

describe("a push", () => {
  it("fails only the minions that import a broken file, until it is fixed", async () => {
    await site.push({
      "common.sls": "version: 2\n",
      "lib/ports.jinja": "\n{% set port = 'hunter2' ~ grains.rack %}\n",
    });
    const broken = await site.push({ "unread.sls": "a: 2\n" });
    const got = await site.run("get", "*", "--format", "jsonl");
    const error = { code: "undefined-value", file: "lib/ports.jinja", line: 2, commit: broken.commits[0] };
    const failed = { ok: false, errors: [expect.objectContaining(error)], commits: broken.commits };
    expect(jsonLines(got.stdout)).toEqual([
      { minion: "db1", ok: true, pillar: { version: 2 }, commits: broken.commits },
      { minion: "web1", ...failed },
      { minion: "web2", ...failed },
    ]);
    expect(got.code).toBe(1);
    expect(await lastChanged()).toEqual([]);

    const report = await site.run("failures", "--format", "jsonl");
    const source = "{% set port = '*******' ~ grains.rack %}";
    expect(jsonLines(report.stdout)).toMatchObject([
      { error: { ...error, source }, minions: ["web1", "web2"], since: { run: 2 } },
    ]);
    expect(JSON.stringify(await site.record("web1"))).not.toMatch(/source|set port/);

    await site.push({ "lib/ports.jinja": "{% set port = 81 %}\n" });
    expect((await site.record("web2")).pillar).toBe('{"version": 2, "port": 81}');
    expect(await lastChanged()).toEqual(["web1", "web2"]);
    expect(await readReports(redis.store)).toEqual([]);
    expect(await redis.client.exists(keys.of(":", "causes"))).toBe(0);
  });

  it.each([
    ["one host's file", { "hosts/web1.sls": "primary: false\n" }, 1, 1],
    ["a file that a host looked for", { "hosts/db1.sls": "disk: big\n" }, 1, 1],
    ["that file removed", { "hosts/db1.sls": null }, 1, 1],
    ["a file that nobody reads", { "unread.sls": "a: 3\n" }, 0, 0],
    ["a comment that everyone reads", { "common.sls": "version: 2 # still\n" }, 1, 0],
    ["a glob", { "hosts/web1.sls": "include: [extra.*]\n", "extra/a.sls": "a: 1\n" }, 1, 1],
    ["a new file under that glob", { "extra/b.sls": "b: 1\n" }, 1, 1],
  ])("of %s does only the work that it must", async (_name, files, recompiled, rewritten) => {
    expect(await site.push(files)).toMatchObject({ recompiled, rewritten, changed: rewritten });
  });

  it("that cannot be fetched leaves the data, labelled stale", async () => {
    const { commits } = await site.status();
    renameSync(site.repo.path, `${site.repo.path}.away`);
    await site.webhook();
    const stale = await waitFor("a stale mark", async () => (await site.status()).stale);
    const got = await site.run("get", "db1", "--format", "jsonl");
    expect([got.code, jsonLines(got.stdout)]).toEqual([
      1,
      [{ minion: "db1", ok: true, pillar: { version: 2 }, commits, stale }],
    ]);
    expect(await (await fetch(`${site.url}/metrics`)).text()).toContain(
      'pillarline_environment_stale{pillarenv="",saltenv=""} 1',
    );

    renameSync(`${site.repo.path}.away`, site.repo.path);
    await site.webhook();
    await waitFor("the mark to go", async () => (await site.status()).stale === null);
  });

  it("needs the right signature", async () => {
    expect([(await site.webhook("wrong")).status, (await site.webhook()).status]).toEqual([401, 202]);
  });

  it("is published by sync beside the server, which collects old files", async () => {
    const commit = site.repo.commit({ "common.sls": "version: 3\n" });
    await site.webhook();
    expect((await site.sync()).code).toBe(0);
    expect(await site.api("status")).toMatchObject({
      body: {
        environments: [{ pillarenv: null, commits: [commit], compiled: 3, recompiled: 3, stale: null }],
      },
    });
    expect(await redis.client.llen(keys.of(":", "versions"))).toBeGreaterThan(10);
    await waitFor("a sweep", async () => (await redis.client.hlen(keys.manifests)) <= 5);
  });
});

describe("on demand", () => {
  it("compiles a new minion, records the grains that it read, and keeps it current", async () => {
    const { body } = await compile("web3", { role: "web", pid: 7 });
    expect(body.record).toEqual({
      format: "2",
      status: "ok",
      pillar: '{"version": 3, "port": 81}',
      grains: '{"role": "web"}',
    });
    expect(await site.record("web3")).toEqual(body.record);
    expect((await compile("web3", {})).body.record).toMatchObject({
      pillar: '{"version": 3}',
      absent_grains: '["role"]',
    });
    await site.push({ "common.sls": "version: 4\n" });
    expect((await site.record("web3")).pillar).toBe('{"version": 4}');
  });

  it("stores nothing when told not to learn", async () => {
    expect((await compile("stranger", {}, { learn: false })).body.record.status).toBe("ok");
    expect([await site.record("stranger"), await redis.client.hexists(keys.inventory, "stranger")]).toEqual([
      undefined,
      0,
    ]);
  });

  it("compiles a branch once for equal requests, follows it, and lets it expire", async () => {
    const compiles = async () =>
      Number(
        /^pillarline_on_demand_compiles_total (\d+)/m.exec(
          await (await fetch(`${site.url}/metrics`)).text(),
        )[1],
      );
    const before = await compiles();
    const tree = (version) => ({
      "top.sls": "feature/x: {'*': [common]}",
      "common.sls": `version: ${version}`,
    });
    site.repo.commit(tree("x1"), { branch: "feature/x" });
    const answers = await Promise.all(
      [1, 2, 3].map(() => compile("db1", { role: "db" }, { pillarenv: "feature/x" })),
    );
    expect(answers.map(({ body }) => body.record.pillar)).toEqual(Array(3).fill('{"version": "x1"}'));
    expect(Number(answers[0].body.environment.renew_at)).toBeGreaterThan(answers[0].body.now);
    expect(await compiles()).toBe(before + 1);

    site.repo.commit(tree("x2"), { branch: "feature/x" });
    await site.webhook();
    await waitFor("the branch's push", async () =>
      (await site.record("db1", "feature%2Fx:")).pillar.includes("x2"),
    );
    await redis.client.hset(keys.environments, "feature%2Fx:", 1);
    await site.sync();
    expect(await redis.client.keys("*feature*")).toEqual([]);
  });

  it("fails a branch that does not exist, and soon forgets it", async () => {
    const { body } = await compile("db1", { role: "db" }, { pillarenv: "typo" });
    expect(body.record).toMatchObject({
      status: "failed",
      errors: expect.stringContaining("git-ref-not-found"),
    });
    await redis.client.hset(keys.environment("typo:"), "changed_at", 1);
    await waitFor("it to go", async () => !(await redis.client.hexists(keys.environments, "typo:")));
  });

  it.each([
    [{ grains: "[]" }, "grains: must hold an encoded mapping"],
    [{ pillarenv: "../x" }, "pillarenv: cannot name an environment"],
    [{ minion: "" }, "minion"],
    [{ minion: undefined }, "minion: must be given"],
  ])("refuses %o", async (change, message) => {
    expect(await compile("web1", {}, change)).toMatchObject({
      status: 400,
      body: { error: expect.stringContaining(message) },
    });
  });

  it("says which type of body it takes", async () => {
    const response = await fetch(`${site.url}/api/v1/compile`, {
      method: "POST",
      headers: { authorization: "Bearer admin" },
      body: new URLSearchParams({ minion: "web1" }),
    });
    expect(response.status).toBe(415);
    expect((await response.json()).error).toContain("Content-Type: application/json");
  });
});

describe("access", () => {
  it("gives each role only its routes", async () => {
    const { token } = JSON.parse(
      (await site.run("token", "issue", "--role", "viewer", "--format", "json")).stdout,
    );
    expect((await site.api("status", { token: "guess" })).status).toBe(401);
    expect((await site.api("failures", { token })).status).toBe(200);
    expect((await compile("web1", {}, {}, token)).status).toBe(403);
    expect(JSON.stringify(await redis.client.hgetall(keys.tokens))).not.toContain(token);
  });

  it("confines a minion whose id is a pattern, until it is removed", async () => {
    const { token, redisUrl } = JSON.parse(
      (await site.run("token", "issue", "--minion", "web*", "--format", "json")).stdout,
    );
    expect((await compile("web1", {}, {}, token)).status).toBe(403);
    expect((await site.api("status", { token })).status).toBe(403);
    expect((await compile("web*", {}, {}, token)).status).toBe(200);

    const got = await runCli(["get", "web*", "--format", "jsonl"], { env: { REDIS_URL: redisUrl } });
    expect(jsonLines(got.stdout)).toMatchObject([{ minion: "web*", ok: true }]);
    const user = await connect(redisUrl);
    for (const refused of [
      user.hgetall(keys.record("web1", ":")),
      user.keys("*"),
      user.scan(0),
      user.hkeys(keys.inventory),
    ]) {
      await expect(refused).rejects.toThrow("NOPERM");
    }
    user.disconnect();

    await site.run("inventory", "remove", "web*");
    expect([await site.record("web*"), (await site.record("web1")).status]).toEqual([undefined, "ok"]);
    expect((await compile("web*", {}, {}, token)).status).toBe(401);
    await expect(connect(redisUrl)).rejects.toThrow("WRONGPASS");
  });
});

describe("recovery", () => {
  it("compiles a minion that is added by hand", async () => {
    await site.run("inventory", "add", "web4", "--grains", '{"role": "web"}');
    expect((await waitFor("its record", () => site.record("web4"))).pillar).toContain("port");
  });

  it("recompiles nobody after a restart, and stops cleanly", async () => {
    const before = await site.status();
    expect((await serving.stop()).code).toBe(0);
    serving = await site.serve();
    await waitFor("a check", async () => (await site.status()).checkedAt > before.checkedAt);
    expect((await site.status()).run).toBe(before.run);
  });

  it("refills an emptied Redis, with the minions that it had learned", async () => {
    await redis.client.flushall();
    expect(await site.published(site.repo.git("rev-parse", "master"))).toMatchObject({ recompiled: 5 });
    expect((await site.record("web4")).pillar).toContain("port");
  });

  it("follows a changed config", async () => {
    site.configure({ ext_pillar: [{ git: [`master ${site.repo.url}`] }], pillar_opts: true });
    await waitFor("the new config's pillar", async () =>
      (await site.record("db1")).pillar.includes('"master"'),
    );
  });
});
