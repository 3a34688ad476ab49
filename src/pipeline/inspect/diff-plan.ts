import type { Redis } from "ioredis";
import { describeScope, keys, scopeNamed } from "../../store/keys.js";
import { readHistory } from "../../store/reporting/history.js";
import { findReaders } from "../../store/runs.js";
import type { StoredSnapshot } from "../../store/trees.js";
import { readVersions } from "../../store/versions.js";
import { Archive, type Clones } from "../archive.js";
import { type PublishedView, Refusal, viewPublished } from "../refusal.js";
import { changesIn, readsTouched } from "../run/plan.js";
import { haveSameTrees } from "../run/target.js";
import type { Questions } from "./questions.js";

export interface DiffRequest {
  readonly scope: string;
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
export async function planRunDiff(redis: Redis, request: DiffRequest, run: number): Promise<DiffPlan> {
  const { scope, clones } = request;
  const view = await viewPublished(redis, scope);
  const { hold, published } = view;
  // The service has already run whatever code these files hold.
  const between = (from: StoredSnapshot, to: StoredSnapshot, ...notes: string[]) =>
    plan(redis, view, request, { from, to, runCode: true, notes });
  if (hold?.run === run) return between(published.snapshot, hold.snapshot);

  const [version, before] = (await readVersions(redis, scope)).filter((found) => found.run <= run);
  const summary = (await readHistory(redis, scope)).find((found) => found.run === run);
  if (!version || (summary?.outcome !== "published" && version.run !== run)) {
    throw new Refusal(
      "missing",
      `${describeScope(scopeNamed(scope))} has no run ${run} that was published, or is held now`,
    );
  }
  const { snapshot } = version;
  if (version.run !== run) return between(snapshot, snapshot, NO_FILES);
  if (!before) return between(snapshot, snapshot, NO_EARLIER);
  const archive = new Archive(redis, scope, clones);
  return between(await archive.restore(before.snapshot), await archive.restore(snapshot));
}

export async function planRevisionDiff(
  redis: Redis,
  request: DiffRequest,
  from: string | undefined,
  to: string,
): Promise<DiffPlan> {
  const view = await viewPublished(redis, request.scope);
  const { snapshot } = view.published;
  const archive = new Archive(redis, request.scope, request.clones);
  return plan(redis, view, request, {
    from: from === undefined ? snapshot : await archive.atRevision(snapshot, from),
    to: await archive.atRevision(snapshot, to),
    runCode: false,
    notes: [],
  });
}

async function plan(
  redis: Redis,
  { published }: PublishedView,
  { scope, limit, reveal }: DiffRequest,
  { from, to, runCode, notes }: Sides,
): Promise<DiffPlan> {
  const changes = await changesIn(redis, from, to);
  const fleet = (await redis.hkeys(keys.of(scope, "index"))).sort();
  const open = changes.length === 0 ? [] : fleet;
  const readers = new Set(
    changes === "all" ? fleet : await findReaders(redis, scope, await readsTouched(redis, scope, changes)),
  );
  // What minions read is known only for the published files. Between two others, anyone may have changed.
  const areReadersAll = haveSameTrees(from, published.snapshot) || haveSameTrees(to, published.snapshot);
  const likely = open.filter((minion) => readers.has(minion));
  const unlikely = areReadersAll ? [] : open.filter((minion) => !readers.has(minion));
  const minions = [...spread(likely, limit), ...spread(unlikely, limit - likely.length)].sort();

  const candidates = likely.length + unlikely.length;
  const complete = minions.length === candidates;
  const sample = `This is a sample: ${minions.length} of the ${candidates} minions that may have changed.`;
  return {
    question: { scope, from, snapshot: to, changes, minions, reveal, runCode },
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
