import type { Effect } from "../../inspect/explain/attribution.js";
import type { Explanation, Contributor, Target } from "../../inspect/explain/explain.js";
import type { ContributionKind } from "../../inspect/explain/trace.js";
import type { Commit } from "../../store/reporting/commits.js";
import { toText } from "../../values/text.js";
import type { Colour, Paint } from "../terminal/colour.js";
import { formatDiagnostic, formatValue, harmless, placeOf } from "../terminal/report.js";

const COLOURS: Record<Effect, Colour> = { overridden: "dim", merged: "green", removes: "red", wins: "green" };

const WITHOUT_FILE: Partial<Record<ContributionKind, string>> = {
  override: "the pillar given with the request",
  pillar_opts: "the master's config, through pillar_opts",
  unknown: "not traced: no source gave this value as it stands",
};

/**
 *     nginx:port on web1 is <int>
 *
 *     wins: web/init.sls:4 (as of 4f1c9e2)
 *       4 |   port: ****
 *       included from top.sls:6
 *       selected by 'G@role:web' in base (top.sls:5), with role = "web"
 */
export function formatExplanation(
  explanation: Explanation,
  authors: readonly (Commit | null)[],
  reveal: boolean,
  paint: Paint,
): string {
  const { minion, key, value, didYouMean, sources, errors } = explanation;
  if (errors) return errors.map((error) => `${formatDiagnostic(error, [minion], "error", paint)}\n`).join("");
  const state = value === undefined ? "not set" : formatValue(value, !reveal);
  const advice = didYouMean === undefined ? "" : `. Did you mean ${didYouMean}?`;
  const heading = paint("bold", harmless(`${key} on ${minion} is ${state}${advice}`));
  return `${[heading, ...sources.map((source, n) => formatSource(source, authors[n], reveal, paint))].join("\n\n")}\n`;
}

function formatSource(
  source: Contributor,
  author: Commit | null | undefined,
  reveal: boolean,
  paint: Paint,
): string {
  const { file, line, kind, effect, tree, commit, aliasOf, expandedAt, target, grainsRead } = source;
  const place = file === null ? (WITHOUT_FILE[kind] ?? `the ext_pillar ${kind}`) : `${file}:${line}`;
  const about = [kind !== "sls" && file !== null && kind, tree, commit && `as of ${commit.slice(0, 7)}`]
    .filter(Boolean)
    .join(", ");
  const details = [
    source.source !== undefined && `${line} | ${source.source}`,
    author && `written in ${author.id.slice(0, 7)} by ${author.author}: ${author.subject}`,
    effect !== "removes" && `gives ${formatValue(source.value, !reveal)}`,
    aliasOf !== undefined && `to ${aliasOf}, which a YAML alias makes the same key`,
    expandedAt && `expanded at ${placeOf(expandedAt)}`,
    grainsRead.length > 0 && `its template read the grains ${grainsRead.join(", ")}`,
    ...source.includedFrom.map((span) => `included from ${placeOf(span)}`),
    target && formatTarget(target),
  ];
  return [
    `${paint(COLOURS[effect], effect)}: ${harmless(`${place}${about && ` (${about})`}`)}`,
    ...details.flatMap((text) => (text ? `  ${harmless(text)}` : [])),
  ].join("\n");
}

function formatTarget(entry: Target): string {
  const grains = entry.grains
    .entries()
    .map(([name, value]) => `${toText(name)} = ${formatValue(value, true)}`);
  const why = grains.length > 0 ? `, with ${grains.join(", ")}` : "";
  return `selected by '${entry.target}' in ${entry.environment} (${placeOf(entry)})${why}`;
}
