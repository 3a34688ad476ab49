import { describe, expect, it } from "vitest";
import { readStatus } from "../../src/store/reporting/status.js";
import { fleetOf, minions, version } from "../gate/fleet.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";

const redis = useRedis();
const HOSTS = "{{ saltenv }}:\n  '*':\n    - common\n    - hosts.{{ grains.id }}\n";
const DEV = { opts: { pillarenv: "dev" } };

/** The host file of m1 is only on the branch `dev`. */
function fleetWithBranch(settings = {}) {
  const fleet = fleetOf(redis, 2, { "top.sls": HOSTS, "hosts/m0.sls": "a: 0\n" });
  fleet.repo.commit({ "hosts/m1.sls": "a: 1\n" }, { branch: "dev" });
  fleet.configure({ ext_pillar: [{ git: [`__env__ ${fleet.repo.url}`] }], pillarline: settings });
  return fleet;
}

const environments = async () =>
  (await readStatus(redis.store)).environments.map(({ pillarenv, failed }) => [pillarenv, failed]);

describe("a failure", () => {
  it("counts until the minion has asked elsewhere, again once it asks here, and names the missing SLS", async () => {
    const fleet = fleetWithBranch();
    await fleet.open();
    const [failure] = (await fleet.api("failures")).body.failures;
    expect(failure.error.message).toBe(
      "the SLS 'hosts.m1' is not in the environment 'base': there is no 'hosts/m1.sls' or 'hosts/m1/init.sls'",
    );

    expect((await fleet.ask(1, DEV)).pillar.a).toBe(1);
    const excused = ({ failed, excused, compiled }) => failed === 0 && excused === 1 && compiled === 1;
    await fleet.until("it to be excused", excused);
    expect((await fleet.run("failures")).code).toBe(0);
    expect((await fleet.run("get", "m1")).code).toBe(1);

    await waitFor("the backup", () => fleet.backup("fleet").includes("dev:"));
    await redis.client.flushall();
    await fleet.until(
      "it to be excused after a restore",
      (status) => status.stale === null && excused(status),
    );

    expect((await fleet.ask(1)).error).toContain("sls-not-found");
    await fleet.until("it to count", ({ failed }) => failed === 1);
  });

  it("stops counting where the minion no longer asks, but never at its home", async () => {
    const fleet = fleetWithBranch({ idle_environment_seconds: 2 });
    await fleet.open();
    await fleet.ask(1);
    const homes = [{ pillarenv: "dev", minions: ["m1"] }];
    const report = () => fleet.api("master", { body: { master: "one", accepted: ["m1"], homes } });
    await waitFor("the ask to lapse", async () => (await report()) && (await fleet.status()).failed === 0);
    await waitFor("its home to be ready", async () => (await report()) && fleet.record("m1", "dev:"));
  });

  it("holds a push by the share of those that ask there", async () => {
    const fleet = fleetWithBranch({ brake: { large_fleet: 4 } });
    fleet.list(minions(4));
    fleet.repo.commit({ "top.sls": "{{ saltenv }}:\n  '*': [common]\n" });
    await fleet.open();
    const homes = [{ pillarenv: "dev", minions: ["m1", "m2", "m3"] }];
    await fleet.api("master", { body: { master: "one", accepted: [], homes } });
    await fleet.fresh();
    await fleet.fresh(await fleet.send("{% if grains.n > 0 %}{{ nothing }}{% endif %}\na: 1\n"));
    expect(await fleet.status()).toMatchObject({ failed: 0, excused: 3 });
    expect((await fleet.held(await fleet.send("{{ nothing }}"))).stale).toContain("of which 1 ask there");
  });
});

describe("a branch that is deleted", () => {
  it("goes with no failure, unless a minion's config names it", async () => {
    const fleet = fleetWithBranch();
    fleet.repo.commit({ "common.sls": version(3) }, { branch: "tried" });
    await fleet.open();
    await fleet.ask(1, DEV);
    await fleet.ask(0, { opts: { pillarenv: "tried" } });
    const homes = [{ pillarenv: "dev", minions: ["m1"] }];
    await fleet.api("master", { body: { master: "one", accepted: ["m1"], homes } });
    for (const branch of ["tried", "dev"]) fleet.repo.deleteBranch(branch);
    await fleet.webhook();
    await expect.poll(environments, { timeout: 60_000 }).toEqual([
      [null, 0],
      ["dev", 1],
    ]);
    expect(await redis.client.keys("*tried*")).toEqual([]);
  });
});
