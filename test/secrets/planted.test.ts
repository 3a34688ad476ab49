import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { newStoreKey } from "../../src/store/encryption/store-key.js";
import { Keyring } from "../bridges/keyring.js";
import { Site } from "../pipeline/site.js";
import { jsonLines, runCli, startServe } from "../support/cli.js";
import { dumpRedis } from "../support/dump.js";
import { lacks } from "../support/programs.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";
import { BREAKAGES, gpgBreakages, PYTHON_BREAKAGES, SECRET } from "./breakages.js";

vi.setConfig({ testTimeout: 300_000, hookTimeout: 300_000 });

const redis = useRedis();

const linesWithSecret = (found: string) =>
  found.match(new RegExp(`.{0,200}${SECRET}.{0,40}`, "g"))?.slice(0, 20) ?? [];

async function startReceiver() {
  const bodies: string[] = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => bodies.push(body) && response.end());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { bodies, url: `http://127.0.0.1:${server.address().port}/` };
}

/** Everything that is sent to Redis, including the payloads of jobs that are deleted when they finish. */
async function watchCommands() {
  const commands: string[] = [];
  const monitor = await redis.client.monitor();
  monitor.on("monitor", (_time, args) => commands.push(args.join(" ")));
  onTestFinished(() => monitor.disconnect());
  return commands;
}

test.each([
  ["no store key", ""],
  ["a store key", newStoreKey()],
])("with %s, a secret that breaks rendering shows only in a reveal", async (_with, key) => {
  const keyring = lacks("gpg") ? undefined : new Keyring();
  onTestFinished(() => keyring?.remove());
  const broken = {
    ...BREAKAGES,
    ...(!lacks("python3") && PYTHON_BREAKAGES),
    ...(keyring && gpgBreakages((plaintext) => keyring.encrypt(plaintext))),
  };
  const ids = Object.keys(broken);
  const site = new Site(redis);
  onTestFinished(() => site.close());
  site.configure({ gpg_keydir: keyring?.folder, pillarline: { trusted_remotes: [site.repo.url] } });
  const inventory = {
    healthy: key ? { owner: SECRET } : {},
    ...Object.fromEntries(ids.map((id) => [id, {}])),
  };
  writeFileSync(site.inventory, JSON.stringify(inventory));

  const [receiver, commands] = [await startReceiver(), await watchCommands()];
  const env = {
    ...site.env,
    PILLARLINE_STORE_KEY: key,
    PILLARLINE_VIEWER_TOKEN: "viewer",
    PILLARLINE_NOTIFY_URL: receiver.url,
    PILLARLINE_LOG_LEVEL: "trace",
  };
  const serving = await startServe([...site.flags, "--jobs", "1"], { env });
  onTestFinished(() => serving.stop());
  site.url = serving.url;
  const runs = async () => (await site.api("runs")).body.runs;
  await waitFor("the first run", async () => (await runs()).length > 0);
  const commit = site.repo.commit({
    ...Object.fromEntries(ids.map((id) => [`hosts/${id}.sls`, broken[id]])),
    "hosts/healthy.sls": `password: ${SECRET}\n`,
  });
  await site.webhook();
  const run = await waitFor("the push", async () => (await runs()).find((one) => one.commits[0] === commit));
  const compiling = (await site.api("minions?status=ok")).body.minions;
  expect(compiling.map(({ id }) => id)).toEqual(["healthy"]);
  await waitFor("the notification", () => receiver.bodies.length > 0);

  const view = async (path: string, options = {}) => {
    const { status, body } = await site.api(path, { token: "viewer", ...options });
    expect(status, path).toBe(200);
    return JSON.stringify(body);
  };
  const cli = async (...args: string[]) => Object.values(await runCli(args, { env })).join("\n");
  const shown = [];
  for (const path of ["status", "events", "runs", "failures?warnings=1", "failures?history=1"]) {
    shown.push(await view(path));
  }
  shown.push(await view(`runs/${run.run}/diff`), await view("pillar?minion=healthy"));
  for (const minion of ["healthy", "raise", "tag-and-more"]) {
    shown.push(await view(`explain?minion=${minion}&key=password`));
  }
  for (const minion of ids) shown.push(await view(`pillar?minion=${minion}`));
  for (const minion of ["raise", "computed-duplicate"]) {
    shown.push(await view("compile", { token: "admin", body: { minion, grains: "{}" } }));
  }
  shown.push(await (await fetch(`${site.url}/metrics`)).text(), ...receiver.bodies);
  shown.push(await cli("failures", "--warnings"));
  const records = jsonLines((await runCli(["get", "*", "--format", "jsonl"], { env })).stdout);
  shown.push(JSON.stringify(records.filter(({ ok }) => !ok)));
  expect(linesWithSecret(shown.join("\n"))).toEqual([]);

  expect(records.find(({ ok }) => ok).pillar.password).toBe(SECRET);
  const { failures } = (await site.api("failures?reveal=true&minion=raise")).body;
  expect(failures[0].error.message).toBe(`bad password ${SECRET}`);

  const stored = [...commands, ...(await dumpRedis(redis.client)).split("\n")];
  expect(stored.some((line) => line.includes('"minions":["alias"') || line.includes('"healthy"'))).toBe(true);
  if (key) {
    await redis.client.config("SET", "rdbcompression", "no");
    await redis.client.save();
    const [, folder] = await redis.client.config("GET", "dir");
    stored.push(readFileSync(join(folder, "dump.rdb"), "latin1"));
  }
  // With no key, the files and the healthy minion's own pillar are there in clear, and nothing else is.
  const mayHoldIt = (line: string) => !key && /pillarline:blobs|record:healthy|^eval/i.test(line);
  expect(linesWithSecret(stored.filter((line) => !mayHoldIt(line)).join("\n"))).toEqual([]);
  expect(linesWithSecret(Object.values(await serving.stop()).join("\n"))).toEqual([]);
});
