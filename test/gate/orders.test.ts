import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { useRedis } from "../support/redis.js";
import { EMPTY, Fleet, fleetOf, minions, TOP, version } from "./fleet.js";

const redis = useRedis();
let fleet: Fleet;
let latest = 1;

const BOTH = /the default pillarenv(,| and) pillarenv base/;

/** The version that m1 gets with no pillarenv, and with `base`. */
async function versions() {
  const answers = [await fleet.ask(1), await fleet.ask(1, { opts: { pillarenv: "base" } })];
  return answers.map(({ pillar, error }) => error ?? pillar.version ?? "empty");
}

async function push() {
  const commit = await fleet.send(version(++latest));
  await fleet.fresh(commit);
  await fleet.fresh(commit, "base");
}

async function pushAndHold() {
  const commit = await fleet.send(EMPTY);
  await fleet.held(commit);
  await fleet.until("base to be stale", ({ stale }) => stale, "base");
}

/** Each gives the order's summary once these versions are served. The command has waited for that itself. */
const WAYS = {
  "the command": async (name: string, expected, pillarenv?: string) => {
    const { code, stdout, stderr } = await fleet.run(name, ...(pillarenv ? ["--pillarenv", pillarenv] : []));
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(await versions()).toEqual(expected);
    return stdout.split("\n")[0];
  },
  "the API": async (name: string, expected, pillarenv?: string) => {
    const { status, body } = await fleet.api(name, { body: { pillarenv } });
    expect({ status, error: body.error }).toEqual({ status: 202 });
    await expect.poll(versions, { timeout: 50_000 }).toEqual(expected);
    expect(body.environments).toContainEqual({ pillarenv: "base", saltenv: null });
    return body.summary;
  },
};

describe.each([
  ["compiled ahead, beside another branch", ["master", "dev"]],
  ["another name for the default", ["master"]],
])("with base %s", (_how, branches) => {
  beforeAll(async () => {
    latest = 1;
    fleet = new Fleet(redis, 4);
    fleet.repo.commit({ "top.sls": "dev: {}" }, { branch: "dev" });
    fleet.configure({ ext_pillar: [{ git: branches.map((branch) => `${branch} ${fleet.repo.url}`) }] });
    await fleet.open();
    expect(await versions()).toEqual([1, 1]);
  });
  afterAll(() => fleet.close());

  describe.each(Object.entries(WAYS))("through %s", (_way, order) => {
    it("rolls back and unpins both, and lists them", async () => {
      await push();
      expect(await order("rollback", [latest - 1, latest - 1])).toMatch(BOTH);
      expect(await order("unpin", [latest, latest])).toMatch(BOTH);
    });

    it("pins both against a later push", async () => {
      expect(await order("pin", [latest, latest])).toMatch(BOTH);
      const sent = Date.now();
      await fleet.send(version(++latest));
      await fleet.until("a look", ({ checkedAt }) => Date.parse(checkedAt) > sent, "base");
      expect(await versions()).toEqual([latest - 1, latest - 1]);
      await order("unpin", [latest, latest]);
    });

    it.runIf(branches.length > 1)("covers only the pillarenv that is named", async () => {
      await push();
      expect(await order("rollback", [latest, latest - 1], "base")).not.toContain("default");
      expect((await fleet.status()).pin).toBeNull();
      await order("unpin", [latest, latest], "base");
    });

    it("releases a held push in both", async () => {
      await pushAndHold();
      expect(await versions()).toEqual([latest, latest]);
      expect(await order("release", ["empty", "empty"])).toMatch(BOTH);
      await push();
    });
  });
});

it("holds a rollback to files that would empty the fleet under today's grains", async () => {
  const fleet = fleetOf(redis, 4, { "common.sls": "{% if grains.n < 100 %}version: 1{% endif %}" });
  await fleet.open();
  await fleet.fresh(await fleet.send(version(2)));
  fleet.list(minions(4, (n) => ({ n: n + 100 })));
  await expect
    .poll(async () => (await fleet.pillars())[0], { timeout: 50_000 })
    .toEqual({ version: 2, number: 100 });

  expect(await fleet.run("rollback")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("empty the pillar"),
  });
  expect((await fleet.pillars())[0]).toEqual({ version: 2, number: 100 });
});

it("refuses a rollback to a run whose source the config has replaced", async () => {
  const fleet = fleetOf(redis, 4, { "new/top.sls": TOP, "new/common.sls": version(2) });
  await fleet.open();
  const { run } = await fleet.status();
  fleet.configure({ ext_pillar: [{ git: [{ [`master ${fleet.repo.url}`]: [{ root: "new" }] }] }] });
  await expect.poll(() => fleet.pillars(), { timeout: 50_000 }).toEqual(fleet.pillarsAt(2));

  const refused = { code: 1, stderr: expect.stringContaining("other sources") };
  expect(await fleet.run("rollback", "--run", String(run))).toMatchObject(refused);
  expect((await fleet.status()).pin).toBeNull();
});
