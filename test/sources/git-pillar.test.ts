import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createBridges } from "../../src/bridges/index.js";
import { Compiler } from "../../src/compile/compiler.js";
import { treesNeeded } from "../../src/compile/selection.js";
import { openSnapshot } from "../../src/sources/snapshot.js";
import { Dict } from "../../src/values/dict.js";
import { printValue } from "../../src/values/json/print.js";
import { parseJson } from "../../src/values/json/read.js";
import { loadYaml } from "../../src/yaml/load.js";
import { GitRepo } from "../support/git.js";
import { configOf } from "./scratch.js";

const read = (name: string) => readFileSync(new URL(name, import.meta.url), "utf8");
const { repos, cases } = JSON.parse(printValue(loadYaml(read("git-pillar.yaml"))));
const rows = read("git-pillar.jsonl").trim().split("\n").map(parseJson);
const recorded = new Map(rows.map((row) => [row.get("name"), row.get("pillars")]));

const folder = mkdtempSync(join(tmpdir(), "pillarline-test-"));
afterAll(() => rmSync(folder, { recursive: true }));
beforeAll(() => {
  for (const [name, steps] of Object.entries(repos)) {
    const repo = new GitRepo(join(folder, name));
    for (const { branch, files, tag, annotated } of steps) {
      if (tag === undefined) repo.commit(files, { branch });
      else repo.git("tag", ...(annotated ? ["--message", "Release"] : []), tag);
    }
  }
});

test.each(cases)("$name", async ({ name, config: text, pillarenv, fails }) => {
  const config = configOf(text.replaceAll("$REPOS", `file://${folder}`).replaceAll("$CASE", folder));
  const snapshot = await openSnapshot(config, treesNeeded(config, { pillarenv }), {
    dataDir: join(folder, "data"),
  });
  const compiler = new Compiler({ config, snapshot, pillarenv, bridges: createBridges(config) });

  for (const [id, pillar] of recorded.get(name).entries()) {
    const result = compiler.compile({ id, grains: new Dict() });
    if (fails !== undefined) {
      expect(pillar, "Salt lets this pass").not.toBeNull();
      expect(result.errors?.map(({ code }) => code)).toEqual([fails]);
    } else if (pillar === null) expect(result.ok).toBe(false);
    else expect(result.ok ? printValue(result.pillar) : result.errors).toEqual(printValue(pillar));
  }
});
