// Runs the shell steps of the pull request workflow, with a stand-in for gh.
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { printValue } from "../../src/values/json/print.js";
import { loadYaml } from "../../src/yaml/load.js";
import { scratch } from "../sources/scratch.js";
import { CLI } from "../support/cli.js";
import { type Files, GitRepo, writeFiles } from "../support/git.js";
import { PROJECT, shell, succeed, useFolder } from "./support.js";

const FILE = join(PROJECT, "deploy/github/pillar-diff.yml");
const steps = JSON.parse(printValue(loadYaml(readFileSync(FILE, "utf8")))).jobs.diff.steps.filter(
  ({ run }) => run,
);
const [install, compare, comment] = steps;
const temp = useFolder();

function runStep(step, cwd: string, values = {}) {
  const context = {
    "github.token": "token",
    "github.repository": "ops/pillar",
    "github.event.pull_request.number": "7",
    ...values,
  };
  const own = Object.entries(step.env ?? {}).map(([name, text]) => [name, context[text.slice(4, -3)]]);
  const env = {
    RUNNER_TEMP: temp,
    GITHUB_STEP_SUMMARY: join(temp, "summary.md"),
    PATH: `${temp}/bin:${process.env.PATH}`,
  };
  return shell(step.run, { cwd, env: { ...env, ...Object.fromEntries(own) } });
}

beforeAll(async () => {
  writeFiles(temp, { "bin/gh": '#!/bin/sh\necho "$@"\nfor file; do :; done\ncat "$file"\n' });
  chmodSync(join(temp, "bin/gh"), 0o755);
  expect((await runStep(install, temp)).stderr).toContain("set the repository variable");
  // A package that hands over to the built program. install.test.ts installs the real one, which takes far longer.
  const source = new GitRepo(join(temp, "source"));
  source.commit({
    "package.json": '{"name": "pillarline", "version": "0.0.0", "bin": "main.mjs"}',
    "main.mjs": `#!/usr/bin/env node\nimport ${JSON.stringify(CLI)};\n`,
  });
  const installed = await runStep(install, temp, { "vars.PILLARLINE_SOURCE": `git+${source.url}` });
  expect(installed.code, installed.stderr).toBe(0);
});

/** Checks out a pull request as actions/checkout does, and gives what the job printed and posted. */
async function review(master: (url: string) => object, change: Files) {
  const folder = scratch();
  const repo = new GitRepo(join(folder, "origin"));
  repo.commit({
    "ci/master.yml": JSON.stringify(master(repo.url)),
    "ci/minions.json": '{"web1": {}}',
    "top.sls": "base: {'*': [a]}",
    "a.sls": "password: first-secret",
  });
  const branch = "$(touch${IFS}ran)";
  repo.commit(change, { branch, message: "`touch ran`" });
  repo.git("switch", "--quiet", "--create", "merged", "master");
  repo.git("merge", "--quiet", "--no-ff", "--no-edit", branch);
  repo.git("clone", "--quiet", "--depth", "2", repo.url, "../checkout");
  const checkout = join(folder, "checkout");
  const compared = await runStep(compare, checkout);
  const posted = (await runStep(comment, checkout)).stdout;
  expect(existsSync(join(checkout, "ran"))).toBe(false);
  expect(posted).toMatch(/^pr comment 7 /);
  return { ...compared, posted };
}

const FOLDER = () => ({ pillar_roots: { base: [".."] } });
const REMOTE = (url: string) => ({ ext_pillar: [{ git: [`master ${url}`] }] });

test("actionlint passes it, and no script holds an expression", async () => {
  expect(await succeed(`actionlint "${FILE}"`)).toBe("");
  for (const { run } of steps) expect(run).not.toContain("${{");
});

test.each([FOLDER, REMOTE])("a change is posted without its values, and as text (%#)", async (master) => {
  const { code, stderr, posted } = await review(master, {
    "a.sls": "password: second-secret\n'```$(touch ran)': 1",
  });
  expect(code, stderr).toBe(0);
  expect(posted).toMatch(/^````diff\n.*password.*```\$\(touch ran\).*^````$/ms);
  expect(posted).not.toContain("-secret");
});

test("a broken pillar fails the job, even if the pull request changes the config", async () => {
  const { code, stdout, posted } = await review(FOLDER, { "a.sls": "a: {{ nope }}", "ci/master.yml": "{}" });
  expect(code).toBe(1);
  expect(stdout).toMatch(/^::error .*file=a.sls,line=1/m);
  expect(posted).toContain("Newly failed");
});

test("a comparison that cannot run replaces the last comment", async () => {
  const { code, posted } = await review(() => ({ pillarline: { nope: 1 } }), { "a.sls": "a: 1" });
  expect(code).toBe(2);
  expect(posted).toContain("could not be compared");
});
