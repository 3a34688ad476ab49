import type { Dict } from "../values/dict.js";
import { printValue } from "../values/json/print.js";
import type { Diagnostic } from "./result.js";

/** The public part of a result, whether it was just compiled or read back from the store. */
export type PrintableResult = { readonly minion: string; readonly warnings: readonly Diagnostic[] } & (
  | { readonly ok: true; readonly pillar: Dict }
  | { readonly ok: false; readonly errors: readonly Diagnostic[] }
);

/** One line of `--format jsonl`, without its line break. */
export function printResult(result: PrintableResult, commits: readonly string[] = []): string {
  return printInParts(result, commits).join("");
}

/** The same line, for a writer that would rather not copy the pillar's long text to join it. */
export function printInParts(result: PrintableResult, commits: readonly string[]): string[] {
  const start = `{"minion": ${printValue(result.minion)}, "ok": ${result.ok}, "${result.ok ? "pillar" : "errors"}": `;
  const body = result.ok ? printValue(result.pillar) : JSON.stringify(result.errors);
  let end = "";
  if (result.warnings.length > 0) end += `, "warnings": ${JSON.stringify(result.warnings)}`;
  if (commits.length > 0) end += `, "commits": ${JSON.stringify(commits)}`;
  return [start, body, `${end}}`];
}
