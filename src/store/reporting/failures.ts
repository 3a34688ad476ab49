import type { Diagnostic } from "../../compile/result.js";
import type { FleetFinding } from "../../release/release.js";
import { commitsOf, treeCommitsOf } from "../../release/snapshot.js";
import { UsageError } from "../../values/usage-error.js";
import { scanEntries } from "../entries.js";
import { keys, reportedEnvironment } from "../keys.js";
import {
  environmentOf,
  parseList,
  restoreDiagnostic,
  type StoredDiagnostic,
  type StoredEnvironment,
} from "../record.js";
import { chunks, execute } from "../redis/commands.js";
import { scanHash } from "../scan.js";
import { reportedRunIn, type Switch } from "../state.js";
import type { Store } from "../store.js";
import { type EnvironmentView, viewEnvironment } from "../view.js";
import type { FirstSeen } from "./origins.js";

/** One cause in one environment, with every minion that it affects. Its excerpt is masked. */
export interface Failure {
  readonly error: Diagnostic;
  readonly minions: readonly string[];
  /** Set if `minions` may be only the first few. */
  readonly count?: number;
  readonly severity: "error" | "warning";
  readonly pillarenv: string | null;
  readonly saltenv: string | null;
  readonly since: FirstSeen;
  /** Whether it is in a release that is held, so that no minion has it yet. */
  readonly held: boolean;
  /** A line can word its fault differently for each minion. These are some of the other wordings. */
  readonly otherMessages?: readonly string[];
}

export interface FailureQuery {
  /** Every environment if absent. */
  readonly env?: string | undefined;
  readonly minion?: string | undefined;
  readonly warnings?: boolean | undefined;
}

const MOST_OTHER_MESSAGES = 5;
const CAUSES_AT_ONCE = 500;
const ATTEMPTS = 10;

/** For a cause that comes to light in the routed release. */
export function firstSeen({ run, commits }: StoredEnvironment, at: number): FirstSeen {
  return { run: Number(run), at, commits: parseList(commits), commit: null };
}

/** By minion, the ids of its causes, as the routed release has them even while it is being folded. */
export async function readErrorIds(
  store: Store,
  env: string,
  folding: Switch | undefined,
  kind: "errors" | "warnings",
): Promise<Map<string, string>> {
  const unfolded = folding ? await scanEntries(store, keys.staged(folding.id, "entries")) : [];
  const ids = await scanHash(store, keys.of(env, kind === "errors" ? "failed" : "warned"));
  for (const [minion, [entry]] of unfolded) {
    if (entry[kind]) ids.set(minion, entry[kind]);
    else ids.delete(minion);
  }
  return ids;
}

/** Held errors come first and warnings last, and among each the cause with the most minions first. */
export async function readFailures(
  store: Store,
  env: string,
  query: FailureQuery,
): Promise<{ view: EnvironmentView; failures: Failure[] }> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const view = await viewEnvironment(store, env);
    const lists = await Promise.all([
      readHeld(store, view, query),
      readRouted(store, view, query, "error"),
      query.warnings ? readRouted(store, view, query, "warning") : [],
    ]);
    // The pages were read one by one, so a release may have come between them.
    const [changedAt, heldRun] = await Promise.all([
      store.redis.hget(keys.environment(env), "changed_at"),
      store.redis.hget(keys.of(env, "state"), "held_run"),
    ]);
    const isSame =
      (changedAt ?? undefined) === view.environment.changed_at &&
      (heldRun ?? undefined) === view.state.held_run;
    if (isSame && lists.every((list) => list !== undefined)) {
      const [held = [], errors = [], warnings = []] = lists;
      const rank = ({ held, severity }: Failure) => Number(!held) + Number(severity === "warning");
      const failures = [...ofFleet(view, query), ...held, ...errors, ...warnings];
      return { view, failures: failures.sort((a, b) => rank(a) - rank(b)) };
    }
  }
  throw new UsageError("releases kept coming while the failures were being read: try again");
}

/** A shared value that has been let out fails nobody, so it is a warning. */
function ofFleet(
  { env, holds: [hold], routed }: EnvironmentView,
  { minion, warnings }: FailureQuery,
): Failure[] {
  const asFailures = (findings: readonly FleetFinding[] | undefined, held: boolean): Failure[] =>
    (findings ?? []).map((finding) => ({
      ...finding,
      ...reportedEnvironment(env),
      severity: held || finding.count === 0 ? "error" : "warning",
      held,
    }));
  return [...asFailures(hold?.findings, true), ...asFailures(routed?.findings, false)].filter(
    ({ severity, minions }) =>
      (warnings || severity === "error") && (minion === undefined || minions.includes(minion)),
  );
}

async function readHeld(
  store: Store,
  view: EnvironmentView,
  query: FailureQuery,
): Promise<Failure[] | undefined> {
  const { env, state, holds } = view;
  const hold = holds.find(({ run }) => run === reportedRunIn(state));
  if (!hold) return [];
  return describe(store, env, minionsByCause(await scanHash(store, keys.of(env, "held-failed")), query), {
    severity: "error",
    held: true,
    diagnostics: [keys.of(env, "held-causes")],
    trees: { tree_commits: JSON.stringify(treeCommitsOf(hold.snapshot)) },
    since: { run: hold.run, at: hold.at, commits: commitsOf(hold.snapshot) },
  });
}

async function readRouted(
  store: Store,
  { env, environment, switch: current }: EnvironmentView,
  query: FailureQuery,
  severity: Failure["severity"],
): Promise<Failure[] | undefined> {
  const folding = current?.isRouted ? current : undefined;
  return describe(
    store,
    env,
    minionsByCause(await readErrorIds(store, env, folding, `${severity}s`), query),
    {
      severity,
      held: false,
      diagnostics: [...(folding ? [keys.staged(folding.id, "causes")] : []), keys.of(env, "causes")],
      trees: environment,
      since: firstSeen(environment, Number(environment.published_at)),
    },
  );
}

interface Origin extends Pick<Failure, "severity" | "held" | "since"> {
  /** The hashes to look each cause up in. */
  readonly diagnostics: readonly string[];
  readonly trees: StoredEnvironment;
}

/** Gives undefined if a cause has gone since its minions were read. */
async function describe(
  store: Store,
  env: string,
  causes: ReadonlyMap<string, string[]>,
  { severity, held, since, diagnostics, trees }: Origin,
): Promise<Failure[] | undefined> {
  const failures: Failure[] = [];
  for (const slice of chunks([...causes], CAUSES_AT_ONCE)) {
    const reads = store.redis.pipeline();
    for (const hash of [...diagnostics, keys.of(env, "cause-since")])
      reads.hmget(hash, ...slice.map(([id]) => id));
    for (const hash of diagnostics) reads.hmget(hash, ...slice.map(([id]) => `since ${id}`));
    const found = await execute<(string | null)[][]>(reads);
    const [times = [], ...staged] = found.splice(diagnostics.length);
    for (const [n, [, minions]] of slice.entries()) {
      const [diagnostic, time] = [
        found.find((texts) => texts[n])?.[n],
        (!held && times[n]) || staged.find((texts) => texts[n])?.[n],
      ];
      if (!diagnostic) return undefined;
      const stored = JSON.parse(store.cipher.open("cause", diagnostic)) as StoredDiagnostic;
      const first = time ? { ...(JSON.parse(time) as FirstSeen), ...(held && since) } : since;
      failures.push({
        // A cause that came with a rollout is in its files.
        error: restoreDiagnostic(stored, environmentOf({ rollout: String(first.run) }, trees)),
        minions,
        severity,
        ...reportedEnvironment(stored.under ?? env),
        since: first,
        held,
      });
    }
  }
  return groupByPlace(failures).sort((a, b) => b.minions.length - a.minions.length);
}

function minionsByCause(
  ids: ReadonlyMap<string, string>,
  { minion: only }: FailureQuery,
): Map<string, string[]> {
  const grouped = new Map<string, string[]>();
  for (const minion of only === undefined ? [...ids.keys()].sort() : [only]) {
    for (const id of ids.get(minion)?.split(",") ?? []) append(grouped, id, minion);
  }
  return grouped;
}

function groupByPlace(failures: readonly Failure[]): Failure[] {
  const groups = new Map<string, Failure[]>();
  for (const failure of failures) {
    const { code, file, line, column, message, check, commit } = failure.error;
    append(groups, JSON.stringify([code, file, line ?? message, column, check, commit]), failure);
  }
  return [...groups.values()].map((group) => {
    const [first, ...others] = group as [Failure, ...Failure[]];
    if (others.length === 0) return first;
    return {
      ...first,
      minions: [...new Set(group.flatMap(({ minions }) => minions))].sort(),
      since: group.map(({ since }) => since).reduce((a, b) => (a.at <= b.at ? a : b)),
      otherMessages: others.slice(0, MOST_OTHER_MESSAGES).map(({ error }) => error.message),
    };
  });
}

function append<T>(lists: Map<string, T[]>, key: string, item: T): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}
