// Has a run's minions compiled. Of those that shared every render of the edited files, one goes first, and
// the others follow only if its renders come out otherwise than before.
import type { Candidate } from "../../release/plan.js";
import { hasRenders, readStagedEntries } from "../../store/entries.js";
import { noteTotal, type Progress, type Run, readProgress } from "../../store/runs.js";
import type { EnvironmentView } from "../../store/view.js";
import { type Dispatch, makeBatches } from "../render/batches.js";
import type { Batch } from "../render/task.js";
import type { Context } from "../setup.js";
import type { Affected } from "./affected.js";
import { batchesFor } from "./work.js";

interface Work {
  readonly view: EnvironmentView;
  readonly candidate: Candidate;
  readonly run: Run;
  readonly affected: Affected;
}

export interface Rendered {
  readonly progress: Progress;
  /** Otherwise the run has ended, or must stop. */
  readonly isWhole: boolean;
  /** Whether a render worker has read the release's checks. */
  readonly hasRendered: boolean;
  readonly recompiled: number;
}

interface Group {
  readonly first: string;
  readonly others: string[];
}

export async function renderAffected(context: Context, work: Work, dispatch: Dispatch): Promise<Rendered> {
  const { store, config } = context;
  const { view, candidate, run, affected } = work;
  const size = config.settings.batch_size;
  const batches: Batch[] = [];
  const countMinions = () => batches.reduce((sum, { minions }) => sum + minions.length, 0);
  const render = async (round: readonly Batch[], atMost?: number): Promise<Rendered> => {
    for (const batch of round) batches.push(batch);
    await noteTotal(store, run.id, atMost ?? countMinions());
    if (round.length > 0) await dispatch(run, round);
    const progress = await readProgress(store, run.id);
    return {
      progress,
      isWhole: batches.every(({ name }) => progress.batches.has(name)),
      hasRendered: batches.some(({ isAhead }) => !isAhead),
      recompiled: countMinions() - progress.passedOver,
    };
  };
  const selecting = (minions: readonly string[], prefix: string): Batch[] => {
    const selectors = minions.filter((minion) => affected.readers.get(minion)?.selects);
    return makeBatches(run, selectors, size, prefix).map((batch) => ({ ...batch, mayPassOver: true }));
  };

  const { groups, withoutRenders } = groupReaders(affected);
  const certain = affected.minions.filter((minion) => !affected.readers.has(minion));
  const minions = [...certain, ...Array.from(groups.values(), ({ first }) => first)];
  const first = await render(
    [
      ...(await batchesFor(context, view, candidate, run, { ...affected, minions })),
      ...selecting(withoutRenders, "tops-"),
    ],
    affected.minions.length,
  );
  const waiting = [...groups].filter(([, { others }]) => others.length > 0);
  if (!first.isWhole || waiting.length === 0) return first;

  const entries = await readStagedEntries(
    store,
    run,
    waiting.map(([, group]) => group.first),
  );
  const [same, changed]: [string[][], string[][]] = [[], []];
  for (const [renders, group] of waiting)
    (hasRenders(entries.get(group.first) ?? "", renders) ? same : changed).push(group.others);
  return render([
    ...makeBatches(run, changed.flat(), size, "others-"),
    ...selecting(same.flat(), "other-tops-"),
  ]);
}

function groupReaders({ readers }: Affected): { groups: Map<string, Group>; withoutRenders: string[] } {
  const groups = new Map<string, Group>();
  const withoutRenders: string[] = [];
  for (const [minion, { renders }] of readers) {
    const group = groups.get(renders);
    if (renders === "") withoutRenders.push(minion);
    else if (group) group.others.push(minion);
    else groups.set(renders, { first: minion, others: [] });
  }
  return { groups, withoutRenders };
}
