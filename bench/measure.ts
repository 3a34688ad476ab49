import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  closeSync,
  createReadStream,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
} from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
export const SCRATCH = join(PROJECT, ".tools/bench");
export const PILLARLINE = [process.execPath, join(PROJECT, "dist/src/cli/main.js")];
export const ONE_CORE = ["taskset", "-c", "0"];
export const TWO_CORES = ["taskset", "-c", "0,1"];

export type Shape = "roles" | "unique" | "saltclass";

export interface Settings {
  readonly minions: number;
  readonly seed: number;
  /** Each of our own times is the median of this many runs. */
  readonly repeats: number;
}

export function python(environment: "salt-3007" | "salt-3008"): string {
  const bin = execFileSync(process.execPath, [join(PROJECT, "scripts/venv.mjs"), environment], {
    encoding: "utf8",
  });
  return join(bin.trim(), "python");
}

/** Makes a fleet once, and gives its folder. */
export function fleet(shape: Shape, minions: number, seed: number): string {
  const folder = join(SCRATCH, `${shape}-${minions}-${seed}`);
  if (existsSync(folder)) return folder;
  const draft = emptyFolder("draft");
  const flags = ["--shape", shape, "--minions", String(minions), "--seed", String(seed)];
  execFileSync("python3", [join(PROJECT, "tools/make-fleet.py"), draft, ...flags]);
  renameSync(draft, folder);
  return folder;
}

export function emptyFolder(name: string): string {
  const folder = join(SCRATCH, name);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  return folder;
}

export function flagsFor(folder: string, inventory = join(folder, "minions.json")): string[] {
  return ["--config", join(folder, "master.yml"), "--inventory", inventory, "--format", "jsonl"];
}

export interface Timing {
  readonly seconds: number;
  readonly megabytes: number;
  readonly stderr: string;
}

/** Wall time and peak memory of a command, start-up included, with its output going to a file. */
export function time(command: readonly string[], output: string, repeats = 1): Timing {
  const runs = Array.from({ length: repeats }, (): Timing => {
    const file = openSync(output, "w");
    const timed = [join(PROJECT, "bench/timed.py"), ...command];
    const { status, stderr } = spawnSync("python3", timed, {
      stdio: ["ignore", file, "pipe"],
      encoding: "utf8",
    });
    closeSync(file);
    // Status 1 says only that a minion failed, as some do in the real trees.
    if (status !== 0 && status !== 1) throw new Error(`${command.join(" ")} failed:\n${stderr}`);
    return { ...(JSON.parse(stderr.trimEnd().split("\n").at(-1) as string) as Timing), stderr };
  });
  return median(runs, ({ seconds }) => seconds);
}

export function median<T>(items: readonly T[], measure: (item: T) => number): T {
  return items.toSorted((a, b) => measure(a) - measure(b))[(items.length - 1) >> 1] as T;
}

export async function requireEqual(what: string, ours: string, theirs: string): Promise<void> {
  // A sample is the first minions of the inventory, so its output is the start of the whole.
  const expected = createHash("sha256");
  let length = 0;
  for await (const chunk of createReadStream(theirs)) length += (expected.update(chunk), chunk.length);
  const actual = createHash("sha256");
  if (length > 0) for await (const chunk of createReadStream(ours, { end: length - 1 })) actual.update(chunk);
  if (length === 0 || actual.digest("hex") !== expected.digest("hex"))
    throw new Error(`our output differs from ${what}`);
}

export function peakMegabytes(pid: number): number {
  return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

export interface Target {
  readonly text: string;
  readonly met: boolean;
}

export const atLeast = (value: number, least: number): Target => ({
  text: `at least ${least}`,
  met: value >= least,
});
export const atMost = (value: number, most: number): Target => ({
  text: `at most ${figure(most)}`,
  met: value <= most,
});

export function figure(value: number): string {
  return value >= 100 ? Math.round(value).toLocaleString("en") : String(Number(value.toPrecision(3)));
}

/** Prints one row of a Markdown table. A missed target sets the exit status. */
export function report(what: string, result: string, target?: Target): void {
  console.log(
    `| ${what} | ${result} | ${target ? `${target.text}: ${target.met ? "met" : "MISSED"}` : ""} |`,
  );
  if (target?.met === false) process.exitCode = 1;
}
