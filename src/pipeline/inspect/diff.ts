import { readHistory } from "../../store/history.js";
import { describeScope, keys, scopeNamed } from "../../store/keys.js";
import { commitsOf, findReaders } from "../../store/runs.js";
import type { StoredSnapshot } from "../../store/trees.js";
import { readVersions } from "../../store/versions.js";
import { Archive } from "../archive.js";
import { changesIn, readsTouched } from "../plan.js";
import { type PublishedView, Refusal, viewPublished } from "../refusal.js";
import type { Service } from "../service.js";
import { isSame } from "../target.js";

export interface DiffRequest {
  readonly scope: string;
  /** The most minions to compare. */
  readonly limit: number;
  readonly reveal: boolean;
}

interface Sides {
  readonly from: StoredSnapshot;
  readonly to: StoredSnapshot;
  readonly runCode: boolean;
  readonly notes: readonly string[];
}

const MOST_FILES = 200;

/** As JSON. Runs store no diff: it is worked out here, from the files before and after. */
export async function diffRun(service: Service, request: DiffRequest, run: number): Promise<string> {
  const { redis } = service.context;
  const view = await viewPublished(redis, request.scope);
  const { hold, published } = view;
  // The service has already run whatever code these files hold.
  const between = (from: StoredSnapshot, to: StoredSnapshot, ...notes: string[]) =>
    diff(service, view, request, { from, to, runCode: true, notes });
  if (hold?.run === run) return between(published.snapshot, hold.snapshot);

  const [version, before] = (await readVersions(redis, request.scope)).filter((found) => found.run <= run);
  const summary = (await readHistory(redis, request.scope)).find((found) => found.run === run);
  if (!version || (summary?.outcome !== "published" && version.run !== run)) {
    throw new Refusal(
      "missing",
      `${describeScope(scopeNamed(request.scope))} has no published or held run ${run}`,
    );
  }
  const { snapshot } = version;
  if (version.run !== run)
    return between(
      snapshot,
      snapshot,
      "This run changed no file. It was for grains, the config or a refresh, which are not compared.",
    );
  if (!before) return between(snapshot, snapshot, "No earlier version is known to compare this run with.");
  const archive = new Archive(redis, request.scope, () => service.clones);
  return between(await archive.restore(before.snapshot), await archive.restore(snapshot));
}

export async function diffRevisions(
  service: Service,
  request: DiffRequest,
  from: string | undefined,
  to: string,
): Promise<string> {
  const { redis } = service.context;
  const view = await viewPublished(redis, request.scope);
  const { snapshot } = view.published;
  const archive = new Archive(redis, request.scope, () => service.clones);
  return diff(service, view, request, {
    from: from === undefined ? snapshot : await archive.atRevision(snapshot, from),
    to: await archive.atRevision(snapshot, to),
    runCode: false,
    notes: [],
  });
}

async function diff(
  { context: { redis }, inspector }: Service,
  { published }: PublishedView,
  { scope, limit, reveal }: DiffRequest,
  { from, to, runCode, notes }: Sides,
): Promise<string> {
  const changes = await changesIn(redis, from, to);
  const fleet = changes.length === 0 ? [] : (await redis.hkeys(keys.of(scope, "index"))).sort();
  const readers = new Set(
    changes === "all" ? fleet : await findReaders(redis, scope, await readsTouched(redis, scope, changes)),
  );
  // What minions read is known only for the published files. Between two others, anyone may have changed.
  const areReadersAll = isSame(from, published.snapshot) || isSame(to, published.snapshot);
  const likely = fleet.filter((minion) => readers.has(minion));
  const unlikely = areReadersAll ? [] : fleet.filter((minion) => !readers.has(minion));
  const minions = [...spread(likely, limit), ...spread(unlikely, limit - likely.length)].sort();
  const candidates = likely.length + unlikely.length;

  const answer =
    minions.length === 0
      ? { counts: {}, groups: [], notes: [] }
      : await inspector.ask({
          topic: "compare",
          scope,
          from,
          snapshot: to,
          changes,
          minions,
          reveal,
          runCode,
        });
  const complete = minions.length === candidates;
  const sample = complete
    ? []
    : [`This is a sample: ${minions.length} of the ${candidates} minions that may have changed.`];
  const head = JSON.stringify({
    from: commitsOf(from),
    to: commitsOf(to),
    files: changes === "all" ? [] : [...new Set(changes.map(({ path }) => path))].slice(0, MOST_FILES),
    coverage: {
      minions: await redis.hlen(keys.of(scope, "index")),
      compared: minions.length,
      complete,
      notes: [...notes, ...sample, ...answer.notes],
    },
    counts: answer.counts,
  });
  return `${head.slice(0, -1)}, "groups": [${answer.groups.join(", ")}]}`;
}

/** Ids sort by role and site, so a sample taken at even steps meets most kinds of minion. */
function spread(minions: readonly string[], most: number): string[] {
  const length = Math.max(0, Math.min(most, minions.length));
  return Array.from({ length }, (_, n) => minions[Math.floor((n * minions.length) / length)] as string);
}
