import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { jsonLines, runCli } from "../support/cli.js";
import { writeTree } from "../support/compile.js";

const ids = Array.from({ length: 230 }, (_, n) => `m${(n * 7) % 230}`);
const folder = writeTree({
  minions: Object.fromEntries(ids.map((id) => [id, id === "m14" ? {} : { rack: id.length }])),
  files: {
    "pillar/top.sls": "base: {'*': [a]}",
    "pillar/a.sls": "ratio: 1.0\n2: two\nme: {{ grains.id }}\nrack: {{ grains.rack }}\n",
  },
});
afterAll(() => rmSync(folder, { recursive: true }));

const compile = (...flags) =>
  runCli(["compile", "--config", "master.yml", "--inventory", "minions.json", ...flags], { cwd: folder });

test("prints every minion in inventory order, in one process or several, and exits 1 on a failure", async () => {
  const [one, several] = await Promise.all([
    compile("--format", "jsonl"),
    compile("--format", "jsonl", "--jobs", "3"),
  ]);
  expect([one.code, several.code]).toEqual([1, 1]);
  expect(several.stdout).toBe(one.stdout);
  expect(jsonLines(one.stdout).map(({ minion }) => minion)).toEqual(ids);
  expect(one.stdout).toContain(
    '{"minion": "m0", "ok": true, "pillar": {"ratio": 1.0, "2": "two", "me": "m0", "rack": 2}}\n',
  );
});

test("prints YAML for people, with an override on top", async () => {
  const { code, stdout } = await compile("--minion", "m7", "--pillar", "{rack: 9}");
  expect([code, stdout]).toEqual([0, "m7:\n  rack: 9\n  ratio: 1.0\n  2: two\n  me: m7\n"]);
});

test("shows people the line at fault", async () => {
  const { stdout } = await compile("--minion", "m14");
  expect(stdout).toBe(`a.sls:4:10: undefined-value: grains has no key "rack" (minion m14)
  4 | rack: {{ grains.rack }}
    |          ^^^^^^^^^^^
  included from top.sls:1:14
`);
});

test.each([
  [["--config", "absent.yml"], /absent\.yml/],
  [["--config", "broken.yml"], /broken\.yml/],
  [["--inventory", "broken.yml"], /broken\.yml/],
  [["--jobs", "none"], /--jobs/],
  [["--format", "xml"], /--format/],
  [["--minoin", "m1"], /--minion/],
  [["--minion", "db*"], /no minion/],
  [["--pillar", "[1]"], /--pillar/],
])("%j exits 2 with one message", async (flags, message) => {
  writeFileSync(join(folder, "broken.yml"), "a: [1");
  const { code, stdout, stderr } = await compile(...flags);
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});
