import type { Redis } from "ioredis";
import type { Diagnostic } from "../../compile/result.js";
import { vault } from "../encryption/vault.js";
import { type Hold, parseHold } from "../holds.js";
import { keys, scopeNamed } from "../keys.js";
import { restoreDiagnostic, type StoredDiagnostic, type StoredEnvironment } from "../record.js";
import { type Hash, readAtOneMoment } from "../redis/commands.js";
import { commitsOf, treeCommitsOf } from "../runs.js";
import { listScopes } from "../scopes.js";

interface FirstSeen {
  readonly run: number;
  readonly at: number;
  readonly commits: readonly string[];
}

/** One cause in one environment, with every minion that it affects. Its excerpt is masked. */
export interface Failure {
  readonly error: Diagnostic;
  readonly minions: readonly string[];
  readonly severity: "error" | "warning";
  readonly pillarenv: string | null;
  readonly saltenv: string | null;
  readonly since: FirstSeen;
  /** Whether it is in a push that the brake holds, so that no minion has it yet. */
  readonly held: boolean;
  /** A line can word its fault differently for each minion. These are some of the other wordings. */
  readonly otherMessages?: readonly string[];
}

export interface FailureQuery {
  /** Every scope if absent. */
  readonly scope?: string | undefined;
  readonly minion?: string | undefined;
  readonly warnings?: boolean | undefined;
}

const MOST_OTHER_MESSAGES = 5;

/** Within an environment, held errors come first and warnings last, and the cause with the most minions first. */
export async function readFailures(redis: Redis, query: FailureQuery = {}): Promise<Failure[]> {
  const scopes = query.scope === undefined ? await listScopes(redis) : [query.scope];
  return (await Promise.all(scopes.map((scope) => readScopeFailures(redis, scope, query)))).flat();
}

async function readScopeFailures(redis: Redis, scope: string, query: FailureQuery): Promise<Failure[]> {
  const [, environment, storedHold, causes, firstSeen, failed, heldCauses, heldFailed, warned = {}] =
    await readAtOneMoment<[StoredEnvironment, string | null, Hash, Hash, Hash, Hash, Hash, Hash?]>(
      redis,
      (reads) => {
        reads.hgetall(keys.environment(scope)).hget(keys.of(scope, "state"), "hold");
        for (const part of ["causes", "cause-since", "failed", "held-causes", "held-failed"] as const)
          reads.hgetall(keys.of(scope, part));
        return query.warnings ? reads.hgetall(keys.of(scope, "warned")) : reads;
      },
    );
  const { pillarenv = null, saltenv = null } = scopeNamed(scope);

  const report = (severity: Failure["severity"], causesByMinion: Hash, hold?: Hold): Failure[] => {
    const trees = hold ? { tree_commits: JSON.stringify(treeCommitsOf(hold.snapshot)) } : environment;
    const single = [...minionsByCause(causesByMinion, query.minion)].map(([id, minions]) => ({
      error: restoreDiagnostic(
        JSON.parse(vault().open("cause", (hold ? heldCauses : causes)[id] as string)) as StoredDiagnostic,
        trees,
      ),
      minions,
      severity,
      pillarenv,
      saltenv,
      since: hold
        ? { run: hold.run, at: hold.at, commits: commitsOf(hold.snapshot) }
        : (JSON.parse(firstSeen[id] as string) as FirstSeen),
      held: hold !== undefined,
    }));
    return groupByPlace(single).sort((a, b) => b.minions.length - a.minions.length);
  };
  return [
    ...report("error", heldFailed, parseHold(storedHold)),
    ...report("error", failed),
    ...report("warning", warned),
  ];
}

function minionsByCause(causesByMinion: Hash, only: string | undefined): Map<string, string[]> {
  const grouped = new Map<string, string[]>();
  for (const minion of Object.keys(causesByMinion).sort()) {
    if (only !== undefined && minion !== only) continue;
    for (const id of causesByMinion[minion]?.split(",") ?? []) append(grouped, id, minion);
  }
  return grouped;
}

function groupByPlace(failures: readonly Failure[]): Failure[] {
  const groups = new Map<string, Failure[]>();
  for (const failure of failures) {
    const { code, file, line, column, message } = failure.error;
    append(groups, JSON.stringify([code, file, line ?? message, column]), failure);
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
