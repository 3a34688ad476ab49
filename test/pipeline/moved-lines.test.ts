import { expect, test } from "vitest";
import { fleetOf } from "../gate/fleet.js";
import { useRedis } from "../support/redis.js";

const redis = useRedis();

test("an explanation has the new line for a minion that a push has passed over", async () => {
  const fleet = fleetOf(redis, 3, { "common.sls": "version: 1\n" });
  await fleet.open();
  const linesOfVersion = () =>
    Promise.all(
      ["m0", "m1", "m2"].map(async (minion) => {
        const answer = await fleet.api(`explain?minion=${minion}&key=version`);
        return answer.body.sources.map(({ line }) => line);
      }),
    );
  expect(await linesOfVersion()).toEqual([[1], [1], [1]]);

  expect(await fleet.fresh(await fleet.send("# Why.\n\nversion: 1\n"))).toMatchObject({ recompiled: 1 });
  expect(await linesOfVersion()).toEqual([[3], [3], [3]]);
}, 60_000);
