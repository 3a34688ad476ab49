import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { closeSync, createReadStream, openSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "./setup.js";

export interface Timing {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly megabytes: number;
  readonly stderr: string;
}

interface TimingOptions {
  readonly repeats?: number;
  /** Accepts exit status 1. A crash gives that too, so the caller must check the output. */
  readonly minionsMayFail?: boolean;
}

/** Wall time and peak memory of a command, start-up included, with its output going to a file. */
export function time(command: readonly string[], output: string, options: TimingOptions = {}): Timing {
  const { repeats = 1, minionsMayFail = false } = options;
  const runs = Array.from({ length: repeats }, (): Timing => {
    const file = openSync(output, "w");
    const timed = [join(PROJECT, "bench/timed.py"), ...command];
    const { status, stderr } = spawnSync("python3", timed, {
      stdio: ["ignore", file, "pipe"],
      encoding: "utf8",
    });
    closeSync(file);
    if (status !== 0 && !(status === 1 && minionsMayFail))
      throw new Error(`${command.join(" ")} failed:\n${stderr}`);
    return { ...(JSON.parse(stderr.trimEnd().split("\n").at(-1) as string) as Timing), stderr };
  });
  return median(runs, ({ seconds }) => seconds);
}

export function median<T>(items: readonly T[], measure: (item: T) => number): T {
  return items.toSorted((a, b) => measure(a) - measure(b))[(items.length - 1) >> 1] as T;
}

export async function requireEqual(what: string, ours: string, theirs: string): Promise<void> {
  if (statSync(ours).size !== statSync(theirs).size)
    throw new Error(`our output differs in length from ${what}`);
  await requireSameStart(what, ours, theirs);
}

/** A sample is the first minions of the inventory, so its output is the start of the whole. */
export async function requireSameStart(what: string, whole: string, sample: string): Promise<void> {
  const { size } = statSync(sample);
  if (size === 0 || (await digestOfStart(whole, size)) !== (await digestOfStart(sample, size)))
    throw new Error(`our output differs from ${what}`);
}

async function digestOfStart(path: string, bytes: number): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { end: bytes - 1 })) hash.update(chunk);
  return hash.digest("hex");
}

export function peakMegabytes(pid: number): number {
  return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

/** With that of the children that have ended. Linux counts it in hundredths of a second. */
export function cpuSeconds(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
    .replace(/^.*\) /s, "")
    .split(" ");
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) / 100;
}
