import { afterEach, beforeEach, expect, it } from "vitest";
import { connect } from "../../src/store/redis/connection.js";
import { Site } from "../pipeline/site.js";
import { runCli } from "../support/cli.js";
import { useRedis } from "../support/redis.js";

const redis = useRedis();
let site: Site;
beforeEach(() => void (site = new Site(redis)));
afterEach(() => site.close());

async function issuedUrl(REDIS_URL: string) {
  const words = ["token", "issue", "--minion", "web1", "--format", "json"];
  return JSON.parse((await runCli(words, { env: { REDIS_URL } })).stdout).redisUrl;
}

it.each([
  "redis://boss:hunter%40two@HOST/3",
  "redis://HOST/3?username=boss&password=hunter%40two",
  "redis://HOST?username=boss&password=hunter@two&db=3",
])("a minion's URL keeps the server and database of %s, and none of its login", async (url) => {
  await redis.client.acl("SETUSER", "boss", "on", ">hunter@two", "~*", "&*", "+@all");
  const issued = await issuedUrl(url.replace("HOST", new URL(redis.url).host));
  expect(issued).not.toMatch(/boss|hunter|two/);
  const minion = await connect(issued);
  minion.disconnect();
  expect(minion.options).toMatchObject({ username: "pillarline-minion-web1", db: 3 });
});

it("get tells a minion's user that a pillarenv is not published", async () => {
  await site.sync();
  const env = { REDIS_URL: await issuedUrl(redis.url) };
  expect(await runCli(["get", "web1", "--pillarenv", "typo"], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("pillarenv typo is not published"),
  });
});
