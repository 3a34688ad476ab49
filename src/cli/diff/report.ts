import { printChange, STATUSES, type Status } from "../../inspect/diff/change.js";
import type { Difference } from "../../inspect/diff/differences.js";
import type { ChangeGroup } from "../../inspect/diff/groups.js";
import { maskDiagnostic, maskValue } from "../../inspect/mask/mask.js";
import type { Diagnostic } from "../../compile/result.js";
import { withMembers } from "../../values/json/print.js";
import { keyText } from "../../values/key-path.js";
import type { Value } from "../../values/value.js";
import { type Colour, type Paint, PLAIN } from "../terminal/colour.js";
import { counted, describeMinions, formatDiagnostic, formatValue, harmless } from "../terminal/report.js";
import { type CheckChanges, checkSections, checksAsJson } from "./checks.js";
import type { Compared } from "./sides.js";

export interface Report {
  readonly compared: readonly Compared[];
  readonly minions: number;
  readonly counts: Readonly<Record<Status, number>>;
  readonly groups: readonly ChangeGroup[];
  /** Absent from the diff of a run, whose failures show them. */
  readonly checks?: CheckChanges;
  /** What was not compared, or may mislead. */
  readonly notes: readonly string[];
  readonly reveal: boolean;
}

const WORDING: Record<Status, { title: string; colour: Colour }> = {
  "newly-failed": { title: "Newly failed", colour: "red" },
  "fails-differently": { title: "Failed with a new error", colour: "red" },
  "not-compared": { title: "Not compared", colour: "yellow" },
  changed: { title: "Changed", colour: "bold" },
  fixed: { title: "Fixed", colour: "green" },
};

export function summaryOf({ minions, counts, checks }: Report): string {
  const parts = STATUSES.filter((status) => counts[status] > 0).map(
    (status) => `${counts[status]} ${WORDING[status].title.toLowerCase()}`,
  );
  const { added = [], mended = [], weakened = [] } = checks ?? {};
  const errors = added.filter(({ level }) => level === "error").length;
  const tally = {
    "new violation": errors,
    "new warning": added.length - errors,
    "mended violation": mended.length,
    "weakened check": weakened.length,
  };
  const found = Object.entries(tally).flatMap(([noun, count]) => (count > 0 ? counted(count, noun) : []));
  return `Of ${counted(minions, "minion")}, ${parts.join(", ") || "none changed"}.${found.length > 0 ? ` ${found.join(", ")}.` : ""}`;
}

export function describeCompared({ source, ref, from, to }: Compared): string {
  const versions = `${from?.slice(0, 7) ?? "nothing"} → ${to?.slice(0, 7) ?? "the working copy"}`;
  return harmless(`Compared ${source}${ref === undefined ? "" : ` (${ref})`}: ${versions}`);
}

export function formatText(report: Report, paint: Paint): string {
  const groups = report.groups.map((group) => {
    const { title, colour } = WORDING[group.change.status];
    const heading = `${paint(colour, title)}: ${harmless(describeMinions(group.minions))}`;
    return [heading, ...linesOf(group, report.reveal, paint).map((line) => `  ${line}`)];
  });
  const blocks = [
    report.compared.map(describeCompared),
    ...groups,
    ...(report.checks ? checkSections(report.checks, paint) : []).map(({ title, lines }) => [
      `${paint("bold", title)}:`,
      ...lines.map((line) => `  ${line}`),
    ]),
    [summaryOf(report), ...report.notes.map(harmless)],
  ];
  return `${blocks.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}

function linesOf({ change, variants }: ChangeGroup, reveal: boolean, paint: Paint = PLAIN): string[] {
  const quoted = (diagnostic: Diagnostic, severity: "error" | "warning") =>
    formatDiagnostic(reveal ? diagnostic : maskDiagnostic(diagnostic), [], severity, paint).split("\n");
  return [
    ...(change.status === "fixed" ? ["These errors are gone:"] : []),
    ...change.errors.flatMap((error) => quoted(error, "error")),
    ...change.differences.map((difference) => formatDifference(difference, reveal, paint)),
    ...change.warnings.flatMap((warning) => quoted(warning, "warning")),
    ...(variants > 1 ? [`The values differ between these minions, in ${variants} ways.`] : []),
  ];
}

function formatDifference(difference: Difference, reveal: boolean, paint: Paint): string {
  const key = harmless(keyText(difference.path)) || "(top level)";
  const show = (value: Value) => formatValue(reveal ? value : maskValue(value), !reveal);
  switch (difference.kind) {
    case "added":
      return paint("green", `+ ${key}: ${show(difference.after)}`);
    case "removed":
      return paint("red", `- ${key}: ${show(difference.before)}`);
    case "changed":
      return paint("yellow", `~ ${key}: ${show(difference.before)} → ${show(difference.after)}`);
    case "reordered":
      return paint("dim", `~ ${key}: the keys are now ${formatValue(difference.after, false)}`);
  }
}

export function formatJson({ compared, minions, counts, groups, checks, notes, reveal }: Report): string {
  const printed = groups.map(
    (group) =>
      `{"minions": ${JSON.stringify(group.minions)}, "variants": ${group.variants}, ${printChange(group.change, reveal)}}`,
  );
  const head = JSON.stringify({ compared, minions, counts, notes, checks: checks && checksAsJson(checks) });
  return `${withMembers(head, `"groups": [${printed.join(", ")}]`)}\n`;
}

/** GitHub refuses a comment of over 65,536 characters. */
const MOST_MARKDOWN = 60_000;
const MOST_LINES_IN_BLOCK = 40;
const LONGEST_LINE = 500;

/** Text from the files or the inventory appears only in code blocks, where it cannot be a link, a mention or HTML. */
export function formatMarkdown(report: Report): string {
  const about = codeBlock("text", [...report.compared.map(describeCompared), ...report.notes.map(harmless)]);
  let text = `### Pillar changes\n\n${summaryOf(report)}\n\n${about}`;
  for (const { title, lines } of report.checks ? checkSections(report.checks) : [])
    text += `\n#### ${title}\n\n${codeBlock(
      "text",
      lines.map((line) => line.slice(0, LONGEST_LINE / 2)),
    )}`;
  for (const [index, group] of report.groups.entries()) {
    const heading = `${WORDING[group.change.status].title}: ${counted(group.minions.length, "minion")}`;
    const lines = [`# ${harmless(describeMinions(group.minions))}`, ...linesOf(group, report.reveal)];
    const section = `\n#### ${heading}\n\n${codeBlock("diff", lines)}`;
    if (text.length + section.length > MOST_MARKDOWN)
      return `${text}\nLeft out for length: ${counted(report.groups.length - index, "more group")}.\n`;
    text += section;
  }
  return text;
}

function codeBlock(language: string, lines: readonly string[]): string {
  const shown = lines.slice(0, MOST_LINES_IN_BLOCK).map((line) => line.slice(0, LONGEST_LINE).toWellFormed());
  if (lines.length > shown.length) shown.push(`… and ${counted(lines.length - shown.length, "more line")}`);
  const body = shown.join("\n");
  const fence = "`".repeat(
    (body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3),
  );
  return `${fence}${language}\n${body}\n${fence}\n`;
}
