import { copyFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { CLI, jsonLines, runCli, start } from "../support/cli.js";
import { GIT_ENV, GitRepo, writeFiles } from "../support/git.js";
import { MINIONS, scratch, TOP } from "./support.js";

const CHECKS = "_checks/fleet.yaml";
const PORT = "- name: port\n  key: port\n  schema: {type: integer}\n";

/** A clone of a remote that cannot be reached, as on a laptop with no credentials. */
function clone(files = {}) {
  const folder = scratch();
  const repo = new GitRepo(join(folder, "pillar"));
  const url = `file://${folder}/away/pillar.git`;
  repo.git("remote", "add", "origin", url);
  repo.commit({
    "top.sls": TOP,
    "common.sls": "port: 80\n",
    [CHECKS]: PORT,
    "ci/master.yml": JSON.stringify({ ext_pillar: [{ git: [`master ${url}`] }] }),
    "ci/minions.json": JSON.stringify(MINIONS),
    ...files,
  });
  const run = (name: string, ...flags: string[]) =>
    runCli([name, "--config", "ci/master.yml", "--inventory", "ci/minions.json", ...flags], {
      cwd: repo.path,
    });
  return { folder, repo, run };
}

it("compiles, explains and checks a working copy, or a revision", async () => {
  const { repo, run } = clone();
  writeFiles(repo.path, { "common.sls": "a: 1\nport: '81'\n" });
  const ports = async (...flags: string[]) =>
    jsonLines((await run("compile", "--format", "jsonl", ...flags)).stdout).map(({ pillar }) => pillar.port);
  expect(await ports("--checkout", ".", "--jobs", "2")).toEqual(["81", "81", "81"]);
  expect(await ports("--checkout", ".", "--rev", "HEAD")).toEqual([80, 80, 80]);
  expect((await run("explain", "web1", "port", "--checkout", ".")).stdout).toContain("common.sls:2");
  expect((await run("check", "--checkout", ".")).code).toBe(1);
  expect((await run("check", "--checkout", ".", "--rev", "HEAD")).code).toBe(0);
});

it("takes --rev from the remote, and refuses what is not there", async () => {
  const { folder, repo, run } = clone();
  repo.commit({ "common.sls": "port: a\n" }, { branch: "next" });
  writeFiles(repo.path, {
    "ci/master.yml": JSON.stringify({ ext_pillar: [{ git: [`master ${repo.url}`] }] }),
  });
  expect((await run("check")).code).toBe(0);
  expect((await run("check", "--rev", "next")).code).toBe(1);
  expect(await run("check", "--rev", "nextt")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"next"'),
  });
  const other = new GitRepo(join(folder, "other"));
  expect(await run("check", "--checkout", other.path)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("is not a clone"),
  });
});

it("has a hook that judges what is staged", async () => {
  const { folder, repo } = clone();
  copyFileSync("deploy/git/pre-commit", join(repo.path, ".git/hooks/pre-commit"));
  symlinkSync(CLI, join(folder, "pillarline"));
  const env = { ...GIT_ENV, PATH: `${folder}:${process.env.PATH}` };
  const commit = (...flags: string[]) =>
    start("git", ["commit", "--message", "Change", ...flags], { cwd: repo.path, env }).finished;

  writeFiles(repo.path, { "common.sls": "port: a\n" });
  repo.git("add", "--all");
  writeFiles(repo.path, { "common.sls": "port: 81\n" });
  expect(await commit()).toMatchObject({ code: 1, stderr: expect.stringContaining("port must be integer") });
  expect((await commit("--all")).code).toBe(0);
});

it("diffs new and mended violations, new warnings, and weakened checks", async () => {
  const others =
    "- {name: gone, assert: 'true'}\n- {name: soft, assert: 'true'}\n- {name: name, key: name, schema: true}\n";
  const { repo, run } = clone({
    "ci/master.yml": JSON.stringify({ pillar_roots: { base: [".."] } }),
    [CHECKS]: PORT + others,
  });
  const diff = (format: string) => run("diff", "--format", format);
  writeFiles(repo.path, {
    "common.sls": "port: 'hunter2'\nname: 1.10\n",
    [CHECKS]: `${PORT}${others.replace(/.*gone.*\n/, "").replace("soft,", "soft, level: warning,")}`,
  });
  const { code, stdout } = await diff("json");
  expect([code, JSON.parse(stdout).checks]).toMatchObject([
    1,
    {
      new: [{ check: "port", line: 1 }, { check: "lost-digit" }],
      mended: [{ check: "name", minions: ["web1", "web2", "db1"] }],
      weakened: [
        { check: "gone", how: "it is removed" },
        { check: "soft", how: "it now only warns" },
      ],
    },
  ]);
  for (const format of ["text", "markdown", "github"]) {
    const { stdout: text } = await diff(format);
    expect(text).toMatch(/port must be integer[^]*"gone"/);
    expect(text).not.toContain("hunter2");
  }

  repo.commit({});
  writeFiles(repo.path, { "common.sls": "# Moved.\nport: 'hunter2'\nname: 1.10\n" });
  expect(await diff("text")).toMatchObject({ code: 0, stdout: expect.not.stringContaining("violation") });
  writeFiles(repo.path, {
    "common.sls": "port: 'hunter2'\nname: 1.10\n",
    "_checks/new.yaml": "- {name: new, unique: name}\n",
  });
  expect(await diff("text")).toMatchObject({ code: 1, stdout: expect.stringContaining("1 new violation") });
});
