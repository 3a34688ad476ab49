import { printValue } from "../values/print.js";
import type { Dict } from "../values/dict.js";
import type { Diagnostic } from "./result.js";

/** The public part of a result, whether it was just compiled or read back from the store. */
export type PrintableResult = { readonly minion: string; readonly warnings: readonly Diagnostic[] } & (
  | { readonly ok: true; readonly pillar: Dict }
  | { readonly ok: false; readonly errors: readonly Diagnostic[] }
);

/** One line of `--format jsonl`, without its line break. */
export function printResult(result: PrintableResult, commits: readonly string[] = []): string {
  let line = `{"minion": ${printValue(result.minion)}, "ok": ${result.ok}`;
  line += result.ok
    ? `, "pillar": ${printValue(result.pillar)}`
    : `, "errors": ${JSON.stringify(result.errors)}`;
  if (result.warnings.length > 0) line += `, "warnings": ${JSON.stringify(result.warnings)}`;
  if (commits.length > 0) line += `, "commits": ${JSON.stringify(commits)}`;
  return `${line}}`;
}
