import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { connect } from "../../src/library/index.js";
import { Site } from "../pipeline/site.js";
import { runCli } from "../support/cli.js";
import { writeFiles } from "../support/git.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";
import { saveCommands } from "./commands.mjs";

const CONFIG = "--config master.yml";
const FILES = `${CONFIG} --inventory minions.json`;
const OPEN_BOTH = [`serve ${FILES} --listen 127.0.0.1:0`, `worker fetch ${FILES}`, `sync ${FILES}`];
const OPEN_REDIS = [
  `worker render ${CONFIG}`,
  "get web1",
  "status",
  "failures",
  "runs",
  "events",
  `reproduce --minion web1 ${CONFIG}`,
  "rollback",
  "pin",
  "unpin",
  "release --run 1",
  "inventory add web9 --grains {}",
  "inventory import grains.json",
  "inventory remove web1",
  "inventory list",
  "token issue --minion web1",
  "token revoke 12345678",
  "token list",
  "key status",
];
const OPEN_FOLDER = [`compile ${FILES}`, `diff ${FILES} --to master`, `explain ${FILES} web1 port`, "demo"];

const redis = useRedis();
let site: Site;
beforeEach(() => {
  site = new Site(redis);
  writeFiles(site.folder, { "grains.json": '{"web9": {"os": "Debian"}}' });
});
afterEach(() => site.close());

async function expectRefusals(commands: string[], env: object, message: RegExp) {
  for (const command of commands) {
    const { code, stderr } = await runCli([...command.split(" "), "--data-dir", "data"], {
      cwd: site.folder,
      env,
    });
    expect([command, code, stderr]).toEqual([command, 2, expect.stringMatching(message)]);
  }
}

test("a newer Redis is refused by all that open it, and left as it is", { timeout: 180_000 }, async () => {
  await site.sync();
  await redis.client.hset("pillarline:meta", "format", 999);
  const before = [await saveCommands(redis.client), await redis.client.acl("LIST")];
  const message = /Redis holds data in format 999, .*upgrade pillarline/;
  await expectRefusals([...OPEN_BOTH, ...OPEN_REDIS, "demo"], site.env, message);
  await expect(connect({ redisUrl: redis.url })).rejects.toThrow(message);
  expect(await site.run("doctor")).toMatchObject({ code: 1, stdout: expect.stringMatching(message) });
  expect([await saveCommands(redis.client), await redis.client.acl("LIST")]).toEqual(before);
});

test("a newer data folder is refused by all that open it, and left as it is", {
  timeout: 180_000,
}, async () => {
  writeFiles(site.folder, { "data/pillarline-format": "999\n" });
  const message = /the data folder .*data is in format 999, .*upgrade pillarline/;
  await expectRefusals([...OPEN_BOTH, ...OPEN_FOLDER], site.env, message);
  // Without REDIS_URL, the folder says where Redis is.
  await expectRefusals([OPEN_BOTH[0], "get web1", "inventory add web9 --grains {}"], {}, message);
  expect(await site.run("doctor", ...site.flags)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(message),
  });
  expect(readdirSync(join(site.folder, "data"))).toEqual(["pillarline-format"]);
  expect(await redis.client.dbsize()).toBe(0);
});

test("a running service stops writing when Redis moves to a newer format", { timeout: 180_000 }, async () => {
  const serving = await site.serve();
  await site.published(site.first);
  await redis.client.hset("pillarline:meta", "format", 999);
  const health = await fetch(`${serving.url}/healthz`);
  expect([health.status, await health.text()]).toEqual([503, expect.stringContaining("format 999")]);
  expect((await site.api("pin", { body: {} })).status).toBeGreaterThanOrEqual(500);

  site.repo.commit({ "common.sls": "version: 2" });
  await site.webhook();
  await waitFor("the fetch to be refused", () =>
    /^(?=.*format 999).*(job|fetch) failed/m.test(serving.output.stderr),
  );
  await serving.stop();
  expect((await site.status()).commits).toEqual([site.first]);
  expect(await redis.client.exists("pillarline:pins")).toBe(0);
});

test("a data folder whose format file is damaged is used, and marked again", async () => {
  writeFiles(site.folder, { "data/pillarline-format": "\0\0" });
  expect((await site.sync()).code).toBe(0);
  expect(readFileSync(join(site.folder, "data/pillarline-format"), "utf8")).toMatch(/^\d+\n$/);
});
