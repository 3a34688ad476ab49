import { readFileSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { paintFor } from "../../src/cli/terminal/colour.js";
import { Progress } from "../../src/cli/terminal/progress.js";
import { formatDiagnostic } from "../../src/cli/terminal/report.js";
import { ERROR_CODES } from "../../src/values/errors.js";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

test.each([
  [true, "", true],
  [true, "1", false],
  [false, "", false],
])("terminal: %s, NO_COLOR: '%s'", (isTTY, noColour, isColoured) => {
  vi.stubEnv("TERM", "xterm").stubEnv("NO_COLOR", noColour);
  const error = { code: "invalid-yaml" as const, message: "\x1b[2J", file: "a.sls", line: 1 };
  const text = formatDiagnostic(error, [], "error", paintFor({ isTTY }));
  expect(text.includes("\x1b[31minvalid-yaml")).toBe(isColoured);
  expect(text).not.toContain("\x1b[2J");
});

test.each([
  [true, ["\r\x1b[KWork [############------------] 2/4", "\r\x1b[K"]],
  [false, []],
])("a progress bar waits, and needs a terminal: %s", (isTTY, expected) => {
  vi.stubEnv("TERM", "xterm").useFakeTimers();
  const written: string[] = [];
  const progress = new Progress("Work", 4, { isTTY, write: (text) => written.push(text) });
  progress.advance();
  vi.advanceTimersByTime(1000);
  progress.advance();
  progress.clear();
  expect(written).toEqual(expected);
});

test("docs/errors.md gives each code a cause and a cure, and has no other", () => {
  const page = readFileSync(new URL("../../docs/errors.md", import.meta.url), "utf8");
  const codes = [...page.matchAll(/^\| `([a-z-]+)`[^|]*\| \S[^|]*\| \S[^|]*\|$/gm)].map(([, code]) => code);
  expect(codes.sort()).toEqual([...ERROR_CODES].sort());
});
