// Runs each bad input through the built program with the default limits, and prints its time and peak memory.
// It exits 1 if one takes over 20 s or 1 GB, or ends otherwise than by a limit. An argument selects inputs by name.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { BAD_INPUTS, writeCase } from "./bad-inputs.mjs";

const CLI = fileURLToPath(new URL("../../dist/src/cli/main.js", import.meta.url));
const REPORT_MEMORY =
  "data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))";
const ARGUMENTS = "compile --config master.yml --inventory minions.json --format jsonl --jobs 1".split(" ");

for (const [name, make] of BAD_INPUTS.filter(([known]) => new RegExp(process.argv[2] ?? "").test(known))) {
  const folder = mkdtempSync(join(tmpdir(), "pillarline-limits-"));
  writeCase(folder, make());
  const started = performance.now();
  const { stdout, stderr } = spawnSync(process.execPath, ["--import", REPORT_MEMORY, CLI, ...ARGUMENTS], {
    cwd: folder,
    encoding: "utf8",
    timeout: 20_000,
    killSignal: "SIGKILL",
    maxBuffer: 2 ** 28,
  });
  const seconds = (performance.now() - started) / 1000;
  rmSync(folder, { recursive: true });

  const megabytes = Number(/peak (\d+)/.exec(stderr)?.[1]) / 1000;
  const [before, bad, after] = stdout.split("\n", 3).map((line) => line && JSON.parse(line));
  const limit = /pillarline\.limits\.(\w+)/.exec(JSON.stringify(bad?.errors) ?? "")?.[1];
  const passes = before?.ok && after?.ok && limit !== undefined && megabytes < 1000;
  if (!passes) process.exitCode = 1;
  const outcome = limit ?? (bad?.errors?.[0].message ?? (bad?.ok ? "compiled" : stderr)).slice(0, 200);
  console.log(
    [passes ? "ok" : "FAILED", `${seconds.toFixed(1)} s`, `${megabytes.toFixed()} MB`, name, outcome].join(
      "\t",
    ),
  );
}
