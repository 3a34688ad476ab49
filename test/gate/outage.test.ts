import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, expect, it } from "vitest";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";
import { Fleet } from "./fleet.js";

const redis = useRedis();
let fleet: Fleet;
let service;

const SLS = "{{ salt['cmdb.lookup'](grains.n) | json }}\n";
const MODULE = (file: string) => `import json
def lookup(n):
    with open(${JSON.stringify(file)}) as file:
        version = json.load(file)
    if version == "raise":
        raise ConnectionError("the CMDB is down")
    return {} if version == "empty" else {"version": version, "number": n}
`;

/** Sets what the custom module gives from now on: a version, "empty" or "raise". */
function answer(what) {
  const file = join(fleet.folder, "cmdb.json");
  writeFileSync(`${file}.new`, JSON.stringify(what));
  renameSync(`${file}.new`, file);
}

function refreshEvery(seconds: number) {
  fleet.configure({
    // A source that is told the saltenv makes each an environment of its own.
    ext_pillar: [{ git: [`master ${fleet.repo.url}`] }, { extra_minion_data_in_pillar: "*" }],
    pillarline: { trusted_remotes: [fleet.repo.url], volatile_refresh_seconds: seconds },
  });
}

const reaches = (version: number) =>
  waitFor(`version ${version}`, async () => (await fleet.pillars())[1].version === version);

beforeAll(async () => {
  fleet = new Fleet(redis, 120, { "common.sls": SLS });
  fleet.repo.commit({ "_modules/cmdb.py": MODULE(join(fleet.folder, "cmdb.json")) });
  answer(1);
  refreshEvery(1);
  service = await fleet.open();
});
beforeEach(async () => {
  refreshEvery(1);
  answer(1);
  await reaches(1);
  await fleet.fresh();
});
afterAll(() => fleet.close());

it.each([
  ["empty", "empty the pillar of 120 of 120 minions"],
  ["raise", "newly fail 120 of 120 minions"],
])("holds a refresh in which a custom module goes wrong (%s), until a retry differs", async (fault, harm) => {
  answer(fault);
  const { stale } = await fleet.held();
  expect(stale).toContain(harm);
  expect((await fleet.runs())[0]).toMatchObject({ cause: "refresh", outcome: "held" });
  expect(await fleet.pillars()).toEqual(fleet.pillarsAt(1));
  expect(await fleet.ask(4)).toHaveProperty("error");
  expect(await fleet.ask(4, { api_url: "" })).toEqual({ pillar: { version: 1, number: 4 }, label: stale });
  expect(await fleet.ask(4, { grains: { n: 500 } })).toHaveProperty("error");
  expect(await fleet.ask(5, { opts: { saltenv: "base" } })).not.toHaveProperty("pillar", {});
  expect(await fleet.run("rollback")).toMatchObject({ code: 1, stderr: expect.stringContaining("refresh") });

  answer(2);
  // A retry that is under way may have met the outage for a few minions.
  await waitFor("the whole fleet", async () => (await fleet.pillars()).every(({ version }) => version === 2));
  expect(await fleet.fresh()).toMatchObject({ held: null, failed: 0 });
  expect(await fleet.ask(4)).toEqual({ pillar: { version: 2, number: 4 }, label: null });
  expect(await fleet.pillars()).toEqual(fleet.pillarsAt(2));
});

it("refreshes a small environment only after the one that it follows, which can tell an outage", async () => {
  const follower = [null, "other"];
  expect(await fleet.ask(5, { opts: { saltenv: "other" } })).toHaveProperty("pillar.number", 5);
  for (const version of [2, 3, 4]) {
    answer(version);
    await waitFor(
      "the follower's refresh",
      async () => (await fleet.pillars(":other"))[5].version === version,
    );
    answer("raise");
    await fleet.held();
    await fleet.held(undefined, ...follower);
    expect((await fleet.pillars(":other"))[5]).toEqual({ version, number: 5 });
  }
});

it("lets a comment that was pushed while a refresh is held out once the outage ends", async () => {
  answer("empty");
  const { commits } = await fleet.held();
  const comment = await fleet.send(`{# The first comment. #}\n${SLS}`);
  await waitFor("a verdict", async () => (await fleet.runs()).some((run) => run.commits[0] === comment));
  expect(await fleet.status()).toMatchObject({ commits, stale: expect.any(String) });
  expect(await fleet.pillars()).toEqual(fleet.pillarsAt(1));

  answer(1);
  expect(await fleet.fresh(comment)).toMatchObject({ held: null });
  expect(await fleet.pillars()).toEqual(fleet.pillarsAt(1));
});

it("keeps the timed refresh going under a stream of requests with changed grains", async () => {
  let isAsking = true;
  const answers = [];
  const asking = (async () => {
    for (let n = 1000; isAsking; n++, await sleep(100)) answers.push(await fleet.ask(0, { grains: { n } }));
  })();
  try {
    for (const version of [2, 3]) {
      answer(version);
      await reaches(version);
    }
  } finally {
    isAsking = false;
    await asking;
  }
  expect(answers.map(({ pillar }) => pillar?.number)).toEqual(answers.map((_, n) => 1000 + n));
  await fleet.ask(0);
});

it("lets a comment that was pushed during an outage out by itself, long before the next timed refresh", async () => {
  const { commits } = await fleet.status();
  refreshEvery(3600);
  await waitFor("the config to be taken", () => service.output.stderr.includes("the config has changed"));
  answer("empty");
  const comment = await fleet.send(`{# A comment. #}\n${SLS}`);
  expect(await fleet.held(comment)).toMatchObject({ commits });
  expect(await fleet.pillars()).toEqual(fleet.pillarsAt(1));

  answer(2);
  expect(await fleet.fresh(comment)).toMatchObject({ held: null });
  expect(await fleet.pillars()).toEqual(fleet.pillarsAt(2));
});

it("retries what an outage has failed long before the next timed refresh, also where nothing is held", async () => {
  const settings = { trusted_remotes: [fleet.repo.url], brake: { failed_percent: 100 } };
  const edits = () => service.output.stderr.split("the config has changed").length;
  const before = edits();
  fleet.configure({ pillarline: { ...settings, volatile_refresh_seconds: 3600 } });
  await waitFor("the config to be taken", () => edits() > before);
  answer("raise");
  await fleet.send(`{# Another comment. #}\n${SLS}`);
  const { run } = await fleet.until("the failures", ({ failed }) => failed === 120);
  await fleet.until("a retry that fails alike", (status) => status.run > run);

  answer(2);
  await reaches(2);
  expect(await fleet.fresh()).toMatchObject({ failed: 0 });
});

it("gives no request what an outage has stripped before a refresh has seen it, whatever grains it never read", async () => {
  const before = service.output.stderr.split("the config has changed").length;
  refreshEvery(3600);
  await waitFor(
    "the config to be taken",
    () => service.output.stderr.split("the config has changed").length > before,
  );
  await fleet.fresh(await fleet.send(`{{ dict(salt['cmdb.lookup'](grains.n), kept=1) | json }}`));
  answer("empty");
  expect(await fleet.ask(4, { grains: { n: 4, uptime: 1 } })).toEqual({
    pillar: { version: 1, number: 4, kept: 1 },
    label: expect.stringContaining("lose most of its keys"),
  });
});
