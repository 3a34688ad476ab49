import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fleetOf } from "../gate/fleet.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";

const redis = useRedis();

test("a master that lists no function gets fresh values through the service's Salt, and a label without it", async () => {
  const fleet = fleetOf(redis, 1, {
    "common.sls": "password: {{ salt['cmd.run']('cat password.txt', cwd=opts.folder) }}",
  });
  const rotate = (password: string) => writeFileSync(join(fleet.folder, "password.txt"), password);
  rotate("first");
  fleet.variables = { PILLARLINE_PYTHON: process.env.SALT_PYTHON, PILLARLINE_STORE_KEY: "none" };
  fleet.configure({ folder: fleet.folder, pillarline: { allow_functions: ["cmd.run"] } });
  await fleet.open();
  expect(await fleet.pillars()).toEqual([{ password: "first" }]);
  expect(await fleet.run("reproduce", "--config", fleet.config, "--minion", "m0")).toMatchObject({
    code: 0,
    stdout: "m0 compiles.\n",
  });

  rotate("second");
  expect(await fleet.ask(0)).toEqual({ pillar: { password: "second" }, label: null });
  // A request stores nothing while a run is open, and a minion's first one starts a run.
  await waitFor("it to be stored", async () => {
    expect((await fleet.ask(0)).pillar).toEqual({ password: "second" });
    return (await fleet.pillars())[0].password === "second";
  });
  rotate("third");
  expect(await fleet.ask(0, { api_url: "" })).toEqual({
    pillar: { password: "second" },
    label: expect.stringContaining("cmd.run"),
  });
});
