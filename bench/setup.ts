// The programs and the inputs that the benchmark runs.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { readInventory } from "../src/sources/inventory.js";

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

export function python(environment: "salt-3007" | "salt-3008" | "reclass"): string {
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

/** Writes an inventory of the first minions of another. */
export function sample(inventory: string, count: number): string {
  return writeInventory("sample.json", readInventory(inventory).slice(0, count));
}

export function writeInventory(name: string, minions: readonly { id: string; grains: string }[]): string {
  const path = join(SCRATCH, name);
  writeFileSync(path, `{${minions.map(({ id, grains }) => `${JSON.stringify(id)}: ${grains}`).join(", ")}}`);
  return path;
}

export function writeFile(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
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
