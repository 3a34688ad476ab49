import { describeEnvironment, environmentNamed } from "../../store/keys.js";
import { readHistory } from "../../store/reporting/history.js";
import { findReaders } from "../../store/entries.js";
import { listPublished } from "../../store/fleet.js";
import { haveSameTrees, type StoredSnapshot } from "../../release/snapshot.js";
import { readVersions } from "../../store/versions.js";
import { Archive, type Clones } from "../archive.js";
import { type RoutedView, Refusal, viewRouted } from "../refusal.js";
import { changesIn, readsTouched } from "../control/affected.js";
import type { Questions } from "./questions.js";
import type { Store } from "../../store/store.js";

export interface DiffRequest {
  readonly env: string;
  /** The most minions to compare. */
  readonly limit: number;
  readonly reveal: boolean;
  readonly clones: () => Clones;
}

/** Which minions to compile on which files, and what that leaves out. */
export interface DiffPlan {
  readonly question: Questions["compare"];
  readonly fleet: number;
  /** False if a minion that was left out may have changed. */
  readonly complete: boolean;
  readonly notes: readonly string[];
}

interface Sides {
  readonly from: StoredSnapshot;
  readonly to: StoredSnapshot;
  readonly runCode: boolean;
  readonly notes: readonly string[];
}

const NO_FILES =
  "This run changed no file. It was for grains, the config or a refresh, which are not compared.";
const NO_EARLIER = "No earlier version is known to compare this run with.";

/** Runs store no diff: it is worked out from the files before and after. */
export async function planRunDiff(store: Store, request: DiffRequest, run: number): Promise<DiffPlan> {
  const { clones } = request;
  const view = await viewRouted(store, request.env);
  const { env, holds, routed } = view;
  const hold = holds.find((held) => held.run === run);
  // The service has already run whatever code these files hold.
  const between = (from: StoredSnapshot, to: StoredSnapshot, ...notes: string[]) =>
    plan(store, view, request, { from, to, runCode: true, notes });
  if (hold) {
    const isSame = haveSameTrees(routed.snapshot, hold.snapshot);
    return between(routed.snapshot, hold.snapshot, ...(isSame ? [NO_FILES] : []));
  }

  const [version, before] = (await readVersions(store, env)).filter((found) => found.run <= run);
  const summary = (await readHistory(store, env)).find((found) => found.run === run);
  if (!version || (summary?.outcome !== "published" && version.run !== run)) {
    throw new Refusal(
      "missing",
      `${describeEnvironment(environmentNamed(env))} has no run ${run} that was published, or is held now`,
    );
  }
  const { snapshot } = version;
  if (version.run !== run) return between(snapshot, snapshot, NO_FILES);
  if (!before) return between(snapshot, snapshot, NO_EARLIER);
  const archive = new Archive(store, env, clones);
  return between(await archive.restore(before.snapshot), await archive.restore(snapshot));
}

export async function planRevisionDiff(
  store: Store,
  request: DiffRequest,
  from: string | undefined,
  to: string,
): Promise<DiffPlan> {
  const view = await viewRouted(store, request.env);
  const { snapshot } = view.routed;
  const archive = new Archive(store, view.env, request.clones);
  return plan(store, view, request, {
    from: from === undefined ? snapshot : await archive.atRevision(snapshot, from),
    to: await archive.atRevision(snapshot, to),
    runCode: false,
    notes: [],
  });
}

async function plan(
  store: Store,
  { env, routed }: RoutedView,
  { env: name, limit, reveal }: DiffRequest,
  { from, to, runCode, notes }: Sides,
): Promise<DiffPlan> {
  const changes = await changesIn(store, from, to);
  const fleet = (await listPublished(store, env)).sort();
  const open = changes.length === 0 ? [] : fleet;
  const readers = new Set(
    changes === "all" ? fleet : await findReaders(store, env, await readsTouched(store, env, changes)),
  );
  // What minions read is known only for the published files. Between two others, anyone may have changed.
  const areReadersAll = haveSameTrees(from, routed.snapshot) || haveSameTrees(to, routed.snapshot);
  const likely = open.filter((minion) => readers.has(minion));
  const unlikely = areReadersAll ? [] : open.filter((minion) => !readers.has(minion));
  const minions = [...spread(likely, limit), ...spread(unlikely, limit - likely.length)].sort();

  const candidates = likely.length + unlikely.length;
  const complete = minions.length === candidates;
  const sample = `This is a sample: ${minions.length} of the ${candidates} minions that may have changed.`;
  return {
    question: { env, name, from, snapshot: to, changes, minions, reveal, runCode },
    fleet: fleet.length,
    complete,
    notes: complete ? notes : [...notes, sample],
  };
}

/** Ids sort by role and site, so a sample taken at even steps meets most kinds of minion. */
function spread(minions: readonly string[], most: number): string[] {
  const length = Math.max(0, Math.min(most, minions.length));
  return Array.from({ length }, (_, n) => minions[Math.floor((n * minions.length) / length)] as string);
}
