import type { Redis } from "ioredis";
import { shellWord } from "../../values/shell-word.js";
import { prependSealed, readSealed } from "../encryption/sealed-list.js";
import { keys, scopeNamed } from "../keys.js";
import { parseList } from "../record.js";
import { commitsOf } from "../runs.js";
import { listScopes, type ScopeView, viewScope } from "../scopes.js";
import { type Location, readLocation } from "../signals.js";
import { readVersions, type Version } from "../versions.js";
import { type Commit, readCommits } from "./commits.js";
import { type Failure, type FailureQuery, readFailures } from "./failures.js";
import { isLostReason } from "./history.js";
import { isSetupReason } from "./problems.js";

/** A failure as operators see it. One of a source or of a run has no minions. */
export interface Report extends Failure {
  readonly count: number;
  /** `commit` is the one that the run brought in. It has none if only grains or folders changed. */
  readonly since: Failure["since"] & { readonly commit: Commit | null };
  readonly reproduce: string | null;
}

export interface ReportQuery extends FailureQuery {
  /** List what failed in the past, in place of what fails now. */
  readonly history?: boolean | undefined;
}

const MINIONS_IN_HISTORY = 20;

export async function readReports(redis: Redis, query: ReportQuery = {}): Promise<Report[]> {
  const scopes = query.scope === undefined ? await listScopes(redis) : [query.scope];
  const read = query.history ? readPastReports : readCurrentReports;
  const reports = (await Promise.all(scopes.map((scope) => read(redis, scope, query)))).flat();
  return query.history ? reports.sort((a, b) => b.since.at - a.since.at) : reports;
}

/** Adds those of a scope's current errors that `isNew` picks to its history. */
export async function keepReports(
  redis: Redis,
  scope: string,
  limit: number,
  isNew: (report: Report) => boolean,
): Promise<void> {
  const reports = (await readCurrentReports(redis, scope, {}))
    .filter(isNew)
    .slice(0, limit)
    .map((report) => ({ ...report, minions: report.minions.slice(0, MINIONS_IN_HISTORY) }));
  await prependSealed(redis, keys.of(scope, "past-failures"), "report", reports, limit);
}

async function readPastReports(redis: Redis, scope: string, { minion }: FailureQuery): Promise<Report[]> {
  const reports = await readSealed<Report>(redis, keys.of(scope, "past-failures"), "report");
  return reports.filter(({ minions }) => minion === undefined || minions.includes(minion));
}

async function readCurrentReports(redis: Redis, scope: string, query: FailureQuery): Promise<Report[]> {
  const [failures, view] = await Promise.all([
    readFailures(redis, { ...query, scope }),
    viewScope(redis, scope),
  ]);
  if (failures.length === 0) return reportStaleness(view);
  const [versions, location] = await Promise.all([readVersions(redis, scope), readLocation(redis)]);
  const withHeld = view.hold ? [view.hold, ...versions] : versions;
  const reports = failures.map(async (failure): Promise<Report> => {
    const [commit = null] = await readCommits(redis, suspects(failure, withHeld));
    const run = failure.held ? failure.since.run : view.published?.run;
    return {
      ...failure,
      count: failure.minions.length,
      since: { ...failure.since, commit },
      reproduce: commandFor(failure, run, location),
    };
  });
  return [...reportStaleness(view), ...(await Promise.all(reports))];
}

/** The commits that were new in the run where the failure began, that of the broken file first. */
function suspects({ since, error }: Failure, versions: readonly Version[]): string[] {
  const at = versions.findIndex(({ run }) => run === since.run);
  if (at === -1) return [];
  const before = commitsOf(versions[at + 1]?.snapshot ?? {});
  const added = since.commits.filter((commit) => !before.includes(commit));
  return added.sort((a, b) => Number(b === error.commit) - Number(a === error.commit));
}

/** A hold is no failure by itself, whether it is this scope's or its leader's. */
function reportStaleness({ scope, environment, hold, leader }: ScopeView): Report[] {
  const { stale: message } = environment;
  if (message === undefined || message === (hold ?? leader?.hold)?.reason) return [];
  const { pillarenv = null, saltenv = null } = scopeNamed(scope);
  const since = {
    run: Number(environment.run ?? 0),
    at: Number(environment.stale_since),
    commits: parseList(environment.commits),
    commit: null,
  };
  const error = {
    code: isLostReason(message) ? "run-lost" : isSetupReason(message) ? "bad-setup" : "fetch-failed",
    message,
    file: null,
    line: null,
  } as const;
  return [
    {
      error,
      minions: [],
      count: 0,
      severity: "error",
      pillarenv,
      saltenv,
      since,
      held: false,
      reproduce: null,
    },
  ];
}

function commandFor(
  { pillarenv, saltenv, minions }: Failure,
  run: number | undefined,
  { config, dataDir }: Location,
): string {
  const flags = Object.entries({ minion: minions[0], pillarenv, saltenv, run, config, "data-dir": dataDir });
  // A minion chooses its own id, and an operator pastes this into a shell.
  const words = flags.flatMap(([name, value]) => (value ? `--${name} ${shellWord(String(value))}` : []));
  return ["pillarline reproduce", ...words].join(" ");
}
