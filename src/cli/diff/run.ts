import { createBridges } from "../../bridges/index.js";
import { type Change, printChange } from "../../inspect/diff/change.js";
import { Comparison } from "../../inspect/diff/comparison.js";
import { ChangeGroups } from "../../inspect/diff/groups.js";
import { type EnvironmentRequest, treesNeeded } from "../../compile/selection.js";
import { loadConfig } from "../../config/load.js";
import { Losses, lossOf, NOT_COMPILED } from "../../release/losses.js";
import { outsideFor, readAnswers } from "../../sources/answers-file.js";
import type { InventoryEntry } from "../../sources/inventory.js";
import { SourceError } from "../../sources/source-error.js";
import type { Dict } from "../../values/dict.js";
import { decodeValue } from "../../values/json/codec.js";
import { printValue } from "../../values/json/print.js";
import { annotate as annotateFindings, uncheckedNotes } from "../check/report.js";
import { chosenMinions } from "../inputs.js";
import { Annotations, annotation } from "../terminal/annotations.js";
import { paintFor } from "../terminal/colour.js";
import { write } from "../terminal/output.js";
import { Progress } from "../terminal/progress.js";
import { counted, harmless } from "../terminal/report.js";
import { stopNotice } from "../terminal/stop-notice.js";
import { type CheckChanges, CheckComparison, checkSections } from "./checks.js";
import {
  describeCompared,
  formatJson,
  formatMarkdown,
  formatText,
  type Report,
  summaryOf,
} from "./report.js";
import { openSides, type RevisionFlags, type Sides } from "./sides.js";

export interface DiffFlags extends EnvironmentRequest, RevisionFlags {
  readonly config: string;
  readonly inventory: string;
  readonly minion?: string;
  readonly format: "text" | "json" | "jsonl" | "markdown" | "github";
  readonly answers?: string;
  readonly allowUnchecked?: boolean;
  readonly exitCode?: boolean;
  readonly reveal?: boolean;
  readonly decrypt?: boolean;
  readonly runCode?: boolean;
  readonly keepGoing?: boolean;
}

const FAILED = 1;
const CHANGED = 3;
const MOST_PATHS_SHOWN = 10;
const NOT_REACHED: Change = { status: "not-compared", differences: [], errors: [NOT_COMPILED], warnings: [] };

export async function diff(flags: DiffFlags): Promise<void> {
  const { format, pillarenv, saltenv, reveal = false, decrypt = false, runCode = false } = flags;
  const config = loadConfig(flags.config);
  const minions = chosenMinions(flags);
  const answers = await readAnswers(flags.answers);
  const requests = treesNeeded(config, flags);
  const sides = await openSides(config, requests, flags).catch(reportFailedSource);
  if (sides === undefined) return;

  const from = { snapshot: sides.from, bridges: createBridges(config) };
  const to = { snapshot: sides.to, bridges: createBridges(config) };
  const otherwise = runCode && config.allowFunctions.length > 0 && to.bridges.hasSalt() ? "salt" : "stand-in";
  const minionOf = ({ id, grains }: InventoryEntry) => ({
    id,
    grains: decodeValue(grains) as Dict,
    outside: outsideFor(answers, id, otherwise),
  });
  const compare = (entry: InventoryEntry) => comparison.compare(minionOf(entry));
  const checking = await CheckComparison.open(config, sides, flags);
  const lost = new Losses(config.limits, flags.keepGoing);
  const comparison = new Comparison({
    config,
    pillarenv,
    saltenv,
    from,
    to,
    changes: sides.changes,
    decrypt,
    runCode,
    onNewLimit: (result) => lost.add(lossOf(result)),
    observe: (side, traced) => lost.add(checking.observe(side, traced)),
  });
  const groups = new ChangeGroups(reveal);
  const annotations = new Annotations();
  const progress = new Progress("Comparing", minions.length);
  let notCompiled = 0;
  let checks: CheckChanges;
  try {
    for (const [minion, change] of changesOf(minions, compare, progress, lost)) {
      if (change === NOT_REACHED) notCompiled++;
      if (format === "jsonl") {
        progress.makeWayFor(process.stdout);
        await write(`{"minion": ${printValue(minion)}, ${printChange(change, reveal)}}\n`);
      } else if (format === "github") annotate(annotations, minion, change);
      // These two need only the counts, and a revealed change for each of thousands of minions is large.
      if (format === "jsonl" || format === "github") groups.counts[change.status]++;
      else groups.add(minion, change);
    }
    const byId = new Map(minions.map((entry) => [entry.id, entry]));
    checks = checking.finish(
      (side, id) => comparison.trace(side, minionOf(byId.get(id) as InventoryEntry)),
      flags.minion === undefined && notCompiled === 0,
    );
  } finally {
    progress.clear();
    from.bridges.close();
    to.bridges.close();
  }

  const { counts } = groups;
  const notes = notesOn(comparison, sides, counts["not-compared"] - notCompiled);
  notes.push(...uncheckedNotes({ open: checking.audits.to.open, notCompiled: [] }));
  const unchecked = comparison.unchecked();
  if (unchecked.length > 0) notes.unshift(uncheckedNote(unchecked, flags));
  if (notCompiled > 0) notes.unshift(stopNotice(lost, notCompiled));
  const report: Report = {
    compared: sides.compared,
    minions: minions.length,
    counts,
    groups: groups.list(),
    checks,
    notes,
    reveal,
  };
  const outline = [...sides.compared.map(describeCompared), summaryOf(report), ...notes.map(harmless)];
  if (format === "jsonl")
    console.error(
      [...checkSections(checks).flatMap(({ title, lines }) => [`${title}:`, ...lines]), ...outline].join(
        "\n",
      ),
    );
  else if (format === "github") {
    annotateFindings(annotations, checks.added);
    for (const { check, how } of checks.weakened) {
      const message = `this change weakens the check "${check.fields.name}": ${how}`;
      annotations.add([], "warning", { code: "doubtful", message, ...check.place });
    }
    await write(
      annotations.print(requests, sides.to) + annotation("notice", { title: "Pillar changes" }, outline),
    );
  } else if (format === "text") await write(formatText(report, paintFor(process.stdout)));
  else await write(format === "json" ? formatJson(report) : formatMarkdown(report));

  const violations = checks.added.filter(({ level }) => level === "error").length;
  const failures = counts["newly-failed"] + counts["fails-differently"] + notCompiled + violations;
  if (failures > 0 || (unchecked.length > 0 && !flags.allowUnchecked)) process.exitCode = FAILED;
  else if (flags.exitCode && Object.values(counts).some(Boolean)) process.exitCode = CHANGED;
}

function* changesOf(
  minions: readonly InventoryEntry[],
  compare: (minion: InventoryEntry) => Change | undefined,
  progress: Progress,
  lost: Losses,
): Generator<[minion: string, change: Change]> {
  for (const minion of minions) {
    const change = lost.mustStop ? NOT_REACHED : compare(minion);
    if (change !== undefined) yield [minion.id, change];
    progress.advance();
  }
}

function reportFailedSource(error: unknown): undefined {
  if (!(error instanceof SourceError)) throw error;
  console.error(`pillarline: nothing was compared: ${harmless(error.message)}`);
  process.exitCode = FAILED;
}

function annotate(annotations: Annotations, minion: string, { status, errors, warnings }: Change): void {
  for (const error of status === "fixed" ? [] : errors)
    annotations.add([minion], status === "not-compared" ? "warning" : "error", error);
  for (const warning of warnings) annotations.add([minion], "warning", warning);
}

function uncheckedNote(paths: readonly string[], { allowUnchecked }: DiffFlags): string {
  const more = paths.length > MOST_PATHS_SHOWN ? ` and ${paths.length - MOST_PATHS_SHOWN} more` : "";
  const note = `Not checked for every minion that may read it: ${paths.slice(0, MOST_PATHS_SHOWN).join(", ")}${more}.`;
  return allowUnchecked ? note : `${note} --allow-unchecked accepts that.`;
}

function notesOn(
  { undecrypted, stillFailing, volatile, withStandIns }: Comparison,
  sides: Sides,
  notCompared: number,
): string[] {
  const notes: [count: number, text: string][] = [
    [
      notCompared,
      `Comparing ${counted(notCompared, "minion")} needs --answers, --run-code or --decrypt. Give the last two only for a change that you trust.`,
    ],
    [
      withStandIns,
      `Outside calls got stand-ins for ${counted(withStandIns, "minion")}. A changed call counts as a change. --answers gives real values.`,
    ],
    [
      undecrypted,
      `Not decrypted: ${counted(undecrypted, "PGP message")}. A new ciphertext counts as a change, even of the same secret.`,
    ],
    [
      stillFailing,
      `Failing on both sides, with no new error and no pillar to compare: ${counted(stillFailing, "minion")}.`,
    ],
    [
      volatile,
      `The time, randomness, DNS or Python may be behind the changes of ${counted(volatile, "minion")}.`,
    ],
    [
      sides.unmoved.length,
      `Left as configured, for lack of a revision or a working copy: ${sides.unmoved.join(", ")}.`,
    ],
  ];
  return notes.flatMap(([count, text]) => (count > 0 ? text : []));
}
