import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, it, onTestFinished } from "vitest";
import { isUnhealthy } from "../../src/release/stages.js";
import { fleetOf, version } from "../gate/fleet.js";
import { useRedis } from "../support/redis.js";
import { atStage, CANARY, order, reportRun, staged, versions } from "./support.js";

const redis = useRedis();

it("aborts when the canary fails a run that it passed, again at the next try, and says so", async () => {
  const posts = [];
  const receiver = createServer(async (request, response) => {
    posts.push(await json(request));
    response.end();
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void receiver.close());
  const fleet = fleetOf(redis, 3);
  fleet.variables = { PILLARLINE_NOTIFY_URL: `http://127.0.0.1:${receiver.address().port}` };
  fleet.configure({ pillarline: { rollout: [CANARY] } });
  await fleet.open();
  for (const minion of ["m0", "m1"]) await reportRun(fleet, minion, true);

  for (const number of [2, 3]) {
    await atStage(fleet, 1, await fleet.send(version(number)));
    // Neither has run the release.
    await reportRun(fleet, "m1", false);
    await reportRun(fleet, "m0", false, { started_seconds_ago: 600 });
    expect((await fleet.status()).rollout.states).toMatchObject({ silent: 1, regressed: 0 });
    expect(await (await fetch(`${fleet.url}/metrics`)).text()).toMatch(/pillarline_rollout_stage\{.*\} 1/);

    await reportRun(fleet, "m0", false);
    expect((await fleet.held()).stale).toContain(
      "was aborted, as 1 minion fails a state run that passed before",
    );
    expect(await versions(fleet)).toEqual([1, 1, 1]);
  }
  expect((await fleet.api("events")).body.events).toContainEqual(
    expect.objectContaining({ action: "abort", actor: "pillarline" }),
  );
  await expect
    .poll(() => posts.slice(0, 3).map(({ text }) => text))
    .toEqual([
      expect.stringContaining("has reached stage 1"),
      expect.stringContaining("has been taken back"),
      expect.stringContaining("was aborted"),
    ]);
});

it("takes neither silence nor a failure for health", async () => {
  const fleet = await staged(redis, 4, [{ target: "m[012]", wait_seconds: 0, wait_for_states: true }]);
  await reportRun(fleet, "m2", false);
  const commit = await fleet.send(version(2));
  await atStage(fleet, 1);
  await reportRun(fleet, "m0", true);
  await reportRun(fleet, "m2", false);
  await fleet.until("a wait", ({ rollout }) => rollout.overdueSeconds > 1);
  await reportRun(fleet, "m1", false);
  await fleet.until("a longer wait", ({ rollout }) => rollout.overdueSeconds > 3);
  expect((await fleet.api("rollout")).body.minions).toMatchObject([
    { minion: "m1", states: "failed", commits: [commit], fetched: true },
    { minion: "m2", states: "failing" },
    { minion: "m0", states: "passed" },
    { minion: "m3", states: null, stage: null, hasRelease: false },
  ]);
  await reportRun(fleet, "m1", true);
  await fleet.fresh(commit);
});

it("aborts for a small stage that fails after a large one has passed", async () => {
  const fleet = await staged(redis, 31, [
    { target: "not m0" },
    { ...CANARY, wait_seconds: 0, wait_for_states: true },
  ]);
  await reportRun(fleet, "m0", true);
  await atStage(fleet, 1, await fleet.send(version(2)));
  for (let n = 1; n <= 30; n++) await reportRun(fleet, `m${n}`, true);
  await order(fleet, "promote");
  await reportRun(fleet, "m0", false);
  expect((await fleet.held()).stale).toContain("was aborted");
});

it("lets neither another run that passes nor a late report excuse a failure", async () => {
  const fleet = await staged(redis, 3, [{ target: "m[01]" }]);
  await reportRun(fleet, "m1", true);
  await atStage(fleet, 1, await fleet.send(version(2)));
  await reportRun(fleet, "m0", false);
  await reportRun(fleet, "m0", true, { what: "motd" });
  expect((await fleet.status()).rollout.states).toMatchObject({ failed: 1, passed: 0 });

  await order(fleet, "abort");
  await reportRun(fleet, "m1", false, { started_seconds_ago: 60 });
  await order(fleet, "release");
  await reportRun(fleet, "m1", false);
  expect((await fleet.held()).stale).toContain("that passed before");
});

it("hears of state runs only from a master", async () => {
  const fleet = await staged(redis, 1, [CANARY]);
  const { token } = await fleet.issue("--minion", "m0");
  expect((await fleet.api("state-runs", { token, body: { runs: [] } })).status).toBe(403);
});

it.each([
  [{ regressed: 1, silent: 8 }, true],
  [{ regressed: 1, passed: 9 }, false],
  [{ regressed: 2, silent: 5000 }, false],
  [{ regressed: 3, silent: 5000 }, true],
  [{ regressed: 30, passed: 300, silent: 5000 }, false],
  [{ failing: 5, failed: 5 }, false],
])("holds %o unhealthy at 10%%: %s", (some, expected) => {
  const tally = { passed: 0, regressed: 0, failing: 0, failed: 0, silent: 0, unfetched: 0, ...some };
  expect(isUnhealthy(tally, 10)).toBe(expected);
});
