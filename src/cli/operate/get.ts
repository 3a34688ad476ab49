import { printResult } from "../../compile/print.js";
import { describeEnvironment, type Environment, environmentName } from "../../store/keys.js";
import { readPublication } from "../../store/published.js";
import { withMembers } from "../../values/json/print.js";
import { UsageError } from "../../values/usage-error.js";
import type { PrintFlags } from "../commands/options.js";
import { withStore } from "../redis.js";
import { write } from "../terminal/output.js";
import { formatResult, harmless } from "../terminal/report.js";

export type GetFlags = PrintFlags & Environment;

const ON_DEMAND =
  'Any other is published once a minion asks for it, and "pillarline compile" can show it before then';

/** Prints the records of one publish, sorted by minion. */
export async function get(glob: string, flags: GetFlags): Promise<void> {
  const place = describeEnvironment(flags);
  const publication = await withStore(flags, async (store) => {
    const found = await readPublication(store, environmentName(flags), glob, { glob: true });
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
  if (minions.length === 0) return complain(`no minion in ${place} matches ${glob}`);

  for (const [n, minion] of minions.entries()) {
    const published = publication.resultAt(n);
    if (!published) {
      complain(`${minion} has no record in ${place}`);
      continue;
    }
    const { result, commits, lastGood, pending, awaits, outside } = published;
    if (!result.ok || lastGood) process.exitCode = 1;
    const labels = { lastGood, stale: stale?.reason, pending: pending || undefined, outside };
    if (flags.format === "jsonl") await write(`${withLabels(printResult(result, commits), labels)}\n`);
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
      await write(formatResult(result));
    }
  }
}

function withLabels(line: string, labels: Record<string, unknown>): string {
  const json = JSON.stringify(labels);
  return json === "{}" ? line : withMembers(line, json.slice(1, -1));
}
