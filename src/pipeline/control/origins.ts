// When each new failure of a run began, and which commit brought it.
import { posix } from "node:path";
import { fileRead } from "../../compile/files/reads.js";
import { commitsOf, isStoredTree, type StoredSnapshot, treeCommitsOf } from "../../release/snapshot.js";
import type { Fetcher } from "../../sources/fetcher.js";
import { pathInRepository } from "../../sources/git/paths.js";
import type { GitHistory } from "../../sources/git/blame.js";
import type { GitRequest } from "../../sources/git/source.js";
import { SourceError } from "../../sources/source-error.js";
import type { StoredDiagnostic } from "../../store/record.js";
import { type FirstSeen, readCauses, readStagedEntry, stageOrigins } from "../../store/reporting/origins.js";
import { noteCommit } from "../../store/reporting/commits.js";
import type { Run } from "../../store/runs.js";
import type { EnvironmentView } from "../../store/view.js";
import { requestsOf } from "../fetch/sources.js";
import type { Context } from "../setup.js";
import type { StagedChange } from "./judge.js";

/** Each takes a walk through git's history. */
const MOST_BLAMED = 20;

interface Suspicion {
  readonly error: StoredDiagnostic;
  /** A minion that has it. */
  readonly change: StagedChange;
}

/** Stages them beside the run's causes. A fault that has only moved to another line is as old as it was. */
export async function traceFailures(
  context: Context,
  fetcher: Fetcher,
  { view, run, number }: { readonly view: EnvironmentView; readonly run: Run; readonly number: number },
  changes: readonly StagedChange[],
): Promise<void> {
  const idsOf = (errors = "") => errors.split(",").filter(Boolean);
  const samples = new Map<string, StagedChange>();
  for (const change of changes) {
    for (const id of idsOf(change.after?.errors))
      if (!idsOf(change.before?.errors).includes(id) && (samples.get(id)?.hasNewGrains ?? true))
        samples.set(id, change);
  }
  if (samples.size === 0) return;
  const earlierIds = new Set([...samples.values()].flatMap(({ before }) => idsOf(before?.errors)));
  const { staged, published } = await readCauses(context.store, run, [...samples.keys()], [...earlierIds]);

  const now = { run: number, at: view.now, commits: commitsOf(run.snapshot) };
  const blamed = new Map<string, string | null>();
  const origins = new Map<string, FirstSeen>();
  for (const [id, error] of staged) {
    const change = samples.get(id) as StagedChange;
    const same = idsOf(change.before?.errors)
      .map((old) => published.get(old))
      .find(
        (old) =>
          old?.error.code === error.code &&
          old.error.file === error.file &&
          old.error.message === error.message,
      );
    const place = `${error.tree} ${error.file}:${error.line} ${error.check?.name}`;
    if (!same && !blamed.has(place) && blamed.size < MOST_BLAMED)
      blamed.set(
        place,
        await findCulprit(context, fetcher, run, view.routed?.snapshot ?? {}, { error, change }),
      );
    origins.set(id, same?.since ?? { ...now, commit: blamed.get(place) ?? null });
  }
  await stageOrigins(context.store, run, origins);
}

/**
 * The commit of this run that wrote the line at fault or its check, or else the only one that changed a file which the minion
 * reads. Null where that is not certain.
 */
async function findCulprit(
  { store, config }: Context,
  fetcher: Fetcher,
  run: Run,
  older: StoredSnapshot,
  { error, change }: Suspicion,
): Promise<string | null> {
  const entry = await readStagedEntry(store, run, change.minion);
  const suspects = new Map<string, GitRequest>();
  const inspect = async (request: GitRequest, from: string | undefined, to: string, history: GitHistory) => {
    const commits = (from === undefined ? undefined : await history.between(from, to)) ?? [];
    const authorOf = (file: string, line: number) =>
      history.authorOf(to, pathInRepository(request.remote, file), line, commits);
    const isHere =
      error.file !== null && error.line !== null && treeCommitsOf(run.snapshot)[error.tree ?? -1] === to;
    const author =
      (isHere && (await authorOf(error.file, error.line))) ||
      (error.check && (await authorOf(error.check.file, error.check.line)));
    if (author) return author;
    for (const commit of change.hasNewGrains ? [] : commits) {
      const paths = (await history.pathsChangedBy(commit)).map((path) =>
        posix.relative(request.remote.root, path),
      );
      const isRead = (path: string) =>
        path === error.check?.file || entry.includes(store.cipher.tag(fileRead(request.key, path)));
      if (paths.some(isRead)) suspects.set(commit, request);
    }
    return undefined;
  };
  const named = async (commit: string, { remote }: GitRequest) => {
    await noteCommit(store, commit, () => fetcher.describeCommit(remote, commit));
    return commit;
  };
  try {
    for (const request of requestsOf(config, [run.env])) {
      const [from, to] = [older, run.snapshot].map(({ [request.key]: tree }) =>
        isStoredTree(tree) ? tree.commit : undefined,
      );
      if (request.kind !== "git" || to === undefined || from === to) continue;
      const author = await fetcher.withHistory(request.remote, [from, to], (history) =>
        inspect(request, from, to, history),
      );
      if (author) return await named(author, request);
    }
    const [only, ...others] = suspects;
    return only && others.length === 0 ? await named(...only) : null;
  } catch (thrown) {
    if (thrown instanceof SourceError) return null;
    throw thrown;
  }
}
