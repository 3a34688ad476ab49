import { readKnownReports } from "../../pipeline/refusal.js";
import {
  describeEnvironment,
  type Environment,
  environmentFilter,
  environmentName,
} from "../../store/keys.js";
import type { Report } from "../../store/reporting/reports.js";
import { readStatus } from "../../store/reporting/status.js";
import type { PrintFlags } from "../commands/options.js";
import { withStore } from "../redis.js";
import { type Paint, PLAIN, paintFor } from "../terminal/colour.js";
import { formatDiagnostic, harmless } from "../terminal/report.js";
import { formatCommit } from "./status.js";

export interface FailuresFlags extends PrintFlags, Environment {
  readonly minion?: string;
  readonly warnings?: boolean;
  readonly history?: boolean;
}

export async function failures(flags: FailuresFlags): Promise<void> {
  const env = environmentFilter(flags);
  const [found, { environments }] = await withStore(flags, (store) =>
    Promise.all([readKnownReports(store, { ...flags, env }), readStatus(store)]),
  );
  for (const failure of found)
    console.log(
      flags.format === "jsonl"
        ? JSON.stringify(failure)
        : `${formatFailure(failure, paintFor(process.stdout))}\n`,
    );
  if (found.length === 0 && flags.history && flags.format === "text") console.log("No past failures.");
  if (flags.history) return;

  const stale = environments.filter(
    (status) =>
      status.stale !== null && (!env || [status, ...status.names].map(environmentName).includes(env)),
  );
  for (const status of stale)
    console.error(`pillarline: ${describeEnvironment(status)} is stale: ${status.stale}`);
  if (environments.length === 0) console.error("pillarline: nothing has been published to this Redis");
  if (environments.length === 0 || stale.length > 0 || found.some(({ severity }) => severity === "error"))
    process.exitCode = 1;
  else if (found.length === 0 && flags.format === "text") console.log("No failures.");
}

export function formatFailure(report: Report, paint: Paint = PLAIN): string {
  const { error, minions, count, severity, since, held, reproduce, otherMessages = [] } = report;
  const { run, at, commit } = since;
  const when = count === 0 && !held ? "since" : `${held ? "held by the brake in" : "since"} run ${run} at`;
  const lines = [
    ...otherMessages.map((message) => `for other minions: ${message}`),
    ...(count > minions.length ? [`${count} minions in all`] : []),
    `in ${describeEnvironment(report)}, ${when} ${new Date(at).toISOString()}`,
    ...(commit ? [`brought by ${formatCommit(commit)}`] : []),
    ...(reproduce ? [`reproduce: ${reproduce}`] : []),
  ];
  return [
    formatDiagnostic(error, minions, severity, paint),
    ...lines.map((line) => `  ${harmless(line)}`),
  ].join("\n");
}
