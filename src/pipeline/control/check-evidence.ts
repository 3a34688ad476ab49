// Gathers what the checks have found in a run, for the gate and for reports.
import {
  type CheckEvidence,
  type CheckList,
  faultsNotAmong,
  findDuplicates,
  hasOtherClaims,
  newViolations,
  toFindings,
} from "../../release/checks.js";
import type { Change } from "../../release/gate.js";
import type { FleetFinding } from "../../release/release.js";
import { commitsOf } from "../../release/snapshot.js";
import { readAsks } from "../../store/asks.js";
import { scanEntries } from "../../store/entries.js";
import { findLearned } from "../../store/inventory.js";
import { keys } from "../../store/keys.js";
import type { Run } from "../../store/runs.js";
import type { Store } from "../../store/store.js";
import type { EnvironmentView } from "../../store/view.js";

export interface CheckFacts {
  readonly evidence: CheckEvidence;
  /** What the release has if it goes out. */
  readonly findings: readonly FleetFinding[];
  /** Those that count against it. */
  readonly newFindings: readonly FleetFinding[];
}

/** `list` is undefined if the run has compiled nobody, and so has the checks of the routed release. */
export async function gatherCheckFacts(
  store: Store,
  {
    view,
    run,
    isEveryone,
  }: { readonly view: EnvironmentView; readonly run: Run; readonly isEveryone: boolean },
  list: CheckList | undefined,
  changes: readonly Change[],
): Promise<CheckFacts> {
  const { env, now, routed, leader } = view;
  const earlier = routed?.findings ?? [];
  const { checks, faults } = list ?? {
    checks: routed?.uniqueChecks ?? [],
    faults: earlier.flatMap(({ error, count }) => (count === 0 ? error : [])),
  };
  const inLeader = leader?.isFollowed ? (leader.routed?.findings ?? []) : [];
  const newFaults = faultsNotAmong(faults, [...earlier, ...inLeader]);
  const selfTaught = await findSelfTaught(store, changes);

  const isDue = isEveryone || changes.some(hasOtherClaims);
  const hasUnique = checks.some(({ fields }) => fields.unique !== undefined);
  const rows = isDue && hasUnique ? await scanEntries(store, keys.of(env, "index")) : [];
  const fleet = new Map([...rows].map(([minion, [entry]]) => [minion, entry]));
  const { all, fresh } = findDuplicates(checks, fleet, isDue && hasUnique ? changes : [], selfTaught);
  const since = { run: run.number, at: now, commits: commitsOf(run.snapshot) };
  return {
    evidence: { checks, faults, newFaults, newDuplicates: fresh, selfTaught },
    findings: isDue ? toFindings(faults, all, since, earlier) : earlier,
    newFindings: toFindings(newFaults, fresh, since),
  };
}

async function findSelfTaught(store: Store, changes: readonly Change[]): Promise<Set<string>> {
  const suspects = changes.filter(
    (change) =>
      change.hasNewGrains && change.after && (newViolations(change).length > 0 || hasOtherClaims(change)),
  );
  const ids = suspects.map(({ minion }) => minion);
  const [asks, learned] = await Promise.all([readAsks(store, ids), findLearned(store, ids)]);
  const isTaught = ({ minion, before }: Change) =>
    asks.has(minion) && (learned.has(minion) || !before || before.awaits);
  return new Set(suspects.filter(isTaught).map(({ minion }) => minion));
}
