import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, it } from "vitest";
import { issueToken } from "../../src/store/access/tokens.js";
import { MINIONS, Site, TREE } from "../pipeline/site.js";
import { CLI, start, startServe } from "../support/cli.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";
import { checkerFor } from "./openapi.js";

// These tests share one server, and each starts from what the one before left.
const redis = useRedis();
const ODD = "a b'$(echo c)";
let site: Site;
let serving;
let viewer: string;
let openapi: ReturnType<typeof checkerFor>;
let broken: string;

async function call(path: string, options = {}) {
  const answer = await site.api(path, { token: viewer, ...options });
  openapi.check(`/api/v1/${path}`, answer);
  return answer;
}
const look = async (path: string) => (await call(path)).body;
const admin = async (path: string, body = null) => (await call(path, { token: "admin", body })).body;

beforeAll(async () => {
  site = new Site(redis);
  writeFileSync(site.inventory, JSON.stringify({ ...MINIONS, [ODD]: { role: "web" } }));
  serving = await site.serve();
  await site.published(site.first);
  viewer = (await issueToken(redis.store, { role: "viewer" })).token;
  openapi = checkerFor((await site.api("openapi.json", { token: "" })).body);
  await site.push({ "common.sls": "db:\n  password: hunter2\n  ratio: [1.0]\n" });
  [broken] = (await site.push({ "lib/ports.jinja": "{% set port = 'hunter3' ~ grains.rack %}\n" })).commits;
  await site.push({ "unread.sls": "a: 2\n" });
});
afterAll(() => site.close());

it("reports one cause, with the commit that brought it and a command that reproduces it", async () => {
  const { failures } = await look("failures");
  const author = site.repo.git("log", "-1", "--format=%an");
  expect(failures).toMatchObject([
    {
      error: { file: "lib/ports.jinja", line: 1, source: "{% set port = '*******' ~ grains.rack %}" },
      minions: [ODD, "web1", "web2"],
      since: { run: 3, commit: { id: broken, author } },
    },
  ]);
  expect(failures[0].error.includedFrom.at(-1).file).toBe("top.sls");
  const script = `pillarline() { "${process.execPath}" "${CLI}" "$@"; }; ${failures[0].reproduce}`;
  const { code, stdout } = await start("sh", ["-c", script], { env: site.env }).finished;
  expect([code, stdout]).toEqual([1, expect.stringContaining("'hunter3' ~ grains.rack")]);
  expect(stdout).toContain(ODD);
});

it("searches minions, and lists the readers of a file", async () => {
  expect(await look("minions?search=WEB&offset=1&limit=1")).toEqual({
    total: 2,
    minions: [{ id: "web2", status: "failed" }],
  });
  expect((await look("minions?search=*1&status=ok")).minions).toEqual([{ id: "db1", status: "ok" }]);
  expect((await look("readers?file=lib/ports.jinja")).minions).toEqual([ODD, "web1", "web2"]);
  expect((await look("readers?file=unread.sls")).minions).toEqual([]);
});

it("shows a pillar, and explains a key", async () => {
  expect((await admin("pillar?minion=db1&reveal=true")).keys.map(({ key, text }) => [key, text])).toEqual([
    ["db", undefined],
    ["db:password", '"hunter2"'],
    ["db:ratio", undefined],
    ["db:ratio:0", "1.0"],
  ]);
  expect(await look("pillar?minion=web1")).toMatchObject({
    status: "failed",
    keys: [],
    errors: [{ line: 1 }],
  });
  expect((await look("explain?minion=db1&key=db:password")).sources).toMatchObject([
    { file: "common.sls", line: 2, value: "<str>" },
  ]);
});

it("gives the diff of a run or of a revision, and says what it covers", async () => {
  expect(await look("runs/3/diff")).toMatchObject({
    to: [broken],
    files: ["lib/ports.jinja"],
    coverage: { complete: true },
    groups: [{ status: "newly-failed", minions: [ODD, "web1", "web2"] }],
  });
  expect((await look("runs/2/diff?limit=2")).coverage).toMatchObject({
    minions: 4,
    compared: 2,
    complete: false,
  });
  expect((await look("runs/4/diff")).groups).toEqual([]);
  expect((await look("runs/1/diff")).coverage.notes).toEqual([expect.stringContaining("No earlier version")]);
  site.repo.commit({ "lib/ports.jinja": "{% set port = 1 %}\n" }, { branch: "fix" });
  expect((await look("diff?to=fix")).counts).toMatchObject({ fixed: 3, changed: 0 });
  expect((await look("runs")).runs[1]).toMatchObject({ run: 3, failed: 3, commitDetails: [{ id: broken }] });
});

it("lists runs and shows their diffs in a terminal too", async () => {
  expect((await site.run("runs")).stdout).toMatch(
    /^run 3 published at .*, 3 recompiled, 0 changed, 3 failed \(push\)$/m,
  );
  const { stdout } = await site.run("runs", "--run", "2");
  expect(stdout).toMatch(/\+ db: .*password.*<str>[^]*Of 4 minions, 4 changed/);
  expect(stdout).not.toContain("hunter");
});

it.each([
  "failures?warnings=true",
  "pillar?minion=db1",
  "explain?minion=db1&key=db",
  "runs/2/diff?limit=9",
  "diff?from=master~3&to=master",
])("masks %s unless an admin reveals it, which is recorded", async (path) => {
  const reveals = async () =>
    (await look("events")).events.filter(({ action }) => action === "reveal").length;
  const before = await reveals();
  expect(JSON.stringify([await look(path), await admin(path)])).not.toContain("hunter");
  expect((await call(`${path}&reveal=true`)).status).toBe(403);
  expect(JSON.stringify(await admin(`${path}&reveal=true`))).toContain("hunter");
  expect(await reveals()).toBe(before + 1);
});

it.each([
  ["pillar?minion=nobody", 404],
  ["explain?minion=nobody&key=a", 404],
  ["explain?minion=db1&key=a&pillarenv=nowhere", 404],
  ["readers?file=absent.sls", 404],
  ["runs/99/diff", 404],
  ["diff?to=nowhere", 404],
  ["minions?limit=many", 400],
])("refuses %s", async (path, status) => {
  expect((await call(path)).status).toBe(status);
});

it("reports a failed fetch, and keeps each cause in the history", async () => {
  await site.push({ "lib/ports.jinja": "{% set port = 1 %}\n" });
  renameSync(site.repo.path, `${site.repo.path}.away`);
  await site.webhook();
  await waitFor("the fetch to fail", async () => (await look("failures?history=true")).failures.length === 2);
  expect((await look("failures")).failures).toMatchObject([{ error: { code: "fetch-failed" }, minions: [] }]);
  expect((await look("failures?history=true")).failures[1]).toMatchObject({
    count: 3,
    since: { commit: { id: broken } },
  });
  renameSync(`${site.repo.path}.away`, site.repo.path);
});

it("answers as the OpenAPI file says, on every route", async () => {
  site.repo.commit({ "top.sls": "base: {}\n" });
  await site.webhook();
  const { run } = await waitFor("a hold", async () => (await look("status")).environments[0].held);
  expect((await look(`runs/${run}/diff`)).counts.changed).toBe(4);
  for (const order of ["release", "pin", "rollback", "status", "unpin"])
    await admin(order, order === "status" ? null : {});
  await admin("compile", { minion: "db1", grains: "{}", learn: false });
  await admin("refresh", { target: "db1" });
  await admin("inventory");
  await admin("served", { requests: [{ minion: "db1" }] });
  await admin("master", { master: "one", accepted: ["db1"] });
  await admin("state-runs", { runs: [] });
  for (const path of ["whoami", "rollout", "rollback-choices", "values?key=db", "history?minion=db1&key=db"])
    await look(path);
  await site.push({ "top.sls": `${TREE["top.sls"]}# Back.\n` });
  site.configure({ pillarline: { rollout: [{ target: "db1" }, { target: "web1" }] } });
  await waitFor("the edit", () => serving.output.stderr.includes("the config has changed"));
  await waitFor(
    "the new config",
    async () =>
      (await site.api("compile", { body: { minion: "db1", grains: "{}", learn: false } })).status === 200,
  );
  site.repo.commit({ "common.sls": "staged: true\n" });
  await site.webhook();
  await waitFor("a rollout", async () => (await look("status")).environments[0].rollout);
  expect((await look("rollout")).minions).toHaveLength(4);
  await admin("promote", {});
  await waitFor("its second stage", async () => (await look("rollout")).rollout.stage === 2);
  await admin("abort", {});
  await waitFor("the abort", async () => (await look("status")).environments[0].held);
  await Promise.all(["runs", "events"].map(look));
  site.configure({});
  expect([...openapi.unseen]).toEqual(["/healthz", "/metrics", "/webhook", "/api/v1/openapi.json"]);
  expect(serving.output.stderr).toContain('"msg":"reveal"');
  expect(serving.output.stderr).not.toContain("hunter");
});

it("names the file of its own token when none is set, and shows a run's progress", async () => {
  // The orders above may have left a hold, which would keep the environment stale.
  await serving.stop();
  site.repo.commit({ "top.sls": `${TREE["top.sls"]}# Restored.\n` });
  await site.sync();
  const own = await startServe([...site.flags, "--jobs", "0"], { env: { REDIS_URL: redis.url } });
  try {
    const token = readFileSync(`${site.folder}/data/admin-token`, "utf8").trim();
    await waitFor("the path", () => own.output.stdout.includes(`${site.folder}/data/admin-token`));
    expect(own.output.stdout + own.output.stderr).not.toContain(token);
    site.url = own.url;
    await call("pin", { token, body: { run: 1 } });
    const progress = await waitFor(
      "a run with no worker",
      async () => (await look("status")).environments[0].progress,
    );
    expect(progress).toMatchObject({ done: 0, total: 4 });
  } finally {
    await own.stop();
  }
});
