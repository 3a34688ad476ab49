import { describe, expect, it } from "vitest";
import { listMinions } from "../../src/store/inventory.js";
import { fleetOf } from "../gate/fleet.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";

const redis = useRedis();
const ids = (...numbers: number[]) => numbers.map((n) => `m${n}`);
const upTo = (count: number, from = 0) => Array.from({ length: count - from }, (_, n) => `m${n + from}`);
const listed = () => listMinions(redis.store);

async function report(fleet, master: string, accepted: string[], deleted: string[] = []) {
  const answer = await waitFor("the report to be taken", async () => {
    const { status, body } = await fleet.api("master", { body: { master, accepted, deleted } });
    return status === 200 && body;
  });
  return answer.unlisted;
}

describe("a minion whose key is deleted", () => {
  it("goes with its records and credentials, and the inventory file does not bring it back", async () => {
    const fleet = fleetOf(redis, 2);
    const serving = await fleet.open();
    const issued = await fleet.issue("--minion", "m1");
    await report(fleet, "one", ids(0, 1));
    expect(await report(fleet, "one", ids(0))).toEqual(["m1"]);
    expect(await listed()).toEqual(ids(0, 1));
    expect(await report(fleet, "one", ids(0), ids(1))).toEqual([]);
    expect([await listed(), await fleet.knows(issued), await redis.client.keys("*m1*")]).toEqual([
      ids(0),
      false,
      [],
    ]);

    await serving.stop();
    await redis.client.flushall();
    await fleet.open();
    expect(await listed()).toEqual(ids(0));
    expect((await fleet.ask(1)).pillar.number).toBe(1);
    expect(await listed()).toEqual(ids(0, 1));
  });

  it("stays while another master has its key, and one that never had it removes nobody", async () => {
    const fleet = fleetOf(redis, 3);
    await fleet.open();
    await report(fleet, "one", ids(0, 1));
    expect(await report(fleet, "two", ids(1))).toEqual([]);
    await report(fleet, "one", ids(0), ids(1));
    expect(await listed()).toEqual(ids(0, 1, 2));
    await report(fleet, "two", [], ids(1));
    expect(await listed()).toEqual(ids(0, 2));
  });

  it("is known to have had a key by its requests alone", async () => {
    const fleet = fleetOf(redis, 1);
    await fleet.open();
    await report(fleet, "one", []);
    await fleet.api("compile", { body: { minion: "new", grains: '{"n": 1}', master: "one" } });
    await fleet.api("served", { body: { master: "one", requests: [{ minion: "m0" }] } });
    expect((await report(fleet, "one", [])).sort()).toEqual(["m0", "new"]);
  });
});

describe("the removal of much of the fleet", () => {
  it("is held until the keys are back, or a person releases it", async () => {
    const fleet = fleetOf(redis, 4);
    await fleet.open();
    await report(fleet, "one", upTo(4));
    await report(fleet, "one", ids(0), upTo(4, 1));
    expect((await fleet.held()).stale).toContain("3 of 4 minions, which leave the inventory");
    expect(await fleet.pillars()).toEqual(fleet.pillarsAt(1));
    await report(fleet, "one", upTo(4));
    await fleet.fresh();
    expect(await listed()).toEqual(upTo(4));

    await report(fleet, "one", ids(0), upTo(4, 1));
    await fleet.held();
    expect((await fleet.run("release")).code).toBe(0);
    await expect.poll(listed, { timeout: 60_000 }).toEqual(ids(0));
  });

  it("is held when it comes one key at a time", async () => {
    const fleet = fleetOf(redis, 12);
    await fleet.open();
    for (let n = 0; n < 6; n++) {
      await report(fleet, "one", upTo(12, n + 1), ids(n));
      await expect.poll(listed, { timeout: 60_000 }).toHaveLength(11 - n);
    }
    await report(fleet, "one", upTo(12, 7), ids(6));
    expect((await fleet.held()).stale).toContain("as 6 have just done");
  });
});

it("takes a minion's own reports only, and no report of keys from it", async () => {
  const fleet = fleetOf(redis, 2);
  await fleet.open();
  const { token } = await fleet.issue("--minion", "m1");
  const post = async (route, body) => (await fleet.api(route, { token, body })).status;
  expect(await post("served", { requests: [{ minion: "m1" }] })).toBe(200);
  expect(await post("served", { requests: [{ minion: "m0" }] })).toBe(403);
  expect(await post("master", { master: "one", accepted: [], deleted: ["m0"] })).toBe(403);
});
