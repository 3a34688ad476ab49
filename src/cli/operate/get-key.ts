// `get` with `--key`, `--group` or `--target`.
import { groupByValue } from "../../pipeline/inspect/values.js";
import { matchesOf } from "../../pipeline/matching.js";
import type { Publication } from "../../store/published.js";
import { readLocation } from "../../store/signals.js";
import type { Store } from "../../store/store.js";
import { Dict } from "../../values/dict.js";
import { printValue, withMembers } from "../../values/json/print.js";
import { showValue } from "../../values/json/show.js";
import type { Value } from "../../values/value.js";
import { write } from "../terminal/output.js";
import { describeMinions, harmless } from "../terminal/report.js";

export async function narrowTo(
  store: Store,
  env: string,
  target: string,
  minions: readonly string[],
): Promise<string[]> {
  const path = target.includes("N@") ? (await readLocation(store)).config : null;
  const nodegroups =
    path === null ? new Dict() : (await import("../../config/load.js")).loadConfig(path).nodegroups;
  return matchesOf(store, { env, target, nodegroups }, minions);
}

export function printKey(minion: string, value: Value | undefined, commits: readonly string[]): string {
  const line = JSON.stringify({ minion, ok: true, found: value !== undefined, commits });
  return value === undefined ? line : withMembers(line, `"value": ${printValue(value)}`);
}

export function formatKey(minion: string, key: string, value: Value | undefined): string {
  return `${harmless(value === undefined ? `# ${minion} has no ${key}` : `${minion}: ${showValue(value)}`)}\n`;
}

/** What is in no group, or in one only with a label, is told on stderr. */
export async function printGroups(publication: Publication, key: string, format: string): Promise<void> {
  const { groups, without, failed, outdated, hasLastGood } = groupByValue(publication, key);
  const lines = groups.map(({ value, minions }) =>
    format === "jsonl"
      ? `{"value": ${printValue(value)}, "minions": ${JSON.stringify(minions)}}\n`
      : `${harmless(showValue(value))}\n  ${harmless(describeMinions(minions))}\n`,
  );
  await write(lines.join(""));
  const notes = {
    "Without the key": without,
    "With no pillar": failed,
    "Counted by an earlier pillar": outdated,
  };
  for (const [what, minions] of Object.entries(notes))
    if (minions.length > 0) console.error(harmless(`${what}: ${describeMinions(minions)}.`));
  if (failed.length > 0 || hasLastGood) process.exitCode = 1;
}
