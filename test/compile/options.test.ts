// What a request can carry, which the conformance cases have no way to send.
import { expect, test } from "vitest";
import { compileTree, pillarOf } from "../support/compile.js";

const environments = {
  config: { pillar_roots: { base: ["base"], dev: ["dev"] } },
  files: {
    "base/top.sls": "base: {'*': [a]}",
    "dev/top.sls": "dev: {'*': [a]}",
    "base/a.sls": "base: 1",
    "dev/a.sls": "dev: 1",
  },
};

test("a saltenv chooses the pillarenv only with pillarenv_from_saltenv", async () => {
  const [plain] = await compileTree({ ...environments, saltenv: "dev" });
  const config = { ...environments.config, pillarenv_from_saltenv: true };
  const [following] = await compileTree({ ...environments, config, saltenv: "dev" });
  expect([pillarOf(plain), pillarOf(following)]).toEqual([{ base: 1, dev: 1 }, { dev: 1 }]);
});

test("an override comes first in key order, is seen by ext_pillars and wins", async () => {
  const [result] = await compileTree({
    config: { ext_pillar: [{ stack: "s/s.cfg" }] },
    pillarOverride: { db: { port: 9 } },
    files: {
      "pillar/top.sls": "base: {'*': [a]}",
      "pillar/a.sls": "a: 1\ndb: {user: u, port: 1}",
      "s/s.cfg": "s.yml",
      "s/s.yml": "seen: {{ pillar.db.port }}\ndb: {port: 2}",
    },
  });
  expect(JSON.stringify(pillarOf(result))).toBe('{"db":{"port":9,"user":"u"},"a":1,"seen":9}');
});

test.each([
  ["*", { a: { b: 1, c: 2 }, d: 3 }],
  [["a:b", "absent"], { a: { b: 1 } }],
])("extra_minion_data_in_pillar includes %j", async (include, pillar) => {
  const [result] = await compileTree({
    config: { pillar_roots: {}, ext_pillar: [{ extra_minion_data_in_pillar: { include } }] },
    extraMinionData: { a: { b: 1, c: 2 }, d: 3 },
    files: {},
  });
  expect(pillarOf(result)).toEqual(pillar);
});

test("pillar_opts adds the master's options, without grains or our own settings", async () => {
  const config = { ...environments.config, pillar_opts: true, region: "eu", pillarline: {} };
  const { master } = pillarOf((await compileTree({ ...environments, config }))[0]);
  expect(master).toMatchObject({ region: "eu", id: "web1", renderer: "jinja|yaml" });
  expect([master.grains, master.pillarline]).toEqual([undefined, undefined]);
});

test("nodegroups and file_tree match the minion itself, with no master's cache", async () => {
  const results = await compileTree({
    config: {
      pillar_roots: {},
      nodegroups: { fronts: "web*", debian: "G@os:Debian" },
      ext_pillar: [{ nodegroups: { pillar_name: "groups" } }, { file_tree: { root_dir: "$CASE/ft" } }],
    },
    minions: { web1: { os: "Debian" }, db1: {}, "web1/tls": {} },
    files: {
      "ft/nodegroups/debian/tls/ca": "ca\n",
      "ft/nodegroups/debian/tls/key": "shared",
      "ft/hosts/web1/tls/key": "own",
    },
  });
  expect(results.map(pillarOf)).toEqual([
    { groups: ["fronts", "debian"], tls: { ca: "ca", key: "own" } },
    { groups: [] },
    { groups: ["fronts"] },
  ]);
});

test.each([{ renderer_blacklist: ["jinja"] }, { renderer_whitelist: ["yaml"] }])(
  "file_tree never runs a renderer that its own %j forbids",
  async (policy) => {
    const [allowed, forbidden] = await compileTree({
      config: { ext_pillar: [{ file_tree: { root_dir: "$CASE/tree", template: true, ...policy } }] },
      minions: { one: {}, two: {} },
      files: { "tree/hosts/one/a": "#!yaml\nb: 1", "tree/hosts/two/a": "#!jinja|yaml\nb: {{ 1 }}" },
    });
    expect(pillarOf(allowed)).toEqual({ a: { b: 1 } });
    expect(forbidden.errors).toMatchObject([{ code: "unknown-renderer", file: "hosts/two/a", line: 1 }]);
  },
);
