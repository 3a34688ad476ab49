import { Desk } from "../../pipeline/inspect/desk.js";
import { Historian } from "../../pipeline/inspect/historian.js";
import { planRunDiff } from "../../pipeline/inspect/diff-plan.js";
import { loadConfig } from "../../config/load.js";
import { type Environment, environmentName } from "../../store/keys.js";
import { recordEvent } from "../../store/reporting/events.js";
import { type DetailedRun, readDetailedHistory } from "../../store/reporting/history.js";
import { readLocation } from "../../store/signals.js";
import { UsageError } from "../../values/usage-error.js";
import type { PrintFlags } from "../commands/options.js";
import { formatJson, formatText } from "../diff/report.js";
import { withStore } from "../redis.js";
import { paintFor } from "../terminal/colour.js";
import { write } from "../terminal/output.js";
import { Progress } from "../terminal/progress.js";
import { harmless } from "../terminal/report.js";
import { localActor } from "./actor.js";
import { openClones } from "./clones.js";
import { formatCommit } from "./status.js";
import type { Store } from "../../store/store.js";

export interface RunsFlags extends PrintFlags, Environment {
  readonly run?: number;
  readonly reveal?: boolean;
  readonly config?: string;
}

export function runs(flags: RunsFlags): Promise<void> {
  return withStore(flags, async (store) => {
    if (flags.run !== undefined) return showDiff(store, flags, flags.run);
    const found = await readDetailedHistory(store, environmentName(flags));
    console.log(
      flags.format === "json"
        ? JSON.stringify({ runs: found })
        : found.map(formatRun).join("\n") || "No runs.",
    );
  });
}

function formatRun(summary: DetailedRun): string {
  const { run, cause, outcome, startedAt, durationMs, recompiled, changed, failed, reason, commitDetails } =
    summary;
  const counts = Object.entries({ recompiled, changed, failed }).flatMap(([name, count]) =>
    count === undefined ? [] : `, ${count} ${name}`,
  );
  return [
    `run ${run} ${outcome} at ${startedAt}: ${durationMs} ms${counts.join("")}${cause ? ` (${cause})` : ""}`,
    ...commitDetails.map((commit) => `  ${formatCommit(commit)}`),
    ...(reason === undefined ? [] : [`  ${reason}`]),
  ]
    .map(harmless)
    .join("\n");
}

async function showDiff(store: Store, flags: RunsFlags, run: number): Promise<void> {
  const { reveal = false } = flags;
  const env = environmentName(flags);
  const configPath = flags.config ?? (await readLocation(store)).config;
  if (configPath === null) throw new UsageError("a run's diff needs --config");
  const clones = () => openClones(configPath, flags.dataDir);
  const plan = await planRunDiff(store, { env, reveal, clones, limit: Number.POSITIVE_INFINITY }, run);
  const progress = new Progress("Comparing", plan.compared);
  const historian = new Historian(new Desk(store, loadConfig(configPath), () => progress.advance()));
  const {
    notes,
    lacking = 0,
    ...found
  } = await historian.recount(plan.question).finally(() => progress.clear());
  if (reveal)
    await recordEvent(store, env, {
      action: "reveal",
      actor: localActor(),
      summary: `revealed the diff of run ${run}`,
    });
  const compared = plan.to.map((to, n) => ({ source: `run ${run}`, from: plan.from[n] ?? null, to }));
  const counts = { ...found.counts, "not-compared": plan.complete ? lacking : plan.fleet };
  const report = {
    ...found,
    counts,
    compared,
    minions: plan.fleet,
    notes: [...plan.notes, ...notes],
    reveal,
  };
  await write(flags.format === "json" ? formatJson(report) : formatText(report, paintFor(process.stdout)));
}
