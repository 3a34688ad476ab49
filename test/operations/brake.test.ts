import { writeFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { readReports } from "../../src/store/reporting/reports.js";
import { readHistory } from "../../src/store/reporting/history.js";
import { Site } from "../pipeline/site.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";

const redis = useRedis();
let site: Site;

const TOP = "base:\n  '*':\n    - common\n";
const KEYS = "app:\n  a: 1\n  b: 1\n  c: 1\n  d: 1\n  e: 1\n";
const forFirst = (count: number, text: string) =>
  `{% if grains.n < ${count} %}\n${text}{% else %}\n${KEYS}{% endif %}\n`;
const BROKEN = "a: {{ grains.rack }}\n";

async function start(minions: number) {
  site = new Site(redis);
  const fleet = Array.from({ length: minions }, (_, n) => [`m${n}`, { n }]);
  writeFileSync(site.inventory, JSON.stringify(Object.fromEntries(fleet)));
  const first = site.repo.commit({ "top.sls": TOP, "common.sls": KEYS });
  await site.serve();
  await site.published(first);
}

/** Gives the run that dealt with the push. */
async function push(common: string) {
  const commit = site.repo.commit({ "common.sls": common });
  await site.webhook();
  return waitFor("a run", async () =>
    (await readHistory(redis.store, ":")).find(({ commits }) => commits[0] === commit),
  );
}

describe("with 100 minions", () => {
  beforeAll(() => start(100));
  afterAll(() => site.close());

  it("publishes a push that fails half of them, or removes half of their keys", async () => {
    expect(await push(forFirst(50, BROKEN))).toMatchObject({ outcome: "published", failed: 50 });
    await push(KEYS);
    expect(await push("app:\n  a: 1\n  b: 1\n")).toMatchObject({ outcome: "published" });
    await push(KEYS);
  });

  it("holds one that fails more, reports it, and goes on serving the old commit under every name", async () => {
    const { commits } = await site.status();
    const held = await push(forFirst(51, BROKEN));
    expect(held).toMatchObject({
      outcome: "held",
      failed: 51,
      reason: expect.stringContaining("newly fail 51 of 100"),
    });
    const [failure, ...others] = await readReports(redis.store);
    expect(failure).toMatchObject({
      held: true,
      error: { file: "common.sls", line: 2, commit: held.commits[0] },
    });
    expect([failure.minions.length, others]).toEqual([51, []]);

    const { body } = await site.api("compile", {
      body: { minion: "m0", grains: '{"n": 1}', saltenv: "base" },
    });
    expect(body).toMatchObject({ record: { status: "ok" }, environment: { stale: held.reason } });
    await waitFor("the new grains to be compiled", async () => (await site.status()).pending === 0);
    expect(await site.status()).toMatchObject({
      commits,
      failed: 0,
      stale: held.reason,
      held: { run: held.run },
    });
  });

  it("rolls back no further than what is published, and holds the push again after unpin", async () => {
    const { commits } = await site.status();
    await site.api("rollback", { body: {} });
    await waitFor("the hold to end", async () => (await site.status()).stale === null);
    expect(await site.status()).toMatchObject({ commits, held: null, pin: { commits } });
    await site.api("unpin", { body: {} });
    await waitFor("another hold", async () => (await site.status()).held);
  });

  it("moves on at a fixing push", async () => {
    await push(`${KEYS}fixed: true\n`);
    expect(await site.status()).toMatchObject({ stale: null, held: null });
    expect(await readReports(redis.store)).toEqual([]);
    expect((await site.record("m0", ":base")).pillar).toContain("fixed");
  });

  it("holds one that removes most keys, until that run is released", async () => {
    const held = await push("app:\n  a: 1\n  v: 1\n  w: 1\n  x: 1\n  y: 1\n  z: 1\n");
    expect(held.reason).toContain("remove over 50% of the keys of 100 of 100 minions");
    expect((await site.api("release", { body: { run: held.run - 1 } })).status).toBe(409);
    expect((await site.run("release", "--run", String(held.run))).code).toBe(0);
    expect(await site.status()).toMatchObject({ commits: held.commits, stale: null, held: null });
    expect((await site.api("release", { body: {} })).status).toBe(409);
  });
});

describe("with 3 minions", () => {
  beforeAll(() => start(3));
  afterAll(() => site.close());

  it("publishes a push that fails them all, or removes most keys", async () => {
    expect(await push(BROKEN)).toMatchObject({ outcome: "published", failed: 3 });
    await push(KEYS);
    expect(await push("a: 1\n")).toMatchObject({ outcome: "published" });
  });

  it("holds one that empties most pillars, until the brake is switched off", async () => {
    const held = await push(forFirst(2, ""));
    expect(held.reason).toContain("empty the pillar of 2 of 3 minions");
    site.configure({ pillarline: { brake: { enabled: false } } });
    await site.published(held.commits[0]);
  });
});
