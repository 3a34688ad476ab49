import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type PrivateRedis, startPrivateRedis } from "../../src/pipeline/private-redis/server.js";
import { jsonLines, runCli, type Serving, startServe } from "../support/cli.js";
import { GitRepo, writeFiles } from "../support/git.js";
import { PROJECT, SALT_VERSIONS, Salt } from "./support/salt.js";

const TOKEN = "the-adapter-token-of-this-test";
const MINIONS = ["canary", "web1", "web2"];
const STATE = "start:\n  test.{{ 'succeed' if pillar.port > 0 else 'fail' }}_without_changes: []\n";

describe.each(SALT_VERSIONS)("a rollout under Salt %s", (version) => {
  const salt = new Salt(version);
  const repo = new GitRepo(join(salt.folder, "pillar"));
  let redis: PrivateRedis;
  let service: Serving;

  const pillarline = async (...args: string[]) =>
    (await runCli(args, { env: { REDIS_URL: redis.url } })).stdout;
  const status = async () => JSON.parse(await pillarline("status", "--format", "json")).environments[0];
  const everyone = async (...args: string[]) =>
    JSON.parse((await salt.command("salt", "--timeout=120", "--out=json", "--static", "*", ...args)).stdout);
  /** What each minion has in memory, which only a refresh changes. */
  const hold = (...ports: number[]) =>
    salt.until(`the ports ${ports.join()}`, async () => {
      const pillars = await everyone("pillar.raw");
      return MINIONS.every((id, n) => pillars[id].port === ports[n]);
    });
  const passes = async (id: string) =>
    Object.values<{ result: boolean }>(await salt.run(id, "state.apply"))[0].result;

  beforeAll(async () => {
    writeFiles(salt.states, { "top.sls": "base:\n  '*': [app]\n", "app.sls": STATE });
    repo.commit({ "top.sls": "base:\n  '*': [common]\n", "common.sls": "port: 80\n" });
    const config = join(salt.folder, "pillarline.yml");
    const rollout = [{ target: "canary", wait_seconds: 1, wait_for_states: true }];
    writeFileSync(
      config,
      JSON.stringify({
        ext_pillar: [{ git: [`master ${repo.url}`] }],
        git_pillar_update_interval: 1,
        pillarline: { rollout },
      }),
    );
    redis = await startPrivateRedis({ dataDir: salt.folder });
    service = await startServe(["--config", config, "--data-dir", join(salt.folder, "data")], {
      env: { REDIS_URL: redis.url, PILLARLINE_ADAPTER_TOKEN: TOKEN },
    });
    await salt.configureMaster({
      pillar_roots: { __env__: [join(PROJECT, "saltext/guard")] },
      ext_pillar: [
        { pillarline: { redis_url: redis.url, api_url: service.url, api_token: TOKEN, timeout: 20 } },
      ],
      engines: [{ pillarline: {} }],
    });
    await salt.restartMaster();
    await Promise.all(MINIONS.map((id) => salt.startMinion(id)));
  });

  afterAll(async () => {
    await service?.stop();
    await redis?.stop();
    await salt.destroy();
  });

  test("a value that breaks a state reaches the canary alone, and is taken back by itself", async () => {
    expect(await passes("canary")).toBe(true);
    repo.commit({ "common.sls": "port: -1\n" });
    await hold(-1, 80, 80);
    expect(await passes("web1")).toBe(true);
    expect((await status()).rollout).toMatchObject({
      stage: 1,
      minions: 1,
      waiting: 2,
      states: { silent: 1 },
    });

    expect(await passes("canary")).toBe(false);
    await hold(80, 80, 80);
    expect(await status()).toMatchObject({
      rollout: null,
      stale: expect.stringContaining("fails a state run that passed before"),
    });
    expect(jsonLines(await pillarline("events", "--format", "jsonl"))).toContainEqual(
      expect.objectContaining({ action: "abort", actor: "pillarline" }),
    );
  });

  test("a good push goes through by itself", async () => {
    const commit = repo.commit({ "common.sls": "port: 8080\n" });
    await hold(8080, 80, 80);
    expect(await passes("canary")).toBe(true);
    await hold(8080, 8080, 8080);
    expect(await status()).toMatchObject({ rollout: null, stale: null, commits: [commit] });
  });
});
