import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type PrivateRedis, startPrivateRedis } from "../../src/pipeline/private-redis/server.js";
import { runCli, type Serving, startServe } from "../support/cli.js";
import { GitRepo, writeFiles } from "../support/git.js";
import { makeSshKey, serveSsh } from "../support/git-servers.js";
import { PROJECT, SALT_VERSIONS, Salt } from "./support/salt.js";

const TOKEN = "the-adapter-token-of-this-test";
const TREE = {
  "top.sls": "{{ saltenv }}:\n  '*':\n    - common\n    - hosts.{{ grains.id }}\n",
  "common.sls": "release: one\nrole: {{ grains.get('role', 'none') }}\n",
  ...Object.fromEntries(
    ["web1", "old1", "salt_master", "switch1", "ssh1"].map((id) => [`hosts/${id}.sls`, `host: ${id}\n`]),
  ),
};
const SHOW =
  "show:\n  test.succeed_without_changes:\n    - name: {{ pillar.host }} has {{ pillar.release }}\n";

// Each test goes on from where the one before it left the masters.
describe.each(SALT_VERSIONS)("the fleet of Salt %s", (version) => {
  const [salt, second] = [new Salt(version), new Salt(version)];
  const repo = new GitRepo(join(salt.folder, "pillar"));
  let redis: PrivateRedis;
  let service: Serving;

  const pillarline = (...args: string[]) => runCli(args, { env: { REDIS_URL: redis.url } });
  const inventory = async () => (await pillarline("inventory", "list")).stdout.split("\n").filter(Boolean);
  const environments = async () =>
    JSON.parse((await pillarline("status", "--format", "json")).stdout).environments;

  async function serve() {
    const flags = ["--config", join(salt.folder, "pillarline.yml"), "--data-dir", join(salt.folder, "data")];
    service = await startServe(flags, {
      env: { REDIS_URL: redis.url, PILLARLINE_ADAPTER_TOKEN: TOKEN },
    });
  }

  async function startMaster(master: Salt, options = {}) {
    const pillarline = { redis_url: redis.url, api_url: service.url, api_token: TOKEN, timeout: 20 };
    await master.configureMaster({
      pillar_roots: { __env__: [join(PROJECT, "saltext/guard")] },
      ext_pillar: [{ pillarline }],
      engines: [{ pillarline: {} }],
      reactor: [{ pretend: [join(salt.states, "react.sls")] }],
      ...options,
    });
    await master.restartMaster();
  }

  const metrics = async () => (await fetch(`${service.url}/metrics`)).text();

  /** The gauges that docs/alerts.yml compares with 0 or 1, where they are not 0. */
  async function firing() {
    const rules = readFileSync(join(PROJECT, "docs/alerts.yml"), "utf8");
    const gauges = [
      ...rules.matchAll(/expr: max(?: by \([^)]*\) )?\((pillarline_\w+)\) (?:> 0|== 1)\n/g),
    ].map(([, name]) => name);
    const lines = (await metrics()).split("\n");
    expect(gauges).toContain("pillarline_minions_failed");
    return lines.filter((line) => gauges.includes(line.split(/[{ ]/)[0]) && !line.endsWith(" 0"));
  }
  const quiet = () => expect.poll(firing, { timeout: 30_000 }).toEqual([]);

  const shown = (result) => Object.values<{ name: string }>(result)[0]?.name ?? result;
  async function orchestrate() {
    const { stdout } = await salt.command("salt-run", "--out=json", "state.orch", "show");
    return JSON.parse(stdout).data.salt_master;
  }

  beforeAll(async () => {
    writeFiles(salt.states, {
      "top.sls": "base:\n  '*': [show]\n",
      "show.sls": SHOW,
      "react.sls": "x:\n  runner.pillar.show_pillar:\n    - minion: web1\n    - role: made-up\n",
    });
    repo.commit(TREE);
    repo.commit({ "hosts/dev1.sls": "host: dev1\n" }, { branch: "dev" });
    const options = { ext_pillar: [{ git: [`__env__ ${repo.url}`] }], git_pillar_update_interval: 1 };
    writeFileSync(join(salt.folder, "pillarline.yml"), JSON.stringify(options));
    redis = await startPrivateRedis({ dataDir: salt.folder });
    await serve();
    await startMaster(salt);
    await Promise.all([salt.startMinion("web1"), salt.startMinion("dev1", { pillarenv: "dev" })]);
  });

  afterAll(async () => {
    await service?.stop();
    await redis?.stop();
    await Promise.all([salt.destroy(), second.destroy()]);
  });

  test("a host that lives on one branch trips no alert, and is refreshed after a push to it", async () => {
    await salt.until("dev1 to be excused", async () => (await environments())[0].excused === 1);
    await quiet();
    repo.commit({ "common.sls": "release: two\n" }, { branch: "dev" });
    await salt.until("dev1's refresh", async () => (await salt.run("dev1", "pillar.raw")).release === "two");
    await salt.kill("dev1");
  });

  test("a branch that was tried and deleted trips no alert", async () => {
    repo.commit({ "common.sls": "release: tried\n" }, { branch: "tried" });
    expect((await salt.run("web1", "pillar.items", "pillarenv=tried")).release).toBe("tried");
    repo.deleteBranch("tried");
    await salt.until("its environment to go", async () => (await environments()).length === 2);
    expect(await firing()).toEqual([]);
  });

  test("a runner inside the master teaches the inventory nothing", async () => {
    const compiles = async () => /^pillarline_on_demand_compiles_total (\d+)/m.exec(await metrics())[1];
    const before = await compiles();
    await salt.command("salt-run", "event.send", "pretend");
    await salt.until("the reactor's runner", async () => (await compiles()) !== before);
    await salt.run("web1", "test.ping");
    expect((await pillarline("inventory", "list", "--format", "json")).stdout).not.toContain("made-up");
  });

  // The proxy of Salt 3008 never gets past its start, with or without the adapter.
  test.runIf(version === "3007")("a proxy minion gets its pillar", async () => {
    repo.commit({ "hosts/switch1.sls": "host: switch1\nproxy: {proxytype: dummy}\n" });
    await salt.until(
      "the push",
      async () => (await environments())[0].commits[0] === repo.git("rev-parse", "master"),
    );
    await salt.startProxy("switch1");
    expect(await salt.run("switch1", "pillar.items")).toMatchObject({ host: "switch1", release: "one" });
    await salt.kill("switch1");
  });

  test("salt-ssh gets its pillar", async () => {
    const key = join(salt.folder, "ssh-key");
    const sshd = await serveSsh(salt.folder, [makeSshKey(key)]);
    try {
      expect(await salt.ssh("ssh1", { ...sshd, key }, "pillar.items")).toMatchObject({
        host: "ssh1",
        release: "one",
      });
    } finally {
      await sshd.stop();
    }
  });

  test("a minion leaves with its last key, of two masters', and its host file can then go", async () => {
    await startMaster(second);
    for (const master of [salt, second]) {
      master.configureMinion("old1");
      expect((await master.call("old1", ["pillar.items"])).host).toBe("old1");
    }
    const hasReported = (master: Salt, has: boolean) =>
      master.until("the engine's report", () => master.keysReported().includes("old1") === has);
    await Promise.all([hasReported(salt, true), hasReported(second, true)]);
    await salt.command("salt-key", "-y", "-d", "old1");
    await hasReported(salt, false);
    expect(await inventory()).toEqual(expect.arrayContaining(["old1", "web1", "dev1"]));

    await second.kill("master");
    await second.command("salt-key", "-y", "-d", "old1");
    await second.restartMaster();
    await second.until("old1 to leave", async () => !(await inventory()).includes("old1"));
    await second.kill("master");
    const commit = repo.commit({ "hosts/old1.sls": null });
    await salt.until("the push", async () => (await environments())[0].commits[0] === commit);
    expect(await inventory()).toEqual(expect.arrayContaining(["web1", "dev1", "ssh1"]));
    await quiet();
  });

  test("with serve stopped, highstate, state.apply NAME and state.orch run, with and without a pillarenv", async () => {
    expect(shown(await orchestrate())).toBe("salt_master has one");
    await salt.until("the master's record", async () => (await pillarline("get", "salt_master")).code === 0);
    await service.stop();
    for (const options of [undefined, { pillarenv: "base" }]) {
      if (options) await startMaster(salt, options);
      expect(shown(await salt.call("web1", ["state.apply"]))).toBe("web1 has one");
      expect(shown(await salt.call("web1", ["state.apply", "show"]))).toBe("web1 has one");
      expect(shown(await orchestrate())).toBe("salt_master has one");
    }
  });
});
