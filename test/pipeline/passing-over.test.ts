// An edit compiles only the minions that it may change, and leaves in Redis what a first run would.
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { Renderers } from "../../src/compile/render/renderers.js";
import { keys } from "../../src/store/keys.js";
import { readHistory } from "../../src/store/reporting/history.js";
import { scratch } from "../sources/scratch.js";
import { GitRepo, writeFiles } from "../support/git.js";
import { lacks } from "../support/programs.js";
import { useRedis } from "../support/redis.js";
import { closeRenderers } from "./in-process.js";
import { publish } from "./publish.js";

vi.mock("../../src/pipeline/render/pool.js", () => import("./in-process.js"));

const redis = useRedis();
afterEach(async () => {
  vi.restoreAllMocks();
  closeRenderers();
  await redis.client.flushall();
});

const MINIONS = Object.fromEntries(
  ["web1", "web2", "web3", "db1", "db2", "db3"].map((id) => [id, { os: id < "w" ? "Rocky" : "Debian" }]),
);
const TOP = "base:\n  '*': [a]\n";
const OWN_TOP = `${TOP}  'own-{{ grains.id }}': [b]\n`;
const BY_OS = "{% if grains.os == 'Rocky' %}";

function siteOf(files, { pillarline = {}, ...config } = {}) {
  const master = {
    pillar_roots: { base: ["p"] },
    ...config,
    pillarline: { brake: { enabled: false }, ...pillarline },
  };
  const folder = scratch({ "master.yml": JSON.stringify(master) });
  writeFiles(join(folder, "p"), { "top.sls": TOP, "b.sls": "b: 1\n", ...files });
  return folder;
}

async function stored(folder) {
  const records = await publish(redis, folder, MINIONS);
  // The last good shape is all that an entry has of the past.
  const entries = Object.entries(await redis.client.hgetall(keys.of(":", "index")))
    .map(([minion, entry]) => [minion, ...entry.split(" ").toSpliced(5, 1)].join(" "))
    .sort();
  return { records, entries, causes: await redis.client.hgetall(keys.of(":", "causes")) };
}

/** How many minions the edit compiles. What it leaves must be what an empty Redis and a new process get. */
async function recompiledBy(folder, edit) {
  await publish(redis, folder, MINIONS);
  if (typeof edit === "function") edit();
  else writeFiles(join(folder, "p"), edit);
  const incremental = await stored(folder);
  const [{ recompiled }] = await readHistory(redis.store, ":");
  closeRenderers();
  await redis.client.flushall();
  rmSync(join(folder, "data"), { recursive: true, force: true });
  expect(incremental).toEqual(await stored(folder));
  return recompiled;
}

const IMPORTS = "{% from 'lib.jinja' import v %}a: {{ v }}\n";
const ALIASES = `s: &s {{ 'x' * 1000000 }}\nl: [${Array(600).fill("*s").join()}]\n`;
const MANY = Object.fromEntries(Array.from({ length: 12 }, (_, n) => [`many/f${n}.sls`, `f${n}: 1\n`]));
const commented = (files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path, `# c\n${text}`]));

test.each([
  ["a comment", { "a.sls": "a: 1\n" }, { "a.sls": "# Why.\n\na: 1\n" }, 1],
  ["another style", { "a.sls": "a: [x, 1]\n" }, { "a.sls": "a:\n  - 'x'\n  - {{ 2 - 1 }}\n" }, 1],
  [
    "a comment beside a grain",
    { "a.sls": "a: {{ grains.os }}\n" },
    { "a.sls": "a: {{ grains.os }} # c\n" },
    2,
  ],
  [
    "a comment in an import",
    { "a.sls": IMPORTS, "lib.jinja": "{% set v = 1 %}" },
    { "lib.jinja": "{# c #}{% set v = 1 %}" },
    1,
  ],
  ["comments in many files", { "a.sls": "include: ['many.*']\n", ...MANY }, commented(MANY), 1],
  [
    "a value among many files",
    { "a.sls": "include: ['many.*']\n", ...MANY },
    { ...commented(MANY), "many/f9.sls": "f9: 2\n" },
    6,
  ],
  [
    "a value for one group",
    { "a.sls": `a: ${BY_OS}1{% else %}1{% endif %}\n` },
    { "a.sls": `a: ${BY_OS}2{% else %}1{% endif %}\n` },
    4,
  ],
  ["a value", { "a.sls": "a: 1\n" }, { "a.sls": "a: 2\n" }, 6],
  ["a type", { "a.sls": "a: 1\n" }, { "a.sls": "a: 1.0\n" }, 6],
  ["the order of keys", { "a.sls": "a: 1\nb: 2\n" }, { "a.sls": "b: 2\na: 1\n" }, 6],
  ["a grain that is now read", { "a.sls": "a: 1\n" }, { "a.sls": "a: {{ grains.get('x', 1) }}\n" }, 6],
  ["a file that is now read", { "a.sls": "a: 1\n", "lib.jinja": "{% set v = 1 %}" }, { "a.sls": IMPORTS }, 6],
  [
    "a comment in text that is printed",
    { "a.sls": "{% import_text 't' as t %}a: {{ t | json }}\n", t: "x" },
    { t: "# c\nx" },
    6,
  ],
  [
    "a value for one id",
    { "a.sls": "a: {{ grains.id == 'none' }}\n" },
    { "a.sls": "a: {{ grains.id == 'db2' }}\n" },
    6,
  ],
  [
    "an alias in place of a copy",
    { "top.sls": "base: {'*': [a, c]}", "a.sls": "x: {k: 1}\ny: {k: 1}\n", "c.sls": "x: {more: 2}\n" },
    { "a.sls": "x: &x {k: 1}\ny: *x\n" },
    6,
  ],
  [
    "a target for one host",
    { "top.sls": OWN_TOP, "a.sls": "a: 1\n" },
    { "top.sls": `${OWN_TOP}  db2: [b]\n` },
    1,
  ],
  [
    "a comment in the top file",
    { "top.sls": OWN_TOP, "a.sls": "a: 1\n" },
    { "top.sls": `# c\n${OWN_TOP}` },
    0,
  ],
  [
    "an optional name for one host",
    { "a.sls": "a: 1\n" },
    { "top.sls": `${TOP}  db2: [{ignore_missing: true}, gone]\n` },
    1,
  ],
  [
    "a target and a comment",
    { "a.sls": "a: 1\n" },
    { "top.sls": `${TOP}  web2: [b]\n`, "a.sls": "# c\na: 1\n" },
    [1, 2],
  ],
  [
    "a target on a grain that was not read",
    { "a.sls": "a: 1\n" },
    { "top.sls": `${TOP}  'G@rack:7': [b]\n` },
    6,
  ],
  [
    "the order of names",
    { "top.sls": "base: {'*': [a, b]}", "a.sls": "a: 1\n" },
    { "top.sls": "base: {'*': [b, a]}" },
    6,
  ],
  [
    "a name that is no longer optional",
    { "top.sls": "base: {'*': [a, gone], none: [{ignore_missing: true}, gone]}", "a.sls": "a: 1\n" },
    { "top.sls": "base: {'*': [a, gone]}" },
    6,
  ],
  [
    "an include that is no longer optional",
    { "top.sls": `${TOP}  none: [{ignore_missing: true}, gone]\n`, "a.sls": "include: [gone]\na: 1\n" },
    { "top.sls": TOP },
    6,
  ],
  [
    "a name from a glob that is no longer optional",
    {
      "top.sls": "base: {'*': [a, 'x.*'], none: [{ignore_missing: true}, x.v1.2]}",
      "a.sls": "a: 1\n",
      "x/v1.2.sls": "x: 1\n",
    },
    { "top.sls": "base: {'*': [a, 'x.*']}" },
    6,
  ],
  [
    "a comment beside a long text with many aliases",
    { "top.sls": "base: {'*': [a, c]}", "a.sls": ALIASES, "c.sls": "l: 1\ns: 1\n" },
    { "a.sls": `# c\n${ALIASES}` },
    1,
  ],
  [
    "a top file that changes the grains",
    { "top.sls": `{% do grains.update({'n': 1}) %}${TOP}`, "a.sls": "a: {{ grains.n }}\n" },
    { "top.sls": `{% do grains.update({'n': 2}) %}${TOP}` },
    6,
  ],
  [
    "an import of the top file and an SLS",
    { "top.sls": `{% import 'lib.jinja' as lib %}${TOP}`, "a.sls": IMPORTS, "lib.jinja": "{% set v = 1 %}" },
    { "lib.jinja": "{% set v = 2 %}" },
    6,
  ],
  ["a line above an error", { "a.sls": "a: {{ nothing }}\n" }, { "a.sls": "# c\na: {{ nothing }}\n" }, 6],
  [
    "a line above a broken include",
    { "a.sls": "include: [c]\n", "c.sls": "c: {{ nothing }}\n" },
    { "a.sls": "# c\ninclude: [c]\n" },
    6,
  ],
  [
    "a line above a warning",
    { "top.sls": "base: {'*': [a, 7]}", "a.sls": "a: 1\n" },
    { "top.sls": "# c\nbase: {'*': [a, 7]}" },
    6,
  ],
  [
    "a line above a value that a check warns of",
    {
      "a.sls": "a: 1\n",
      "_checks/c.yaml": "- {name: text, key: a, schema: {type: string}, level: warning}\n",
    },
    { "a.sls": "# c\na: 1\n" },
    6,
  ],
])("%s", async (_what, files, edit, expected) => {
  expect([expected].flat()).toContain(await recompiledBy(siteOf(files), edit));
});

test("a class's comment compiles one node", async () => {
  const nodes = Object.fromEntries(Object.keys(MINIONS).map((id) => [`nodes/${id}.yml`, "classes: [c]\n"]));
  const config = { ext_pillar: [{ saltclass: [{ path: "p" }] }] };
  const folder = siteOf({ "a.sls": "a: 1\n", "classes/c.yml": "pillars: {c: 1}\n", ...nodes }, config);
  expect(await recompiledBy(folder, { "classes/c.yml": "# c\npillars: {c: 1}\n" })).toBe(1);
});

test("with ext_pillar_first, a new target sees what the ext_pillars gave", async () => {
  const config = { ext_pillar_first: true, ext_pillar: [{ stack: "p/stack.cfg" }] };
  const folder = siteOf({ "a.sls": "a: 1\n", "stack.cfg": "s.yml\n", "s.yml": "tier: gold\n" }, config);
  expect(await recompiledBy(folder, { "top.sls": `${TOP}  'I@tier:gold': [b]\n` })).toBe(6);
});

const loop = (count) => `{% for n in range(${count}) %}{% endfor %}`;

test("a minion near the limit of steps is not passed over", async () => {
  const files = {
    "top.sls": `${TOP}  db3: [slow]\n`,
    "a.sls": `${loop(950)}a: 1\n`,
    "slow.sls": `${loop(7500)}s: 1\n`,
  };
  const folder = siteOf(files, { pillarline: { limits: { steps: 10_000 } } });
  expect((await publish(redis, folder, MINIONS)).at(-1).status).toBe("ok");
  expect(await recompiledBy(folder, { "a.sls": `${loop(1750)}a: 1\n` })).toBe(2);
  expect((await publish(redis, folder, MINIONS)).at(-1).status).toBe("failed");
});

test("a render that takes far more steps counts as changed, so that they cannot add up unseen", async () => {
  const folder = siteOf({ "a.sls": "a: 1\n" });
  expect(await recompiledBy(folder, { "a.sls": `${loop(5000)}a: 1\n` })).toBe(6);
});

test.skipIf(lacks("python3")).each([
  ["the top file", { "top.sls": `{% set n = salt['m.f']() %}${OWN_TOP}` }],
  ["another SLS", { "top.sls": "base: {'*': [c, a]}", "c.sls": "c: {{ salt['m.f']() }}\n" }],
])("a Python helper that %s has loaded counts for later files too", async (_first, files) => {
  const module = "import h\n\ndef f():\n    return 1\n\ndef g():\n    return h.X\n";
  const code = { "_modules/m.py": module, "_utils/h.py": "X = 'old'\n", "a.sls": "a: {{ salt['m.g']() }}\n" };
  const folder = siteOf({ ...code, ...files }, { pillarline: { pure_functions: ["m.*"] } });
  // Each is the first of its process, and so renders every file itself.
  const two = { web1: {}, web2: {} };
  await publish(redis, folder, { web1: {} });
  closeRenderers();
  await publish(redis, folder, two);
  writeFiles(join(folder, "p"), { "_utils/h.py": "X = 'new'\n" });
  expect((await publish(redis, folder, two)).map(({ pillar }) => JSON.parse(pillar).a)).toEqual([
    "new",
    "new",
  ]);
});

test("a link that comes to lead to a guarded file is checked for everyone", async () => {
  const check = "- {name: guarded, file: secret.sls, only: 'not db2', level: warning}\n";
  const folder = siteOf({ "open.sls": "a: 1\n", "secret.sls": "a: 1\n", "_checks/c.yaml": check });
  const link = join(folder, "p/a.sls");
  symlinkSync("open.sls", link);
  const relink = () => {
    rmSync(link);
    symlinkSync("secret.sls", link);
  };
  expect(await recompiledBy(folder, relink)).toBe(6);
});

test("a name that moves from one remote's top file to another's is a change", async () => {
  const folder = scratch();
  const [one, two] = ["one", "two"].map((name) => new GitRepo(join(folder, name)));
  one.commit({ "top.sls": TOP, "a.sls": "a: 1\n" });
  two.commit({ "top.sls": "base: {none: [a]}", "a.sls": "a: 2\n" });
  const git = [`master ${one.url}`, `master ${two.url}`];
  writeFiles(folder, { "master.yml": JSON.stringify({ ext_pillar: [{ git }], git_pillar_includes: false }) });
  const move = () => {
    one.commit({ "top.sls": "base: {none: [a]}" });
    two.commit({ "top.sls": TOP });
  };
  expect(await recompiledBy(folder, move)).toBe(6);
});

test("an error in an untouched file is laid to the new commit", async () => {
  const folder = scratch();
  const repo = new GitRepo(join(folder, "repo"));
  repo.commit({ "top.sls": "base: {'*': [a, b]}", "a.sls": "a: 1\n", "b.sls": "b: {{ nothing }}\n" });
  writeFiles(folder, { "master.yml": JSON.stringify({ ext_pillar: [{ git: [`master ${repo.url}`] }] }) });
  expect(await recompiledBy(folder, () => repo.commit({ "a.sls": "a: 2\n" }))).toBe(6);
});

test("a new error quotes from files that the push has not touched", async () => {
  const folder = scratch();
  const repo = new GitRepo(join(folder, "repo"));
  const files = {
    "a.sls": "{% include 'list.jinja' %}",
    "list.jinja": "include: [gone]\n",
    "gone.sls": "g: 1\n",
  };
  repo.commit({ "top.sls": TOP, ...files });
  const config = { ext_pillar: [{ git: [`master ${repo.url}`] }], pillarline: { brake: { enabled: false } } };
  writeFiles(folder, { "master.yml": JSON.stringify(config) });
  expect(await recompiledBy(folder, () => repo.commit({ "gone.sls": null }))).toBe(6);
});

test("a push renders no file again that it has not touched", async () => {
  const folder = siteOf({
    "top.sls": "base: {'*': [a, b, c]}",
    "a.sls": "a: 1\n",
    "c.sls": IMPORTS,
    "lib.jinja": "{% set v = 1 %}",
  });
  await publish(redis, folder, MINIONS);
  const render = vi.spyOn(Renderers.prototype, "render");
  writeFiles(join(folder, "p"), { "a.sls": "a: 2\n", "lib.jinja": "{% set v = 3 %}" });
  const [{ pillar }] = await publish(redis, folder, MINIONS);
  expect(JSON.parse(pillar)).toEqual({ a: 3, b: 1 });
  expect(render.mock.calls.map(([{ file }]) => file.path)).toEqual(["a.sls", "c.sls"]);
});
