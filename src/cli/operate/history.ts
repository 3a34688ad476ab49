import { Desk } from "../../pipeline/inspect/desk.js";
import { Historian } from "../../pipeline/inspect/historian.js";
import {
  type DescribedChange,
  describeKeyChanges,
  planKeyHistory,
  printKeyChange,
} from "../../pipeline/inspect/key-history.js";
import { type Environment, environmentName } from "../../store/keys.js";
import { recordEvent } from "../../store/reporting/events.js";
import { readLocation } from "../../store/signals.js";
import type { PrintFlags } from "../commands/options.js";
import { withStore } from "../redis.js";
import { harmless } from "../terminal/report.js";
import { localActor } from "./actor.js";
import { openClones } from "./clones.js";
import { formatCommit } from "./status.js";

export interface HistoryFlags extends PrintFlags, Environment {
  readonly reveal?: boolean;
  readonly config?: string;
}

export function history(minion: string, key: string, flags: HistoryFlags): Promise<void> {
  return withStore(flags, async (store) => {
    const { reveal = false } = flags;
    const name = environmentName(flags);
    const clones = openClones(flags.config ?? (await readLocation(store)).config, flags.dataDir);
    const question = await planKeyHistory(store, name, { minion, key, reveal }, () => clones);
    const changes = await describeKeyChanges(
      store,
      question.env,
      clones,
      await new Historian(new Desk(store, clones.config)).history(question),
    );
    if (reveal)
      await recordEvent(store, name, {
        action: "reveal",
        actor: localActor(),
        summary: `revealed the history of ${key} on ${minion}`,
      });
    if (changes.length === 0)
      console.error(harmless(`No run that is kept has set or changed ${key} on ${minion}.`));
    for (const change of changes)
      console.log(flags.format === "jsonl" ? printKeyChange(change) : formatChange(change, reveal));
  });
}

function formatChange(line: DescribedChange, reveal: boolean): string {
  const { run, cause, startedAt, change, values, newGrains, inexact, file, writtenIn, commitDetails } = line;
  const shown = values.map(({ text }) => (reveal ? text : text.replace(/"(<\w+>)"/g, "$1"))).join(" → ");
  const what = change === "unknown" ? "may have changed it, which cannot be told" : `${change} it: ${shown}`;
  return [
    startedAt === null
      ? `a request after run ${run}, with new grains or outside answers, ${what}`
      : `run ${run} (${cause}) at ${startedAt} ${what}`,
    ...(inexact
      ? ["  the pillar reads the clock, randomness or Python, so these values may not be those of that time"]
      : []),
    ...(newGrains ? ["  the minion had new grains"] : []),
    ...(file === null ? [] : [`  set at ${file}:${line.line}`]),
    ...(writtenIn ? [`  that line was written in ${formatCommit(writtenIn)}`] : []),
    ...commitDetails
      .filter(({ id }) => id !== writtenIn?.id)
      .map((commit) => `  as of ${formatCommit(commit)}`),
  ]
    .map(harmless)
    .join("\n");
}
