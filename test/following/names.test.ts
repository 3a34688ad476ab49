import { describe, expect, it } from "vitest";
import { fleetOf, version } from "../gate/fleet.js";
import { jsonLines } from "../support/cli.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";

const redis = useRedis();
const REQUESTS = [{}, { saltenv: "base" }, { pillarenv: "base" }, { pillarenv: "base", saltenv: "base" }];
const records = () => redis.client.keys("pillarline:record:*");
const NAMED = "{% set env = opts.pillarenv or 'none' %}\nenv: {{ env }}\n";

describe("requests that cannot differ", () => {
  it.each([
    ["one branch", (url) => ({ ext_pillar: [{ git: [`master ${url}`] }] })],
    ["a branch for each pillarenv", (url) => ({ ext_pillar: [{ git: [`__env__ ${url}`] }] })],
    ["a configured pillarenv", () => ({ pillarenv: "base" })],
    ["pillarenv_from_saltenv", () => ({ pillarenv_from_saltenv: true })],
  ])("share one record after a sync alone, with %s", async (_what, options) => {
    const fleet = fleetOf(redis, 2);
    fleet.configure(options(fleet.repo.url));
    expect((await fleet.sync()).code).toBe(0);
    for (const opts of REQUESTS)
      expect(await fleet.ask(1, { opts })).toEqual({ pillar: { version: 1, number: 1 }, label: null });
    expect(await records()).toHaveLength(2);
    const got = await fleet.run("get", "m*", "--pillarenv", "base", "--saltenv", "base", "--format", "jsonl");
    expect(jsonLines(got.stdout).map(({ pillar }) => pillar)).toEqual(fleet.pillarsAt(1));
  });

  it("share a branch that is compiled on demand, and a saltenv that was asked for", async () => {
    const fleet = fleetOf(redis, 1, { "top.sls": "{{ saltenv }}:\n  '*': [common]\n" });
    fleet.repo.commit({ "common.sls": version(2) }, { branch: "dev" });
    fleet.configure({ ext_pillar: [{ git: [`__env__ ${fleet.repo.url}`] }] });
    const serving = await fleet.open();
    const requests = [
      { pillarenv: "dev", saltenv: "base" },
      { pillarenv: "dev" },
      { pillarenv: "base", saltenv: "x" },
    ];
    const versions = async () => {
      const found = [];
      for (const opts of requests) found.push((await fleet.ask(0, { opts })).pillar.version);
      return found;
    };
    expect(await versions()).toEqual([2, 2, 1]);
    await fleet.fresh(undefined, "dev");
    await serving.stop();
    expect(await versions()).toEqual([2, 2, 1]);
    expect(await records()).toHaveLength(2);
  });

  it("part ways in the step that publishes a config under which they differ", async () => {
    const fleet = fleetOf(redis, 1, { "top.sls": "{{ saltenv }}:\n  '*': [common]\n" });
    fleet.repo.commit({ "common.sls": version(2) }, { branch: "dev" });
    await fleet.sync();
    const versionFor = async (opts) => (await fleet.ask(0, { opts })).pillar.version;
    expect(await versionFor({ pillarenv: "base" })).toBe(1);
    fleet.configure({ ext_pillar: [{ git: [`master ${fleet.repo.url}`, `dev ${fleet.repo.url}`] }] });
    await fleet.sync();
    const found = [];
    for (const opts of [...REQUESTS, { pillarenv: "dev", saltenv: "base" }])
      found.push(await versionFor(opts));
    expect(found).toEqual([2, 2, 1, 1, 2]);

    fleet.configure({});
    await fleet.sync();
    expect(await versionFor({ pillarenv: "base", saltenv: "base" })).toBe(1);
    expect(await records()).toHaveLength(1);
  });
});

describe("a tree that reads the request's names", () => {
  it("gives each its own pillar from the start, under a store key too", async () => {
    const fleet = fleetOf(redis, 1, { "common.sls": NAMED });
    const store_key = (await fleet.run("key", "new")).stdout.trim();
    fleet.variables = { PILLARLINE_STORE_KEY: store_key };
    await fleet.sync();
    const found = [];
    for (const opts of REQUESTS) found.push((await fleet.ask(0, { opts, store_key })).pillar.env);
    expect(found).toEqual(["none", "none", "base", "base"]);
    expect((await fleet.run("get", "m0", "--pillarenv", "base")).stdout).toContain("env: base");
  });

  it("keeps a new name ready, and counts a failure only under the names that are asked for", async () => {
    const fleet = fleetOf(redis, 2, { "common.sls": "env: {{ opts.pillarenv or 'none' }}\n" });
    const serving = await fleet.open();
    await fleet.push({ "common.sls": "{% if opts.pillarenv %}{{ nothing }}{% endif %}\na: 1\n" });
    expect((await fleet.fresh()).failed).toBe(0);
    expect((await fleet.ask(1, { opts: { pillarenv: "base" } })).error).toContain("undefined-value");
    await fleet.until("the failure to count", ({ failed }) => failed === 1);
    const [failure] = (await fleet.api("failures")).body.failures;
    expect(failure).toMatchObject({ minions: ["m1"], pillarenv: "base" });
    expect(failure.reproduce).toContain("--pillarenv base");

    await fleet.push({ "common.sls": NAMED });
    const opts = { pillarenv: "base", saltenv: "other" };
    expect((await fleet.ask(0, { opts })).pillar).toEqual({ env: "base" });
    await waitFor("its record", () => fleet.record("m0", "base:other"));
    await serving.stop();
    expect((await fleet.ask(0, { opts })).pillar).toEqual({ env: "base" });
  });

  it.each([
    [
      "a section for another environment",
      { "top.sls": "base:\n  '*': [common]\ndev:\n  '*': [common]\n" },
      {},
    ],
    ["config.get", { "common.sls": "a: {{ salt['config.get']('pillarenv') or 'none' }}\n" }, {}],
    ["the whole of opts", { "common.sls": "a: {{ opts.items() | list | string | md5 }}\n" }, {}],
    ["pillar_opts", {}, { pillar_opts: true }],
    ["the strategy none", {}, { pillar_source_merging_strategy: "none" }],
  ])("gets what compile gives for each, with %s", async (_what, files, options) => {
    const fleet = fleetOf(redis, 1, files);
    fleet.configure(options);
    await fleet.sync();
    for (const request of REQUESTS) {
      const flags = [
        ...Object.entries(request).flatMap(([name, env]) => [`--${name}`, env]),
        "--format",
        "jsonl",
      ];
      const outcome = async (...args) => {
        const [{ ok, pillar }] = jsonLines((await fleet.run(...args, ...flags)).stdout);
        return { ok, pillar };
      };
      expect(await outcome("get", "m0")).toEqual(await outcome("compile", ...fleet.flags));
    }
  });
});
