import { lookUpKey } from "../../values/key-path.js";
import { formatKey, narrowTo, printGroups, printKey } from "./get-key.js";
import { printResult } from "../../compile/print.js";
import { describeEnvironment, type Environment, environmentName } from "../../store/keys.js";
import { readPublication } from "../../store/published.js";
import { withMembers } from "../../values/json/print.js";
import { UsageError } from "../../values/usage-error.js";
import type { PrintFlags } from "../commands/options.js";
import { withStore } from "../redis.js";
import { write } from "../terminal/output.js";
import { formatResult, harmless } from "../terminal/report.js";

export interface GetFlags extends PrintFlags, Environment {
  readonly key?: string;
  readonly group?: boolean;
  readonly target?: string;
}

const ON_DEMAND =
  'Any other is published once a minion asks for it, and "pillarline compile" can show it before then';

/** Prints the records of one publish, sorted by minion. */
export async function get(glob: string, flags: GetFlags): Promise<void> {
  const place = describeEnvironment(flags);
  const { key, target } = flags;
  if (flags.group && key === undefined) throw new UsageError("--group needs --key");
  const publication = await withStore(flags, async (store) => {
    const env = environmentName(flags);
    const narrow =
      target === undefined ? undefined : (minions: string[]) => narrowTo(store, env, target, minions);
    const found = await readPublication(store, env, glob, { glob: true, narrow });
    if (found.environment.format || !(flags.pillarenv || flags.saltenv)) return found;
    throw new UsageError(`${place} is not published: "pillarline status" lists those that are. ${ON_DEMAND}`);
  });
  const { minions, environment, stale } = publication;
  const complain = (message: string) => {
    console.error(`pillarline: ${message}`);
    process.exitCode = 1;
  };
  if (stale) complain(`${place} has been stale for ${stale.seconds} s: ${stale.reason}`);
  if (!environment.run) return complain(`nothing has been published for ${place}`);
  if (minions.length === 0)
    return complain(`no minion in ${place} matches ${glob}${target === undefined ? "" : " and the target"}`);
  if (key !== undefined && flags.group) return printGroups(publication, key, flags.format);

  for (const [n, minion] of minions.entries()) {
    const published = publication.resultAt(n);
    if (!published) {
      complain(`${minion} has no record in ${place}`);
      continue;
    }
    const { result, commits, lastGood, pending, awaits, outside } = published;
    if (!result.ok || lastGood) process.exitCode = 1;
    const labels = { lastGood, stale: stale?.reason, pending: pending || undefined, outside };
    const value = key !== undefined && result.ok ? lookUpKey(result.pillar, key) : undefined;
    const isOfKey = key !== undefined && result.ok;
    if (flags.format === "jsonl")
      await write(
        `${withLabels(isOfKey ? printKey(minion, value, commits) : printResult(result, commits), labels)}\n`,
      );
    else {
      if (pending && !awaits)
        await write(`# ${minion} has new grains, which this result does not have yet.\n`);
      if (outside) {
        const when =
          outside.confirmedAt === null
            ? "have not been confirmed"
            : `were last confirmed at ${new Date(outside.confirmedAt).toISOString()}`;
        await write(`# The outside answers of ${harmless(minion)} ${when}.\n`);
      }
      if (lastGood)
        await write(
          `# ${minion} is failing. This is its last good pillar, from ${new Date(lastGood.at).toISOString()}.\n`,
        );
      await write(isOfKey ? formatKey(minion, key, value) : formatResult(result));
    }
  }
}

function withLabels(line: string, labels: Record<string, unknown>): string {
  const json = JSON.stringify(labels);
  return json === "{}" ? line : withMembers(line, json.slice(1, -1));
}
