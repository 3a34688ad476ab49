import type { PrintableResult } from "../../compile/print.js";
import type { Diagnostic } from "../../compile/result.js";
import { Dict } from "../../values/dict.js";
import type { Span } from "../../values/errors.js";
import { decodeValue, encodeValue } from "../../values/json/codec.js";
import { printValue } from "../../values/json/print.js";
import type { Value } from "../../values/value.js";
import { dumpYaml } from "../../yaml/dump.js";
import { type Paint, PLAIN } from "./colour.js";

const MOST_MINIONS_NAMED = 5;
const LONGEST_VALUE = 200;

/** A result for people: the pillar as YAML under the minion's id, or what went wrong. */
export function formatResult(result: PrintableResult, paint: Paint = PLAIN): string {
  const { minion } = result;
  const warnings = result.warnings.map(
    (warning) => `${formatDiagnostic(warning, [minion], "warning", paint)}\n`,
  );
  if (!result.ok)
    return [
      ...result.errors.map((error) => `${formatDiagnostic(error, [minion], "error", paint)}\n`),
      ...warnings,
    ].join("");
  const yaml = dumpYaml(Dict.from([[minion, unshared(result.pillar)]]), {
    flowStyle: false,
    sortKeys: false,
    width: -1,
  });
  // As comments, warnings leave the output valid YAML.
  return warnings.join("").replace(/^(?=.)/gm, "# ") + yaml;
}

/** A value that two keys share would print as an anchor and an alias. */
function unshared(pillar: Dict): Value {
  return decodeValue(encodeValue(pillar));
}

/**
 *     db/replica.sls:7:14: undefined-value: grains has no key "rack" (minion db-03, commit 4f1c9e2)
 *       7 | failover: {{ grains.rack }}
 *         |              ^^^^^^^^^^^
 *       included from db/init.sls:2:5
 */
export function formatDiagnostic(
  diagnostic: Diagnostic,
  minions: readonly string[],
  severity: "error" | "warning" = "error",
  paint: Paint = PLAIN,
): string {
  const { code, message, file, line, commit, didYouMean, detail, check, includedFrom = [] } = diagnostic;
  const place = file === null ? "" : `${placeOf({ ...diagnostic, file, line: line ?? 1 })}: `;
  const about = [describeMinions(minions), commit && `commit ${commit.slice(0, 7)}`]
    .filter(Boolean)
    .join(", ");
  const colour = severity === "error" ? "red" : "yellow";
  const label = paint(colour, `${severity === "warning" ? "warning: " : ""}${code}`);
  const notes = [
    ...(didYouMean === undefined ? [] : [`  did you mean "${didYouMean}"?`]),
    ...includedFrom.map((span) => `  included from ${placeOf(span)}`),
    ...(check && (check.file !== file || check.line !== line) ? [`  the check is at ${placeOf(check)}`] : []),
    ...(detail?.trimEnd().split("\n") ?? []).map((text) => `  > ${text}`),
  ];
  return [
    `${paint("bold", harmless(place))}${label}: ${harmless(`${message}${about && ` (${about})`}`)}`,
    ...excerpt(diagnostic).map((text, index) => (index === 0 ? harmless(text) : paint(colour, text))),
    ...notes.map(harmless),
  ].join("\n");
}

export function placeOf({ file, line, column }: Span): string {
  return [file, line, column].filter((part) => part !== undefined).join(":");
}

export function describeMinions(minions: readonly string[]): string {
  if (minions.length <= 1) return minions.map((minion) => `minion ${minion}`).join();
  const more = minions.length - MOST_MINIONS_NAMED;
  return `${minions.length} minions: ${minions.slice(0, MOST_MINIONS_NAMED).join(", ")}${more > 0 ? ` and ${more} more` : ""}`;
}

function excerpt({ source, line, column, length = 1 }: Diagnostic): string[] {
  if (source === undefined) return [];
  const quoted = `  ${line} | ${source}`;
  if (column === undefined || column > source.length + 1) return [quoted];
  const indent = source.slice(0, column - 1).replace(/[^\t]/g, " ");
  const carets = "^".repeat(Math.max(1, Math.min(length, source.length - column + 1)));
  return [quoted, `  ${" ".repeat(String(line).length)} | ${indent}${carets}`];
}

/** On one line, and cut short where it is long. */
export function formatValue(value: Value, isMasked: boolean): string {
  const json = printValue(value);
  const text = isMasked ? json.replace(/"(<\w+>)"/g, "$1") : json;
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A file or an id must not be able to drive the terminal. */
export function harmless(text: string): string {
  return text.replace(/(?!\t)\p{Cc}/gu, "\ufffd");
}
