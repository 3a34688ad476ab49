// A path that may not be read is never taken for one that is absent.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { examineDataDir } from "../../src/cli/doctor/files.js";
import { loadConfig } from "../../src/config/load.js";
import { findPrivateRedis } from "../../src/pipeline/private-redis/server.js";
import { checkDataDir } from "../../src/sources/data-folder.js";
import { Clone } from "../../src/sources/git/clone.js";
import { pruneClones } from "../../src/sources/git/prune.js";
import { importGrains } from "../../src/sources/grains/import.js";
import { scratch } from "./scratch.js";

const NOBODY = 65_534;

/** Runs `work` while the folder `locked` may not be entered. Root may enter any, so it steps down. */
async function whileLocked<T>(files, locked: string, work: (folder: string) => T): Promise<Awaited<T>> {
  const folder = scratch({ [`${locked}/file`]: "", ...files });
  const user = process.geteuid();
  chmodSync(folder, 0o755);
  chmodSync(join(folder, locked), 0);
  process.seteuid(user || NOBODY);
  try {
    return await work(folder);
  } finally {
    process.seteuid(user);
    chmodSync(join(folder, locked), 0o700);
  }
}

const load = (folder: string) => loadConfig(join(folder, "master"));

test.each([
  ["a clone", {}, "clone", (folder) => new Clone(join(folder, "clone"), 1000).load()],
  ["the folder of clones", { master: "{}" }, "git", (folder) => pruneClones(load(folder), folder)],
  ["the data folder", {}, "data", (folder) => checkDataDir(join(folder, "data"))],
  ["the private Redis's address", {}, "redis", findPrivateRedis],
  ["an included config", { master: "include: more/file" }, "more", load],
  ["a config included by a pattern", { master: "include: m*e/file" }, "more", load],
])("%s", async (_name, files, locked, work) => {
  await expect(whileLocked(files, locked, work)).rejects.toThrow("permission denied");
});

test("a minion in Salt's cache", async () => {
  const { skipped } = await whileLocked({}, "minions/web1", importGrains);
  expect(skipped.get("web1")).toContain("permission denied");
});

test("doctor's data folder", async () => {
  const finding = await whileLocked({}, "data", (folder) => examineDataDir(join(folder, "data")));
  expect(finding).toMatchObject({ status: "failed", message: expect.stringContaining("permission denied") });
});
