// Puts what a run has staged before the gate.
import { NO_CHECKS } from "../../release/checks.js";
import { type Change, judge, type Objection } from "../../release/gate.js";
import type { Candidate } from "../../release/plan.js";
import { countLostKeys } from "../../release/shape.js";
import { type Entry, isExcused, parseEntry, readEntries, scanEntries } from "../../store/entries.js";
import { keys } from "../../store/keys.js";
import { countEarlierDepartures } from "../../store/masters.js";
import { chunks } from "../../store/redis/commands.js";
import { readPillarSides } from "../../store/results.js";
import type { Progress, Run } from "../../store/runs.js";
import type { Store } from "../../store/store.js";
import type { EnvironmentView } from "../../store/view.js";
import { decodeValue } from "../../values/json/codec.js";
import type { Context } from "../setup.js";
import type { Affected } from "./affected.js";
import { type CheckFacts, gatherCheckFacts } from "./check-evidence.js";
import { aliasOf } from "./situation.js";

export interface StagedChange extends Change {
  readonly before: Entry | undefined;
  readonly after: Entry | undefined;
}

export interface Case {
  readonly run: Run;
  readonly view: EnvironmentView;
  readonly candidate: Candidate;
  readonly affected: Affected;
  readonly progress: Progress;
  readonly isWary: boolean;
  /** Whether a render worker has read the release's checks. */
  readonly hasRendered: boolean;
}

const ENTRIES_AT_ONCE = 500;

export async function judgeRun(
  { store, config }: Context,
  { run, view, candidate, affected, progress, isWary, hasRendered }: Case,
): Promise<{ changes: StagedChange[]; checks: CheckFacts; objection: Objection | undefined }> {
  const changes = await readChanges(store, run, view, affected);
  const compareKeys = async (minions: readonly string[]) =>
    (await readPillarSides(store, run, minions)).map(([before, after]) =>
      before === undefined || after === undefined
        ? undefined
        : countLostKeys(decodeValue(before), decodeValue(after)),
    );
  const { fleet, now } = view;
  const { leaving } = affected;
  const departed = leaving.length > 0 ? await countEarlierDepartures(store, leaving, now) : 0;
  let { elsewhere } = view;
  for (const { before, after } of changes)
    if (before && after) elsewhere += Number(after.isElsewhere) - Number(before.isElsewhere);
  const { isEveryone } = affected;
  // All else that a step brings has passed already.
  const compiled = candidate.step === undefined ? undefined : new Set(affected.minions);
  const judged = compiled ? changes.filter(({ minion }) => compiled.has(minion)) : changes;
  const list = progress.checkList ?? (hasRendered || isEveryone ? NO_CHECKS : undefined);
  const checks = await gatherCheckFacts(store, { view, run, isEveryone }, list, compiled ? [] : changes);
  const evidence = {
    ...progress,
    fleet,
    elsewhere,
    departed,
    changes: judged,
    checks: checks.evidence,
    isWary,
    compareKeys,
  };
  return {
    changes,
    checks,
    objection: await judge(candidate, evidence, { ...config.settings, limits: config.limits }),
  };
}

async function readChanges(
  store: Store,
  { id, env, snapshot }: Run,
  view: EnvironmentView,
  { pending, leaving }: Affected,
): Promise<StagedChange[]> {
  const leader = aliasOf(view, Object.keys(snapshot));
  const indexes = [env, ...(leader === undefined ? [] : [leader])].map((name) => keys.of(name, "index"));
  const rows = await scanEntries(store, keys.staged(id, "entries"), ...indexes);
  const changes = [...rows].map(
    ([minion, [after, before, inLeader = null]]): StagedChange => ({
      minion,
      before,
      after,
      hasNewGrains: pending.has(minion),
      inLeader: leader === undefined ? undefined : inLeader,
    }),
  );
  for (const slice of chunks(leaving, ENTRIES_AT_ONCE)) {
    for (const [n, entry] of (await readEntries(store, env, slice)).entries())
      changes.push({
        minion: slice[n] as string,
        before: parseEntry(entry),
        after: undefined,
        hasNewGrains: true,
      });
  }
  return changes;
}

/** The environment as it is once these changes are out. */
export function countAfter(
  view: EnvironmentView,
  changes: readonly StagedChange[],
): Record<"fleet" | "failed" | "excused" | "rewritten" | "changed", number> {
  const counts = { fleet: view.fleet, failed: view.failed, excused: view.excused, rewritten: 0, changed: 0 };
  for (const { before, after } of changes) {
    counts.fleet += Number(!!after) - Number(!!before);
    counts.failed += Number(!!after?.errors) - Number(!!before?.errors);
    counts.excused += Number(isExcused(after)) - Number(isExcused(before));
    if (!after || after.recordDigest === before?.recordDigest) continue;
    counts.rewritten++;
    if (after.pillarDigest && (after.pillarDigest !== before?.pillarDigest || !before.recordDigest))
      counts.changed++;
  }
  return counts;
}
