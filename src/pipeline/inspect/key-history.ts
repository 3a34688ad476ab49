// `history`: the runs that set or changed one key of a minion.
import { commitsOf } from "../../release/snapshot.js";
import { Fetcher } from "../../sources/fetcher.js";
import { parseEntry, readEntries } from "../../store/entries.js";
import { readMinions } from "../../store/inventory.js";
import { type Commit, readCommits } from "../../store/reporting/commits.js";
import { readHistory } from "../../store/reporting/history.js";
import { readChanges } from "../../store/reporting/run-changes.js";
import { releaseOf } from "../../store/rollouts.js";
import type { Store } from "../../store/store.js";
import { withMembers } from "../../values/json/print.js";
import { Archive, type Clones } from "../archive.js";
import { requestsOf } from "../fetch/sources.js";
import { noSuchMinion, viewRouted } from "../refusal.js";
import { sidesOf } from "./diff-plan.js";
import type { KeyChange, PastSide, Questions } from "./questions.js";

/** A digest that no pillar has, for a run of an earlier version or store key. It shows as `unknown`. */
const UNRECORDED = "?";

export async function planKeyHistory(
  store: Store,
  name: string,
  about: Pick<Questions["history"], "minion" | "key" | "reveal">,
  clones: () => Clones,
): Promise<Questions["history"]> {
  const { minion } = about;
  const view = await viewRouted(store, name);
  const { env } = view;
  if ((await readMinions(store, [minion])).length === 0) throw noSuchMinion(name, minion);
  const archive = new Archive(store, env, clones);
  const steps: Questions["history"]["steps"][number][] = [];
  /** A request stores its result with no run, which shows as a pillar that the last run did not leave. */
  const noteRequest = (digest: string | null, side: PastSide) => {
    const last = steps.at(-1);
    if (!last || digest === null || last.change[2] === UNRECORDED || digest === last.change[2]) return;
    const facts = {
      run: last.run,
      cause: "request",
      startedAt: null,
      commits: commitsOf(side.snapshots[0] ?? {}),
    } as const;
    steps.push({ ...facts, change: [minion, last.change[2], digest, 0], from: last.to, to: side });
  };

  for (const { run, outcome, cause, startedAt, commits, changed } of (
    await readHistory(store, env)
  ).reverse()) {
    const recorded = outcome === "published" ? await readChanges(store, env, run, minion) : undefined;
    const [change] = recorded?.changes ?? [];
    if (outcome === "published" && !recorded && changed !== 0) {
      const side = { snapshots: [], configDigest: null };
      steps.push({
        run,
        cause,
        startedAt,
        commits,
        change: [minion, UNRECORDED, UNRECORDED, 0],
        from: side,
        to: side,
      });
    }
    if (!recorded || !change) continue;
    const sides = await sidesOf(archive, recorded);
    noteRequest(change[1], sides.from);
    steps.push({ run, cause, startedAt, commits, change, ...sides });
  }
  const { snapshot, configDigest } = await releaseOf(store, view, minion);
  const [entry] = await readEntries(store, env, [minion]);
  noteRequest(parseEntry(entry)?.pillarDigest ?? null, { snapshots: [snapshot], configDigest });
  return { ...about, env, name, steps };
}

export type DescribedChange = Omit<KeyChange, "origin"> & {
  readonly commitDetails: readonly Commit[];
  /** The commit that wrote the line, which may be earlier in the push than the run's own. */
  readonly writtenIn: Commit | null;
};

export async function describeKeyChanges(
  store: Store,
  env: string,
  { config, dataDir }: Clones,
  changes: readonly KeyChange[],
): Promise<DescribedChange[]> {
  const fetcher = new Fetcher(config, dataDir);
  const requests = requestsOf(config, [env]);
  const described: DescribedChange[] = [];
  for (const { origin, ...change } of changes) {
    described.push({
      ...change,
      commitDetails: await readCommits(store, change.commits),
      writtenIn: await fetcher.authorOf(requests, { ...change, ...origin }),
    });
  }
  return described;
}

/** As JSON. With `withText`, each value is there for people too. */
export function printKeyChange({ values, ...facts }: DescribedChange, withText = false): string {
  const members = values.flatMap(({ name, json, text }) => [
    `"${name}": ${json}`,
    ...(withText ? [`"${name}Text": ${JSON.stringify(text)}`] : []),
  ]);
  return members.length > 0 ? withMembers(JSON.stringify(facts), members.join(", ")) : JSON.stringify(facts);
}
