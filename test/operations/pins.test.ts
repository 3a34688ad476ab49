import { renameSync } from "node:fs";
import { afterAll, beforeAll, expect, it } from "vitest";
import { issueToken } from "../../src/store/access/tokens.js";
import { keys } from "../../src/store/keys.js";
import { Site } from "../pipeline/site.js";
import { jsonLines } from "../support/cli.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";

// These tests share one server, and each starts from what the one before left.
const redis = useRedis();
let site: Site;
let serving;
const commits = [];

beforeAll(async () => {
  site = new Site(redis, { pillarline: { kept_versions: 2, volatile_refresh_seconds: 0.5 } });
  serving = await site.serve();
  commits.push(site.first);
  await site.published(site.first);
  for (const version of [2, 3])
    commits.push((await site.push({ "common.sls": `version: ${version}\n` })).commits[0]);
});
afterAll(() => site.close());

const version = async (env = ":") => JSON.parse((await site.record("db1", env)).pillar).version;

it("rolls back with the remote down, for a minion that names a saltenv too", async () => {
  await site.api("compile", { body: { minion: "db1", grains: '{"role": "db"}', saltenv: "base" } });
  renameSync(site.repo.path, `${site.repo.path}.away`);
  await site.webhook();
  await waitFor("the fetch to fail", async () => (await site.status()).stale);

  const { code, stdout } = await site.run("rollback", "--reason", "paged");
  expect(stdout).toMatch(
    /rolled back the default pillarenv and pillarenv base to [^]*ROLLED BACK by \S+ at \S+ \(paged\)/,
  );
  expect(code).toBe(0);
  expect(await version()).toBe(2);
  expect(await site.status()).toMatchObject({
    commits: [commits[1]],
    stale: null,
    pin: { action: "rollback" },
  });
  await waitFor("the other name to follow", async () => (await version(":base")) === 2);
  renameSync(`${site.repo.path}.away`, site.repo.path);
});

it("goes further back each time, through git once Redis has let the files go", async () => {
  await waitFor(
    "the first version to be collected",
    async () => (await redis.client.hlen(keys.manifests)) === 2,
  );
  expect((await site.api("rollback", { body: {} })).status).toBe(202);
  await site.published(commits[0]);
  expect(await site.api("rollback", { body: {} })).toEqual({
    status: 409,
    body: { error: "the default pillarenv has no earlier version to go back to" },
  });
});

it("keeps the pin through a push and a restart, and still compiles new minions", async () => {
  commits.push(site.repo.commit({ "common.sls": "version: 4\n" }));
  await serving.stop();
  serving = await site.serve();
  await waitFor("the push to be fetched", async () =>
    (await redis.client.hvals(keys.heads)).join().includes(commits[3]),
  );
  const { body } = await site.api("compile", { body: { minion: "new", grains: "{}" } });
  expect(body.record.pillar).toContain('["version", 1]');
  expect((await site.status()).commits).toEqual([commits[0]]);

  expect((await site.run("unpin")).code).toBe(0);
  expect(await site.status()).toMatchObject({ commits: [commits[3]], pin: null });
});

it("pins to a branch that was never published, or to a run", async () => {
  const next = site.repo.commit({ "common.sls": "version: 9\n" }, { branch: "next" });
  expect((await site.run("pin", "next", "--data-dir", `${site.folder}/other`)).code).toBe(0);
  expect(await site.status()).toMatchObject({ commits: [next], pin: { action: "pin", commits: [next] } });
  await site.api("pin", { body: { run: 3 } });
  await site.published(commits[2]);
});

it("refuses what cannot be done, and anyone but an admin", async () => {
  const { token } = await issueToken(redis.store, { role: "viewer" });
  const answers = await Promise.all([
    site.api("unpin", { token, body: {} }),
    site.api("pin", { body: { revision: "nowhere" } }),
    site.api("pin", { body: { run: 999 } }),
    site.api("pin", { body: { pillarenv: "nowhere" } }),
    site.api("unpin", { body: { pillarenv: "nowhere" } }),
    site.api("rollback", { body: { environment: "prod" } }),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([403, 404, 404, 404, 409, 400]);
});

it("records who did what", async () => {
  const events = jsonLines((await site.run("events", "--format", "jsonl")).stdout);
  const orders = events.filter(({ actor }) => actor !== "pillarline");
  expect(orders.map(({ action }) => action)).toEqual(["pin", "pin", "unpin", "rollback", "rollback"]);
  expect(orders[0].actor).toBe((await site.api("whoami")).body.actor);
  expect(orders[4]).toMatchObject({
    reason: "paged",
    commits: [commits[1]],
    actor: expect.stringContaining("@"),
  });
});

it("leaves a rollback to the next sync, in every environment that the push reached", async () => {
  await site.close();
  site = new Site(redis, { pillar_roots: { base: ["base"], dev: ["dev"] } });
  for (const number of [1, 2]) {
    site.repo.commit({ "common.sls": `version: ${number}\n` });
    await site.sync();
  }
  const { code, stdout, stderr } = await site.run("rollback");
  expect(stdout).toContain("rolled back the default pillarenv and pillarenv base to");
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^No service is running/)]);
  await site.sync();
  expect([await version(), await version("base:")]).toEqual([1, 1]);
});
