import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { importGrains } from "../../src/sources/grains/import.js";
import { readInventory } from "../../src/sources/inventory.js";
import { toRepr } from "../../src/values/text.js";
import { runCli } from "../support/cli.js";
import { writeFiles } from "../support/git.js";
import { useRedis } from "../support/redis.js";

// Written by salt.payload.dumps. The first also holds a pillar with a password and a date.
const DATA_3007 = Buffer.from(
  "82a670696c6c617282a870617373776f7264a768756e74657232a164c7184e32303230303130325430303a30303a30302e303030303030" +
    "a6677261696e7387a166cb3ff0000000000000a132a2c3a9a16e9b007fcc80cdffffceffffffffcf8000000000000000ffd0dfd18000" +
    `d280000000d38000000000000000a1788207c0c3c2a162c401ffa173d920${"73".repeat(32)}a16cdc0010${"01".repeat(16)}`,
  "hex",
);
const GRAINS_3008 = Buffer.from("81a26f73a5526f636b79", "hex");

const redis = useRedis();
let folder: string;
beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), "pillarline-import-"))));
afterEach(() => rmSync(folder, { recursive: true }));

async function read(source: string) {
  const { grains, skipped } = await importGrains(join(folder, source));
  return {
    grains: [...grains].map(([id, values]) => `${id} ${toRepr(values)}`),
    skipped: Object.fromEntries(skipped),
  };
}

test("a cache gives its grains with their types and order, the newer layout winning", async () => {
  writeFiles(folder, {
    "minions/old/data.p": DATA_3007,
    "minions/upgraded/data.p": DATA_3007,
    "minions/upgraded/mine.p": "",
    "minions/torn/data.p": DATA_3007.subarray(0, 70),
    "grains/upgraded.p": GRAINS_3008,
  });
  expect(await read(".")).toEqual({
    grains: [
      "old {'f': 1.0, '2': 'é', 'n': [0, 127, 128, 65535, 4294967295, 9223372036854775808, -1, -33, -32768, " +
        "-2147483648, -9223372036854775808], 'x': {7: None, True: False}, 'b': b'\\xff', " +
        `'s': '${"s".repeat(32)}', 'l': [${Array(16).fill(1).join(", ")}]}`,
      "upgraded {'os': 'Rocky'}",
    ],
    skipped: { torn: expect.stringMatching(/torn\/data\.p: it is cut short/) },
  });
});

test.each([
  ['{"a": {"n": 1.0, "s": "}\\"{"}, "b": "Minion did not return. [No response]", "c": {"n": 2}}'],
  ['{\n "a": {"n": 1.0, "s": "}\\"{"}\n}\n{"b": false}{"c": {"n": 2}}\r\n'],
])("job output is read with or without --static: %j", async (output) => {
  writeFiles(folder, { output });
  expect(await read("output")).toEqual({
    grains: [`a {'n': 1.0, 's': '}"{'}`, "c {'n': 2}"],
    skipped: { b: "it did not return its grains" },
  });
});

test.each([
  ["", /output:1: expected the output of salt/],
  ['{"a": {"n": 1}}\nweb1:\n  os: Debian\n', /output:2: expected the output of salt/],
  ['{"a": {"n": 1}}\n{"b": {"n', /output:2: this object is cut short/],
  ['{"a": {"n": 1}}\n{"b":\n{n}}', /output:3: /],
])("other text is refused at its line: %j", async (output, message) => {
  writeFiles(folder, { output });
  await expect(read("output")).rejects.toThrow(message);
});

test("a folder that is no cache, or a missing file, is refused", async () => {
  await expect(read(".")).rejects.toThrow(/found no minions/);
  await expect(read("nothing")).rejects.toThrow(/no such file/);
});

test("the command writes an inventory file with no pillar in it", async () => {
  writeFiles(folder, { "cache/minions/web1/data.p": DATA_3007 });
  const { code } = await runCli(["inventory", "import", "cache", "--output", "minions.json"], {
    cwd: folder,
  });
  expect(code).toBe(0);
  expect(readFileSync(join(folder, "minions.json"), "utf8")).not.toContain("hunter2");
  expect(readInventory(join(folder, "minions.json"))).toMatchObject([
    { id: "web1", grains: expect.stringContaining("1.0") },
  ]);
});

test("the command stores what it can, and exits 1 for a minion that it skipped", async () => {
  const env = { REDIS_URL: redis.url };
  const imported = await runCli(["inventory", "import", "-"], {
    env,
    input: '{"a": {"n": 1}}\n{"b": false}',
  });
  expect(imported).toMatchObject({ code: 1, stderr: expect.stringContaining("skipped b") });
  expect((await runCli(["inventory", "list"], { env })).stdout).toBe("a\n");
});
