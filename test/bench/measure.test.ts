import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
// The built module, since it finds the project from its place in dist.
import { requireEqual, requireSameStart, time } from "../../dist/bench/measure.js";
import { lacks } from "../support/programs.js";

const folder = mkdtempSync(join(tmpdir(), "pillarline-bench-"));
afterAll(() => rmSync(folder, { recursive: true }));

function file(name: string, text: string): string {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

it("takes output that stops early for a sample, but never for an equal", async () => {
  const whole = file("whole", "a\nb\n");
  await requireEqual("theirs", whole, file("same", "a\nb\n"));
  await requireSameStart("theirs", whole, file("start", "a\n"));
  await expect(requireEqual("theirs", whole, file("start", "a\n"))).rejects.toThrow("differs");
  await expect(requireEqual("theirs", whole, file("other", "a\nc\n"))).rejects.toThrow("differs");
  await expect(requireSameStart("theirs", whole, file("empty", ""))).rejects.toThrow("differs");
});

it.skipIf(lacks("python3"))("gives no time for a program that crashes", () => {
  const crash = [process.execPath, "--eval", "throw new Error('half way')"];
  expect(() => time(crash, join(folder, "output"))).toThrow("half way");
});
