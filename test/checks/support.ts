import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { jsonLines, runCli } from "../support/cli.js";
import { writeFiles } from "../support/git.js";

export const TOP = "base:\n  '*':\n    - common\n";
export const MINIONS = { web1: { role: "web" }, web2: { role: "web" }, db1: { role: "db" } };
export const PGP =
  "|\n  -----BEGIN PGP MESSAGE-----\n\n  hQEMAw2B674HRhwSAQf9\n  -----END PGP MESSAGE-----\n";

export function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), "pillarline-checks-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A pillar root in a folder, and `check` on it. */
export function tree(files, { minions = MINIONS, settings = {} } = {}) {
  const folder = scratch();
  const write = (more) => writeFiles(join(folder, "pillar"), more);
  write({ "top.sls": TOP, ...files });
  writeFiles(folder, {
    "master.yml": JSON.stringify({ pillar_roots: { base: ["pillar"] }, pillarline: settings }),
    "minions.json": JSON.stringify(minions),
  });
  const run = (...flags: string[]) =>
    runCli(["check", "--config", "master.yml", "--inventory", "minions.json", ...flags], { cwd: folder });
  const findings = async (...flags: string[]) => {
    const { code, stdout, stderr } = await run("--format", "jsonl", ...flags);
    return { code, stderr, lines: jsonLines(stdout) };
  };
  return { folder, write, run, findings };
}
