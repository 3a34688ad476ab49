// What the gate makes of the checks. A render worker has run them, and left marks in each minion's entry.
import { type CheckOutline, sameValueAt, violationOf } from "../checks/violation.js";
import type { Diagnostic } from "../compile/result.js";
import type { Change, Summary } from "./gate.js";
import type { FleetFinding } from "./release.js";

/** What a release has in its folders of checks. */
export interface CheckList {
  readonly checks: readonly CheckOutline[];
  readonly faults: readonly Diagnostic[];
}

/** Minions that share a value which a `unique` check is about. */
export interface Duplicate {
  readonly check: CheckOutline;
  readonly minions: readonly string[];
}

export interface CheckEvidence extends CheckList {
  /** Without those that the routed release has too. */
  readonly newFaults: readonly Diagnostic[];
  readonly newDuplicates: readonly Duplicate[];
  /** Their new grains came with their own request, so they fail alone: no minion may stop a fleet's pushes. */
  readonly selfTaught: ReadonlySet<string>;
}

export const NO_CHECKS: CheckList = { checks: [], faults: [] };
/** A claim starts with its check's id. */
const ID_LENGTH = 8;
const MOST_NAMED = 3;
const MOST_FINDINGS = 20;
const MOST_MINIONS = 20;

/** The ids of the checks that a minion breaks, and did not. */
export function newViolations({ before, after, inLeader }: Change): string[] {
  if (!after?.violations || after.isElsewhere) return [];
  return after.violations.filter(
    (id) => !before?.violations?.includes(id) && !inLeader?.violations?.includes(id),
  );
}

export function hasOtherClaims({ before, after }: Pick<Change, "before" | "after">): boolean {
  return String(before?.claims ?? "") !== String(after?.claims ?? "");
}

/** `fleet` has each minion's entry in the routed release. */
export function findDuplicates(
  checks: readonly CheckOutline[],
  fleet: ReadonlyMap<string, Summary | undefined>,
  changes: readonly Change[],
  selfTaught: ReadonlySet<string>,
): { all: Duplicate[]; fresh: Duplicate[] } {
  const after = new Map(fleet);
  for (const change of changes) after.set(change.minion, change.after);
  const known = new Set(
    duplicatesAmong(checks, fleet).flatMap(({ check, minions }) =>
      minions.map((minion) => check.id + minion),
    ),
  );
  // An environment that is another name for its leader has the leader's verdict.
  const movers = new Set(
    changes.flatMap((change) =>
      hasOtherClaims(change) && change.inLeader === undefined ? change.minion : [],
    ),
  );
  const all = duplicatesAmong(checks, after);
  const isFresh = ({ check, minions }: Duplicate) =>
    check.fields.level === "error" &&
    minions.some((minion) => !known.has(check.id + minion)) &&
    minions.some((minion) => movers.has(minion) && !selfTaught.has(minion));
  return { all, fresh: all.filter(isFresh) };
}

function duplicatesAmong(
  checks: readonly CheckOutline[],
  fleet: ReadonlyMap<string, Summary | undefined>,
): Duplicate[] {
  const claimants = new Map<string, string[]>();
  for (const [minion, entry] of fleet) {
    for (const claim of entry?.claims ?? []) {
      const minions = claimants.get(claim);
      if (minions) minions.push(minion);
      else claimants.set(claim, [minion]);
    }
  }
  return [...claimants].flatMap(([claim, minions]) => {
    const check = minions.length > 1 && checks.find(({ id }) => id === claim.slice(0, ID_LENGTH));
    return check ? { check, minions: minions.sort() } : [];
  });
}

/** Undefined if the checks let the release out. `violators` are the changes with a new violation. */
export function harmByChecks(
  { checks, newFaults, newDuplicates }: CheckEvidence,
  violators: readonly Change[],
): string | undefined {
  const minionsByCheck = new Map<string, number>();
  const count = (id: string, more: number) => minionsByCheck.set(id, (minionsByCheck.get(id) ?? 0) + more);
  for (const id of violators.flatMap(newViolations)) count(id, 1);
  for (const { check, minions } of newDuplicates) count(check.id, minions.length);
  const broken = [...minionsByCheck].map(([id, minions]) => {
    const name = checks.find((check) => check.id === id)?.fields.name;
    return `"${name}" for ${minions} ${minions === 1 ? "minion" : "minions"}`;
  });
  const more = broken.length > MOST_NAMED ? ` and ${broken.length - MOST_NAMED} more` : "";
  const [fault] = newFaults;
  const place = fault?.file ? `, at ${fault.file}:${fault.line}` : "";
  const harms = [
    ...(fault ? [`has a check that cannot be read${place}`] : []),
    ...(broken.length > 0 ? [`breaks the check ${broken.slice(0, MOST_NAMED).join(", ")}${more}`] : []),
  ];
  return harms.join(", and ") || undefined;
}

const causeOf = ({ message, file }: Diagnostic): string => `${file}\0${message}`;

export function faultsNotAmong(faults: readonly Diagnostic[], known: readonly FleetFinding[]): Diagnostic[] {
  const causes = new Set(known.map(({ error }) => causeOf(error)));
  return faults.slice(0, MOST_FINDINGS).filter((fault) => !causes.has(causeOf(fault)));
}

/** As a release keeps them. One that `earlier` has too keeps its `since`. */
export function toFindings(
  faults: readonly Diagnostic[],
  duplicates: readonly Duplicate[],
  since: FleetFinding["since"],
  earlier: readonly FleetFinding[] = [],
): FleetFinding[] {
  const finding = (error: Diagnostic, all: readonly string[]): FleetFinding => {
    const minions = all.slice(0, MOST_MINIONS);
    const same = earlier.find(
      (old) => causeOf(old.error) === causeOf(error) && old.minions[0] === minions[0],
    );
    return { error, minions, count: all.length, since: same?.since ?? since };
  };
  return [
    ...faults.slice(0, MOST_FINDINGS).map((fault) => finding(fault, [])),
    ...duplicates
      .slice(0, MOST_FINDINGS)
      .map(({ check, minions }) =>
        finding(violationOf(check, sameValueAt(check.fields.unique)).diagnostic, minions),
      ),
  ];
}
