import { describe, expect, test } from "vitest";
import { judge, mustStop, suspicionOf } from "../../src/release/gate.js";
import { countLostKeys, shapeOf } from "../../src/release/shape.js";
import { dictOf } from "./support.js";

const BRAKE = {
  enabled: true,
  emptied_percent: 10,
  large_fleet: 100,
  failed_percent: 20,
  stripped_percent: 30,
  lost_keys_percent: 50,
};
const LIMITS = { lost_seconds: 30 };
const FULL = { a: 1, b: 2, c: 3, d: 4 };

const has = (pillar, volatile = false) => ({
  pillar,
  pillarDigest: JSON.stringify(pillar),
  volatile,
  lastGood: shapeOf(dictOf(pillar)),
});
const failed = (last?, volatile = false) => ({ ...(last && has(last)), pillarDigest: "", volatile });
const minions = (count, before, after, more = {}) =>
  Array.from({ length: count }, () => ({ before, after, hasNewGrains: false, ...more }));

function verdict(some, { fleet = 100, brake = {}, candidate = {}, compared = [], ...evidence } = {}) {
  const changes = some.map((change, n) => ({ minion: String(n), ...change }));
  const compareKeys = async (ids) => {
    compared.push(...ids);
    return ids.map((id) =>
      countLostKeys(dictOf(changes[id].before.pillar), dictOf(changes[id].after.pillar)),
    );
  };
  return judge(
    candidate,
    { fleet, changes, compareKeys, lostTime: { minions: 0, seconds: 0 }, ...evidence },
    { brake: { ...BRAKE, ...brake }, limits: LIMITS },
  );
}

describe("the brake", () => {
  test("counts minions that leave and have their pillars only in another environment", async () => {
    const changes = Array.from({ length: 60 }, () => ({
      before: { ...has({}), isElsewhere: true },
      after: undefined,
    }));
    expect((await verdict(changes))?.harm).toContain("60 of 100 minions, which leave the inventory");
  });

  test.each([
    [10, has({}), "would empty the pillar of 11 of 100 minions"],
    [10, undefined, "would empty the pillar of 11 of 100 minions, which leave the inventory"],
    [20, failed(FULL), "would newly fail 21 of 100 minions"],
    [30, has({ a: 1 }), "would remove over 50% of the keys of 31 of 100 minions"],
    [30, has({ a: 1, x: 2, y: 3, z: 4 }), "would remove over 50% of the keys of 31 of 100 minions"],
  ])("lets %i through, and holds one more (%#)", async (most, after, harm) => {
    expect(await verdict(minions(most, has(FULL), after))).toBeUndefined();
    expect(await verdict(minions(most + 1, has(FULL), after))).toEqual({
      rule: "brake",
      harm,
      mayPass: false,
    });
  });

  test("lets a pillar lose just half of its keys", async () => {
    expect(await verdict(minions(100, has(FULL), has({ a: 1, b: 2 })))).toBeUndefined();
  });

  test("holds only emptying in a small fleet", async () => {
    const small = (after) => verdict(minions(99, has(FULL), after), { fleet: 99 });
    expect(await small(failed(FULL))).toBeUndefined();
    expect(await small(has({ a: 1 }))).toBeUndefined();
    expect(await small(has({}))).toMatchObject({ rule: "brake" });
  });

  test("compares a failed minion with its last good pillar", async () => {
    expect((await verdict(minions(20, failed(FULL), has({})), { fleet: 20 }))?.harm).toContain(
      "empty the pillar of 20",
    );
    expect((await verdict(minions(31, failed(FULL), has({ w: 1, x: 2, y: 3 }))))?.harm).toContain(
      "keys of 31",
    );
  });

  test("does not count a minion that had nothing to lose", async () => {
    for (const before of [undefined, has({}), failed()])
      expect(await verdict(minions(100, before, has({})))).toBeUndefined();
    for (const before of [undefined, failed(FULL)])
      expect(await verdict(minions(100, before, failed(FULL)))).toBeUndefined();
  });

  test("opens one pillar for each pair of shapes, and none where counts decide", async () => {
    const compared = [];
    const changes = [
      ...minions(20, has(FULL), has({ w: 1, x: 2, y: 3 })),
      ...minions(20, has(FULL), has({ ...FULL, e: 5 })),
      ...minions(20, has(FULL), has({ ...FULL, a: 0 })),
      ...minions(20, has(FULL), has({ a: 1 })),
    ];
    expect((await verdict(changes, { compared }))?.harm).toContain("keys of 40 of 100");
    expect(compared).toEqual(["0", "20"]);
  });

  test("counts every minion when no two have the same keys", async () => {
    const own = (n) => ({ [`a${n}`]: 1, [`b${n}`]: 2 });
    const changes = (stripped) =>
      Array.from({ length: 200 }, (_, n) => ({
        before: has(own(n)),
        after: has(n < 200 - stripped ? { ...own(n), c: 3 } : { c: 3, d: 4 }),
      }));
    expect(await verdict(changes(60), { fleet: 200 })).toBeUndefined();
    expect((await verdict(changes(61), { fleet: 200 }))?.harm).toContain("keys of 61 of 200");
  });

  test("gives way to its setting and to an operator", async () => {
    const emptied = (volatile) => minions(100, has(FULL), has({}, volatile));
    expect(await verdict(emptied(false), { brake: { enabled: false } })).toBeUndefined();
    expect(await verdict(emptied(true), { candidate: { isReleased: true } })).toBeUndefined();
  });

  test("gives way to a rollback, unless it empties pillars or the outside has a part", async () => {
    const rollBackTo = (after) =>
      verdict(minions(100, has(FULL), after), { candidate: { hasTrustedFiles: true } });
    expect(await rollBackTo(has({ a: 1 }))).toBeUndefined();
    expect(await rollBackTo(has({ a: 1 }, true))).toMatchObject({ rule: "brake", mayPass: true });
    expect(await rollBackTo(has({}))).toMatchObject({ rule: "brake", mayPass: false });
  });

  test("lets a follower have the keys that its leader has, whatever the values", async () => {
    const stripped = (inLeader) => verdict(minions(100, has(FULL, true), has({ a: 1 }, true), { inLeader }));
    expect(await stripped(has({ a: 2 }, true))).toBeUndefined();
    expect(await stripped(has(FULL, true))).toMatchObject({ rule: "brake" });
    expect(await stripped(failed({ a: 1 }, true))).toMatchObject({ rule: "brake" });
  });

  test("tries a follower's hold again, since its leader may catch up", async () => {
    expect(await verdict(minions(11, has(FULL), has({}), { inLeader: has(FULL) }))).toMatchObject({
      mayPass: true,
    });
  });
});

describe("while a refresh is held", () => {
  test.each([
    ["emptied", has(FULL, true), has({}, true)],
    ["failed", has(FULL, true), failed(FULL, true)],
    ["stripped", has(FULL, true), has({ a: 1 }, true)],
    ["new", undefined, has(FULL, true)],
  ])(
    "one %s volatile minion holds another release, but not the refresh itself",
    async (_name, before, after) => {
      const one = minions(1, before, after);
      expect(await verdict(one, { isWary: true })).toMatchObject({ rule: "brake", mayPass: true });
      expect(await verdict(one, { isWary: true, candidate: { settlesDoubt: true } })).toBeUndefined();
    },
  );

  test("a request gets no new volatile pillar, and otherwise only none that is empty or stripped", () => {
    const suspicions = (after, { fleet = 1000, hasNewGrains = false } = {}) =>
      [false, true].map((isWary) =>
        suspicionOf({ before: has(FULL, true), after, hasNewGrains }, { isWary, fleet }, BRAKE),
      );
    expect(suspicions(has({}, true))).toEqual(["empty", "empty"]);
    expect(suspicions(has({ a: 1 }, true))).toEqual(["stripped", "unreliable"]);
    for (const facts of [{ fleet: 3 }, { hasNewGrains: true }])
      expect(suspicions(has({ a: 1 }, true), facts)).toEqual([undefined, "unreliable"]);
    for (const after of [has(FULL, true), failed(FULL, true), has({})])
      expect(suspicions(after)).toEqual([undefined, undefined]);
  });
});

describe("lost time", () => {
  test.each([
    [1, 1000, false, false],
    [2, 30, false, false],
    [2, 30.1, false, true],
    [2, 1000, true, false],
  ])("%i minions lose %d s, released: %s. It stops: %s", async (count, seconds, isReleased, stops) => {
    const lostTime = { minions: count, seconds };
    expect(mustStop({ isReleased }, { lostTime, withheldSecrets: false }, LIMITS)).toBe(stops);
    const objection = await verdict([], { lostTime, candidate: { isReleased }, brake: { enabled: false } });
    expect(objection?.rule).toBe(stops ? "time" : undefined);
  });

  test("names the line, and is tried again if the outside may be at fault", async () => {
    const lostTime = { minions: 2, seconds: 40.2, place: "web.sls:3" };
    expect(await verdict(minions(2, has(FULL), failed(FULL)), { lostTime })).toEqual({
      rule: "time",
      harm: "was stopped after 2 minions lost 40 s to a limit at web.sls:3",
      mayPass: false,
    });
    const first = (volatile) =>
      verdict(minions(2, undefined, failed(undefined, volatile), { hasNewGrains: true }), { lostTime });
    expect(await first(true)).toMatchObject({ mayPass: true });
    expect(await first(false)).toMatchObject({ mayPass: false });
  });
});

test("no operator and no setting of the brake lets secrets into a store with no key", async () => {
  const settings = { withheldSecrets: true, candidate: { isReleased: true }, brake: { enabled: false } };
  expect(await verdict([], settings)).toMatchObject({ rule: "secrets", mayPass: false });
  expect(mustStop({ isReleased: true }, { withheldSecrets: true, lostTime: {} }, LIMITS)).toBe(true);
});
