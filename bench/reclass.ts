import { deepStrictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { time } from "./measure.js";
import { emptyFolder, ONE_CORE, PROJECT, python, SCRATCH } from "./setup.js";

interface Line {
  readonly minion: string;
  readonly pillar: Record<string, unknown>;
}

/** The seconds that reclass-rs takes over a `saltclass` fleet. Its data must equal `ours`, in any key order. */
export function timeReclass(fleet: string, ours: string): number {
  const [inventory, theirs] = [emptyFolder("reclass"), join(SCRATCH, "reclass.jsonl")];
  execFileSync("python3", [join(PROJECT, "tools/to-reclass.py"), fleet, inventory]);
  const command = [...ONE_CORE, python("reclass"), join(PROJECT, "tools/run-reclass.py"), inventory];
  const { seconds } = time(command, theirs);

  const lines = new Map(linesOf(theirs).map((line) => [(JSON.parse(line) as Line).minion, line]));
  for (const line of linesOf(ours)) {
    const { minion, pillar } = JSON.parse(line) as Line;
    const { __saltclass__: _summary, ...data } = pillar;
    const { pillar: expected } = JSON.parse(lines.get(minion) ?? "{}") as Line;
    deepStrictEqual(data, expected, `our pillar of ${minion} differs from reclass-rs's`);
  }
  return seconds;
}

function linesOf(path: string): string[] {
  return readFileSync(path, "utf8").trimEnd().split("\n");
}
