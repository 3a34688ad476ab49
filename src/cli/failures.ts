import { type Failure, readFailures } from "../store/failures.js";
import { describeScope, type Scope, scopeFilter, scopeName } from "../store/keys.js";
import { readStatus } from "../store/status.js";
import { type Paint, PLAIN, paintFor } from "./colour.js";
import { withStore } from "./redis.js";
import { formatDiagnostic } from "./report.js";
import type { PrintFlags } from "./service-options.js";

export interface FailuresFlags extends PrintFlags, Scope {
  readonly minion?: string;
  readonly warnings?: boolean;
}

export async function failures(flags: FailuresFlags): Promise<void> {
  const scope = scopeFilter(flags);
  const [found, { environments }] = await withStore(flags, (redis) =>
    Promise.all([readFailures(redis, { ...flags, scope }), readStatus(redis)]),
  );
  for (const failure of found)
    console.log(
      flags.format === "jsonl"
        ? JSON.stringify(failure)
        : `${formatFailure(failure, paintFor(process.stdout))}\n`,
    );

  const stale = environments.filter(
    (status) => status.stale !== null && (!scope || scope === scopeName(status)),
  );
  for (const status of stale) console.error(`pillarline: ${describeScope(status)} is stale: ${status.stale}`);
  if (stale.length > 0 || found.some(({ severity }) => severity === "error")) process.exitCode = 1;
  else if (found.length === 0 && flags.format === "text") console.log("No failures.");
}

export function formatFailure(failure: Failure, paint: Paint = PLAIN): string {
  const { error, minions, severity, since, otherMessages = [] } = failure;
  return [
    formatDiagnostic(error, minions, severity, paint),
    ...otherMessages.map((message) => `  for other minions: ${message}`),
    `  in ${describeScope(failure)}, ${failure.held ? "held by the brake in" : "since"} run ${since.run} (${new Date(since.at).toISOString()})`,
  ].join("\n");
}
