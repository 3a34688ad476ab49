import { RESTORING, SETUP_FAULT } from "../../release/plan.js";
import { isHoldReason } from "../../release/route.js";
import { commitsOf } from "../../release/snapshot.js";
import { shellWord } from "../../values/shell-word.js";
import { prependSealed, readSealed } from "../encryption/sealed-list.js";
import { listEnvironments } from "../environments.js";
import { environmentNamed } from "../keys.js";
import { resolveName } from "../names.js";
import { parseList } from "../record.js";
import { type Location, readLocation } from "../signals.js";
import type { Store } from "../store.js";
import { readVersions } from "../versions.js";
import { type EnvironmentView, viewEnvironment } from "../view.js";
import { type Commit, readCommits } from "./commits.js";
import { type Failure, type FailureQuery, readFailures } from "./failures.js";
import { isLostReason } from "./history.js";
import { packText, unpackText } from "./run-changes.js";

/** A failure as operators see it. One of a source or of a run has no minions. */
export interface Report extends Omit<Failure, "since"> {
  readonly count: number;
  /** `commit` is the one that brought the fault. There is none for a grain's, say, or where it is not certain. */
  readonly since: Omit<Failure["since"], "commit"> & { readonly commit: Commit | null };
  readonly reproduce: string | null;
}

export interface ReportQuery extends FailureQuery {
  /** List what failed in the past, in place of what fails now. */
  readonly history?: boolean | undefined;
}

/** `others` are its minions after the first few. */
type PastReport = Report & { readonly others?: string };

const MINIONS_IN_HISTORY = 20;

export async function readReports(store: Store, query: ReportQuery = {}): Promise<Report[]> {
  const envs =
    query.env === undefined ? await listEnvironments(store) : [await resolveName(store, query.env)];
  const read = query.history ? readPastReports : readCurrentReports;
  const reports = (await Promise.all(envs.map((env) => read(store, env, query)))).flat();
  return query.history ? reports.sort((a, b) => b.since.at - a.since.at) : reports;
}

/** The errors that this run has brought, as the history keeps them. */
export async function findNewReports(
  store: Store,
  env: string,
  run: number,
  most: number,
): Promise<PastReport[]> {
  const { view, failures } = await readFailures(store, env, {});
  const fresh = failures.filter(({ since }) => since.run === run).slice(0, most);
  return (await toReports(store, view, fresh)).map((report) => ({
    ...report,
    minions: report.minions.slice(0, MINIONS_IN_HISTORY),
    others: packText(report.minions.slice(MINIONS_IN_HISTORY)),
  }));
}

export async function keepHeldReports(store: Store, env: string, run: number, most: number): Promise<void> {
  await prependSealed(store, "past-failures", env, await findNewReports(store, env, run, most), most);
}

/** Adds why the environment is stale to its history. */
export async function keepStaleness(store: Store, env: string, most: number): Promise<void> {
  await prependSealed(store, "past-failures", env, reportStaleness(await viewEnvironment(store, env)), most);
}

async function readPastReports(store: Store, env: string, { minion }: FailureQuery): Promise<Report[]> {
  const reports = await readSealed<PastReport>(store, "past-failures", env);
  return reports.flatMap(({ others, ...report }) => {
    if (minion === undefined || report.minions.includes(minion)) return report;
    // One of format 1 has only the first few, and so may be of any.
    const isAmong =
      others === undefined
        ? report.count > report.minions.length
        : unpackText<string[]>(others).includes(minion);
    return isAmong ? report : [];
  });
}

async function readCurrentReports(store: Store, env: string, query: FailureQuery): Promise<Report[]> {
  const { view, failures } = await readFailures(store, env, query);
  return [...reportStaleness(view), ...(await toReports(store, view, failures))];
}

async function toReports(
  store: Store,
  view: EnvironmentView,
  failures: readonly Failure[],
): Promise<Report[]> {
  if (failures.length === 0) return [];
  const location = await readLocation(store);
  const reports = failures.map(async (failure): Promise<Report> => {
    const [commit = null] = await readCommits(store, await blamedFor(store, view, failure));
    const run = failure.held ? failure.since.run : view.routed?.run;
    return {
      ...failure,
      count: failure.count ?? failure.minions.length,
      since: { ...failure.since, commit },
      // No one minion's compile shows what is the fleet's.
      reproduce: failure.count === undefined ? commandFor(failure, run, location) : null,
    };
  });
  return Promise.all(reports);
}

/** Format 1 recorded no commit, and stands for those that were new in the run, with that of the broken file first. */
async function blamedFor(
  store: Store,
  view: EnvironmentView,
  { since, error, count }: Failure,
): Promise<string[]> {
  if (since.commit !== undefined || count !== undefined) return since.commit ? [since.commit] : [];
  const versions = [...view.holds.slice(0, 1), ...(await readVersions(store, view.env))];
  const at = versions.findIndex(({ run }) => run === since.run);
  const before = at === -1 ? since.commits : commitsOf(versions[at + 1]?.snapshot ?? {});
  const added = since.commits.filter((commit) => !before.includes(commit));
  return added.sort((a, b) => Number(b === error.commit) - Number(a === error.commit));
}

/** Neither a hold nor a restore is a failure by itself. */
function reportStaleness({ env, environment }: EnvironmentView): Report[] {
  const { stale: message } = environment;
  if (message === undefined || message.startsWith(RESTORING) || isHoldReason(message)) return [];
  const { pillarenv = null, saltenv = null } = environmentNamed(env);
  const since = {
    run: Number(environment.run ?? 0),
    at: Number(environment.stale_since),
    commits: parseList(environment.commits),
    commit: null,
  };
  const error = {
    code: isLostReason(message) ? "run-lost" : message.startsWith(SETUP_FAULT) ? "bad-setup" : "fetch-failed",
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
