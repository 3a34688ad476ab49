import type { FileChange } from "../../compile/files/reads.js";
import { commitsOf, haveSameTrees, type StoredSnapshot } from "../../release/snapshot.js";
import { findReaders } from "../../store/entries.js";
import { listPublished } from "../../store/fleet.js";
import { describeEnvironment, environmentNamed } from "../../store/keys.js";
import { resolveName } from "../../store/names.js";
import { readHistory } from "../../store/reporting/history.js";
import { type RunFiles, readChanges } from "../../store/reporting/run-changes.js";
import type { Store } from "../../store/store.js";
import { Archive, type Clones } from "../archive.js";
import { changesIn, readsTouched } from "../control/affected.js";
import { Refusal, viewRouted } from "../refusal.js";
import type { PastSides, Question } from "./questions.js";

export interface DiffRequest {
  readonly env: string;
  /** The most minions to compare. */
  readonly limit: number;
  readonly reveal: boolean;
  readonly clones: () => Clones;
}

/** Which minions to compile on which files, and what that leaves out. */
export interface DiffPlan<Asked = Extract<Question, { topic: "compare" | "recount" }>> {
  readonly question: Asked;
  /** Commits. */
  readonly from: readonly string[];
  readonly to: readonly string[];
  readonly files: readonly FileChange[] | "all";
  readonly fleet: number;
  readonly compared: number;
  /** False if a minion that was left out may have changed. */
  readonly complete: boolean;
  readonly notes: readonly string[];
}

/** Puts the files of a run back in Redis, as far as they can be had. */
export async function sidesOf(
  archive: Archive,
  { from, to, ahead, configDigests }: RunFiles,
): Promise<PastSides> {
  const restored = async (...snapshots: (StoredSnapshot | null | undefined)[]) => {
    const kept: StoredSnapshot[] = [];
    for (const snapshot of snapshots) {
      try {
        if (snapshot) kept.push(await archive.restore(snapshot));
      } catch (error) {
        if (!(error instanceof Refusal && error.kind === "missing")) throw error;
      }
    }
    return kept;
  };
  return {
    from: { snapshots: await restored(from, ahead), configDigest: configDigests[0] },
    to: { snapshots: await restored(to, ahead), configDigest: configDigests[1] },
  };
}

/** It is of the minions that the run recorded as changed, whatever has happened since. */
export async function planRunDiff(
  store: Store,
  { env: name, limit, reveal, clones }: DiffRequest,
  run: number,
): Promise<DiffPlan<Extract<Question, { topic: "recount" }>>> {
  const env = await resolveName(store, name);
  const history = await readHistory(store, env);
  const summary = history.find((found) => found.run === run);
  if (!summary || summary.outcome === "lost")
    throw new Refusal(
      "missing",
      `${describeEnvironment(environmentNamed(env))} has no run ${run} that was published, staged or held`,
    );
  const recorded = await readChanges(store, env, run);
  const earlier = history.find((other) => other.run < run && other.outcome === "published");
  const all = recorded?.changes ?? [];
  const changed = all
    .filter(([, before, after]) => before !== null && after !== null)
    .sort(([a], [b]) => (a < b ? -1 : 1));
  // New failures first, since a sample must not miss those.
  const failing = spread(
    changed.filter(([, , after]) => after === ""),
    Math.ceil(limit / 2),
  );
  const chosen = new Set(failing);
  const changes = [
    ...failing,
    ...spread(
      changed.filter((change) => !chosen.has(change)),
      limit - failing.length,
    ),
  ].sort(([a], [b]) => (a < b ? -1 : 1));
  const sides = await sidesOf(
    new Archive(store, env, clones),
    recorded ?? { from: null, to: {}, configDigests: [null, ""] },
  );
  const [[from], [to]] = [sides.from.snapshots, sides.to.snapshots];

  const [joined, left] = [1, 2].map((side) => all.filter((change) => change[side] === null).length);
  const notes = [
    ...(recorded
      ? []
      : ["No diff can be had: what this run changed was not recorded, or was under another store key."]),
    ...(recorded && !recorded.from ? ["No earlier version is known to compare this run with."] : []),
    ...(joined && recorded?.from ? [`Minions that got their first pillar: ${joined}.`] : []),
    ...(left ? [`Minions that left the inventory: ${left}.`] : []),
    ...(changes.length < changed.length
      ? [`This is a sample: ${changes.length} of the ${changed.length} minions that changed.`]
      : []),
  ];
  return {
    question: { topic: "recount", env, name, ...sides, changes, reveal },
    from: recorded ? commitsOf(recorded.from ?? {}) : (earlier?.commits ?? []),
    to: summary.commits,
    files: from && to ? await changesIn(store, from, to) : "all",
    fleet: Math.max((await listPublished(store, env)).length, changed.length),
    compared: changes.length,
    complete: !!recorded && changes.length === changed.length,
    notes,
  };
}

export async function planRevisionDiff(
  store: Store,
  { env: name, limit, reveal, clones }: DiffRequest,
  older: string | undefined,
  newer: string,
): Promise<DiffPlan> {
  const { env, routed, rollout } = await viewRouted(store, name);
  const archive = new Archive(store, env, clones);
  const from = older === undefined ? routed.snapshot : await archive.atRevision(routed.snapshot, older);
  const to = await archive.atRevision(routed.snapshot, newer);
  const changes = await changesIn(store, from, to);
  const fleet = (await listPublished(store, env)).sort();
  const open = changes.length === 0 ? [] : fleet;
  const readers = new Set(
    changes === "all" ? fleet : await findReaders(store, env, await readsTouched(store, env, changes)),
  );
  // What minions read is known only for the published files. Between two others, anyone may have changed.
  const areReadersAll =
    !rollout && (haveSameTrees(from, routed.snapshot) || haveSameTrees(to, routed.snapshot));
  const likely = open.filter((minion) => readers.has(minion));
  const unlikely = areReadersAll ? [] : open.filter((minion) => !readers.has(minion));
  const minions = [...spread(likely, limit), ...spread(unlikely, limit - likely.length)].sort();

  const candidates = likely.length + unlikely.length;
  const complete = minions.length === candidates;
  return {
    question: { topic: "compare", env, name, from, snapshot: to, changes, minions, reveal },
    from: commitsOf(from),
    to: commitsOf(to),
    files: changes,
    fleet: fleet.length,
    compared: minions.length,
    complete,
    notes: complete
      ? []
      : [`This is a sample: ${minions.length} of the ${candidates} minions that may have changed.`],
  };
}

/** Ids sort by role and site, so a sample taken at even steps meets most kinds of minion. */
function spread<T>(items: readonly T[], most: number): T[] {
  const length = Math.max(0, Math.min(most, items.length));
  return Array.from({ length }, (_, n) => items[Math.floor((n * items.length) / length)] as T);
}
