import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, expect, it } from "vitest";
import { Site } from "../pipeline/site.js";
import { runCli, startServe } from "../support/cli.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";

// These tests share one server, and each starts from what the one before left.
const redis = useRedis();
let site: Site;
let serving;
let isAnswering = true;
const received = [];
const receiver = createServer((request, response) => {
  if (isAnswering) void json(request).then((body) => received.push(body) && response.end());
});

beforeAll(async () => {
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  site = new Site(redis, { pillarline: { notify_timeout_seconds: 2 } });
  const PILLARLINE_NOTIFY_URL = `http://127.0.0.1:${receiver.address().port}/hook/t0ken`;
  serving = await startServe([...site.flags, "--jobs", "1"], { env: { ...site.env, PILLARLINE_NOTIFY_URL } });
  site.url = serving.url;
  await site.published(site.first);
});
afterAll(async () => {
  await serving.stop();
  await site.close();
  receiver.close().closeAllConnections();
});

it("sends word of each new cause once, with no excerpt", async () => {
  const { commits } = await site.push({ "hosts/web1.sls": "a: {{ 'hunter2' ~ grains.rack }}\n" });
  await waitFor("the first", () => received.length === 1);
  await site.push({ "unread.sls": "a: 2\n" });
  await site.push({ "web.sls": "a: {{ grains.rack }}\n" });
  await waitFor("the second", () => received.length === 2);
  expect(received).toMatchObject([
    {
      action: "broke",
      text: "the default pillarenv fails 1 of 3 minions",
      causes: [{ code: "undefined-value", file: "hosts/web1.sls", line: 1, count: 1, commit: commits[0] }],
    },
    { action: "broke", failed: 2 },
  ]);
  expect(JSON.stringify(received)).not.toContain("hunter2");
});

it("gives up on a receiver that does not answer, and sends the recovery later", async () => {
  isAnswering = false;
  await site.push({ "hosts/web1.sls": "a: 1\n", "web.sls": "a: 1\n" });
  await waitFor("status to name the time-out", async () =>
    (await site.api("status")).body.problems.some(({ reason }) => reason.includes("no answer in 2 s")),
  );
  isAnswering = true;
  await waitFor("another try", () => received.length === 3);
  expect(received[2]).toMatchObject({ action: "recovered", failed: 0, causes: [] });
  const { events } = (await site.api("events")).body;
  expect(events.map(({ action }) => action)).toEqual(["recovered", "broke", "broke"]);
  expect(serving.output.stderr).not.toContain("t0ken");
});

it("refuses an address that it could not use, without repeating it", async () => {
  const env = { ...site.env, PILLARLINE_NOTIFY_URL: "t0ken" };
  const { code, stderr } = await runCli(["sync", ...site.flags], { env });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^pillarline: PILLARLINE_NOTIFY_URL must be/)]);
  expect(stderr).not.toContain("t0ken");
});

it("serves every metric that the alert rules use", async () => {
  const metrics = await (await fetch(`${site.url}/metrics`)).text();
  const used = readFileSync(new URL("../../docs/alerts.yml", import.meta.url), "utf8").match(
    /pillarline_\w+/g,
  );
  expect(used.length).toBeGreaterThan(4);
  for (const name of used) expect(metrics).toMatch(new RegExp(`^${name}[{ ]`, "m"));
});
