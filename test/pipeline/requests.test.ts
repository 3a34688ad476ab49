// Many requests at once, and requests beside a run.
import { afterEach, beforeEach, expect, test } from "vitest";
import { removeMinions } from "../../src/store/inventory.js";
import { keys } from "../../src/store/keys.js";
import { readHistory } from "../../src/store/reporting/history.js";
import { decodeValue } from "../../src/values/json/codec.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";
import { Site } from "./site.js";

const redis = useRedis();
let site: Site;
beforeEach(() => void (site = new Site(redis, { pillarline: { worker_wait_seconds: 600 } })));
afterEach(() => site.close());

const post = (minion: string, role = "db", signal?: AbortSignal) =>
  fetch(`${site.url}/api/v1/compile`, {
    method: "POST",
    headers: { authorization: "Bearer admin", "content-type": "application/json" },
    body: JSON.stringify({ minion, grains: JSON.stringify({ id: minion, role }) }),
    signal,
  });
const pillarOf = ({ pillar }) => Object.fromEntries(decodeValue(pillar).entries());
const ask = async (minion: string, role?: string) =>
  pillarOf((await (await post(minion, role)).json()).record);
const stored = async (minion: string) => pillarOf(await site.record(minion));
const pending = () => redis.client.zrange(keys.of(":", "pending"), 0, -1).then((ids) => ids.sort());
const settled = () => waitFor("no minion to be pending", async () => (await pending()).length === 0);
const metric = async (pattern: RegExp) =>
  Number(pattern.exec(await (await fetch(`${site.url}/metrics`)).text())?.[1]);
const compiles = () => metric(/^pillarline_on_demand_compiles_total (\d+)/m);
const startWorker = () => site.start("worker", "render", "--config", site.config, "--jobs", "1");

/** With no render worker, the push's run stays open. Gives the way to see it through. */
async function openRun(files) {
  await site.sync();
  await site.serve(0);
  const commit = site.repo.commit(files);
  await site.webhook();
  await waitFor("the run to be planned", async () => {
    const id = await redis.client.hget(keys.of(":", "state"), "latest");
    return id && redis.client.hget(keys.run(id), "total");
  });
  return async () => {
    startWorker();
    await waitFor("the push", async () => (await site.status()).commits.includes(commit));
    await settled();
  };
}

test("compiles each of many unknown minions once, while pushes go out", async () => {
  await site.serve();
  await site.published(site.first);
  const ids = Array.from({ length: 150 }, (_, n) => `new${n}`);
  const asking = Promise.all(ids.map((id) => ask(id)));
  for (const n of [1, 2, 3]) await site.push({ "hosts/web1.sls": `primary: ${n}\n` });

  const pillars = await asking;
  expect(pillars).toMatchObject(ids.map(() => ({ version: 1, 10: "ten" })));
  expect(await Promise.all(ids.map(stored))).toEqual(pillars);
  expect(await compiles()).toBe(ids.length);
  expect((await readHistory(redis.store, ":", 100)).map(({ recompiled }) => recompiled)).toEqual([
    1, 1, 1, 3,
  ]);

  expect(await site.push({ "common.sls": "version: 2\nratio: 1.0\n10: ten\n" })).toMatchObject({
    recompiled: ids.length + 3,
  });
});

test("leaves no unknown minion behind a push that touches it", async () => {
  await site.serve();
  await site.published(site.first);
  const ids = Array.from({ length: 150 }, (_, n) => `new${n}`);
  const asking = Promise.all(ids.map((id) => ask(id)));
  for (const n of [2, 3]) {
    const commit = site.repo.commit({ "common.sls": `version: ${n}\nratio: 1.0\n10: ten\n` });
    await site.webhook();
    await waitFor("the push", async () => (await site.status()).commits.includes(commit));
  }
  await asking;
  await settled();
  expect(await Promise.all(ids.map(async (id) => (await stored(id)).version))).toEqual(ids.map(() => 3));
});

test("stores a newcomer beside an open run only if that leaves its files alone", async () => {
  const finish = await openRun({
    "lib/ports.jinja": "{% set port = 81 %}\n",
    "hosts/db3.sls": "added: true\n",
  });
  expect(await ask("web3", "web")).toMatchObject({ port: 80 });
  expect(await ask("db2")).toMatchObject({ version: 1 });
  expect(await ask("db3")).not.toHaveProperty("added");
  expect(await pending()).toEqual(["db3", "web3"]);
  expect(await stored("db2")).toMatchObject({ version: 1 });

  await finish();
  expect(await stored("web3")).toMatchObject({ port: 81 });
  expect(await stored("db3")).toMatchObject({ added: true });
  expect(await readHistory(redis.store, ":", 2)).toMatchObject([
    { cause: "inventory", recompiled: 2 },
    { cause: "push", recompiled: 2 },
  ]);
});

test("leaves a newcomer to the next run if the open one brings a check", async () => {
  await openRun({ "_checks/version.yaml": "- {name: versions are high, assert: pillar.version > 0}\n" });
  await ask("db2");
  expect(await pending()).toEqual(["db2"]);
  expect(await site.record("db2")).toBeUndefined();
});

test("takes no minion for a newcomer that the open run may have compiled", async () => {
  const finish = await openRun({ "lib/ports.jinja": "{% set port = 81 %}\n" });
  await removeMinions(redis.store, ["web1"]);
  await ask("web1", "db");
  await ask("web2", "db");
  expect(await pending()).toEqual(["web1", "web2"]);

  await finish();
  for (const id of ["web1", "web2"]) expect(await stored(id)).not.toHaveProperty("port");
});

test("refuses requests beyond the bound, and frees the place of one whose caller has gone", async () => {
  site.configure({ pillarline: { worker_wait_seconds: 600, on_demand_requests: 1 } });
  // Nothing is published, so the request that is taken waits.
  await site.serve(0);
  const caller = new AbortController();
  const both = ["gone1", "gone2"].map((id) => post(id, "db", caller.signal));
  const refused = await Promise.race(both);
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "1"]);
  expect((await refused.json()).error).toContain("pillarline.on_demand_requests");

  caller.abort();
  await Promise.allSettled(both);
  const next = waitFor("a place", async () => (await post("db2")).ok);
  startWorker();
  await next;
  expect(await redis.client.hkeys(keys.inventory)).toHaveLength(4);
  expect(await compiles()).toBe(1);
});
