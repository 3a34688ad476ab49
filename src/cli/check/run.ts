import { createBridges } from "../../bridges/index.js";
import { Audit } from "../../checks/audit.js";
import { loadChecks } from "../../checks/load.js";
import { Compiler } from "../../compile/compiler.js";
import { type EnvironmentRequest, Selection, treesNeeded } from "../../compile/selection.js";
import { loadConfig } from "../../config/load.js";
import { withoutDecryption } from "../../inspect/diff/stand-ins.js";
import { Trace, type Traced } from "../../inspect/explain/trace.js";
import { maskDiagnostic } from "../../inspect/mask/mask.js";
import { tuneForCompiling } from "../../pipeline/pool/runtime-flags.js";
import { Losses, lossOf, NOT_COMPILED } from "../../release/losses.js";
import { outsideFor, readAnswers } from "../../sources/answers-file.js";
import type { InventoryEntry } from "../../sources/inventory.js";
import { openSnapshot } from "../../sources/snapshot.js";
import { decodeLazily } from "../../values/json/lazy-dict.js";
import { type ChosenFlags, fetchChosenTrees } from "../chosen-trees.js";
import { chosenMinions } from "../inputs.js";
import { Annotations, annotation } from "../terminal/annotations.js";
import { paintFor } from "../terminal/colour.js";
import { write } from "../terminal/output.js";
import { Progress } from "../terminal/progress.js";
import { counted, describeMinions, harmless } from "../terminal/report.js";
import { stopNotice } from "../terminal/stop-notice.js";
import { annotate, formatFinding, printFinding, summaryOf, uncheckedNotes } from "./report.js";

export interface CheckFlags extends EnvironmentRequest, ChosenFlags {
  readonly config: string;
  readonly inventory: string;
  readonly minion?: string;
  readonly answers?: string;
  readonly decrypt?: boolean;
  readonly draft?: boolean;
  readonly keepGoing?: boolean;
  readonly format: "text" | "jsonl" | "github";
}

export async function check(flags: CheckFlags): Promise<void> {
  const { pillarenv, saltenv, format, decrypt = false } = flags;
  tuneForCompiling();
  const config = loadConfig(flags.config);
  const minions = chosenMinions(flags);
  const answers = await readAnswers(flags.answers);
  const requests = treesNeeded(config, flags);
  const snapshot = await openSnapshot(config, requests, {
    git: await fetchChosenTrees(config, requests, flags),
  });
  const real = createBridges(config);
  const bridges = decrypt ? real : withoutDecryption(real, new Set());
  const compiler = new Compiler({ config, snapshot, bridges, pillarenv, saltenv });
  const compile = ({ id, grains }: InventoryEntry): Traced => {
    const minion = { id, grains: decodeLazily(grains), outside: outsideFor(answers, id, "stand-in") };
    const trace = new Trace(snapshot, true);
    return { minion, trace, result: compiler.compile(minion, trace) };
  };
  const lost = new Losses(config.limits, flags.keepGoing);
  try {
    if (flags.draft) return await printDraft(minions, compile, lost);
    const selection = new Selection(config, flags);
    const terms = {
      config,
      snapshot,
      selection,
      isBlind: !decrypt,
      ignored: config.settings.ignore_warnings,
    };
    const audit = new Audit(await loadChecks(selection, snapshot), terms);
    const skipped = visit(minions, lost, (entry) => {
      const traced = compile(entry);
      const { assessment, errors } = audit.observe(traced);
      for (const error of errors)
        audit.add({ check: error.code, level: "error", diagnostic: maskDiagnostic(error) }, entry.id);
      lost.add(
        assessment.lostSeconds > 0 ? { seconds: assessment.lostSeconds, places: [] } : lossOf(traced.result),
      );
    });
    for (const id of skipped)
      audit.add({ check: NOT_COMPILED.code, level: "error", diagnostic: NOT_COMPILED }, id);
    const byId = new Map(minions.map((entry) => [entry.id, entry]));
    const isWholeFleet = flags.minion === undefined && skipped.length === 0;
    const findings = audit.finish((id) => compile(byId.get(id) as InventoryEntry), { isWholeFleet });

    const outline = [
      summaryOf(findings, audit.checks.checks.length, minions.length),
      ...uncheckedNotes(audit),
      ...(skipped.length > 0 ? [stopNotice(lost, skipped.length)] : []),
    ];
    if (format === "jsonl") {
      await write(findings.map((finding) => `${printFinding(finding)}\n`).join(""));
      console.error(outline.join("\n"));
    } else if (format === "github") {
      const annotations = new Annotations();
      annotate(annotations, findings);
      await write(
        annotations.print(requests, snapshot) + annotation("notice", { title: "Pillar checks" }, outline),
      );
    } else {
      const paint = paintFor(process.stdout);
      await write(
        `${[...findings.map((finding) => formatFinding(finding, paint)), outline.join("\n")].join("\n\n")}\n`,
      );
    }
    if (findings.some(({ level }) => level === "error")) process.exitCode = 1;
  } finally {
    real.close();
  }
}

/** Gives the minions that it did not get to. */
function visit(
  minions: readonly InventoryEntry[],
  lost: Losses,
  work: (entry: InventoryEntry) => void,
): string[] {
  const progress = new Progress("Checking", minions.length);
  const skipped: string[] = [];
  for (const entry of minions) {
    if (lost.mustStop) skipped.push(entry.id);
    else work(entry);
    progress.advance();
  }
  progress.clear();
  return skipped;
}

async function printDraft(
  minions: readonly InventoryEntry[],
  compile: (entry: InventoryEntry) => Traced,
  lost: Losses,
): Promise<void> {
  const draft = new (await import("../../checks/draft.js")).Draft();
  const failed: string[] = [];
  const skipped = visit(minions, lost, (entry) => {
    const { minion, result } = compile(entry);
    if (result.ok) draft.add(minion, result.pillar);
    else failed.push(entry.id);
    lost.add(lossOf(result));
  });
  const without = [...failed, ...skipped];
  if (without.length < minions.length) await write(draft.print());
  if (without.length === 0) return;
  process.exitCode = 1;
  console.error(
    harmless(
      `pillarline: the draft leaves out ${counted(without.length, "pillar")} that did not compile (${describeMinions(without)})`,
    ),
  );
}
