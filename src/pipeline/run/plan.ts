import type { Redis } from "ioredis";
import { exactReadsOf, type FileChange, readsAffectedBy } from "../../compile/files/reads.js";
import { changesBetween } from "../../sources/manifest.js";
import { keys } from "../../store/keys.js";
import { readListings } from "../../store/results.js";
import { findReaders, type Run, readPending } from "../../store/runs.js";
import type { ScopeView } from "../../store/scopes.js";
import { isStoredTree, type StoredSnapshot } from "../../store/trees.js";
import { downloadManifest } from "../manifests.js";
import { ANY_CHANGE } from "../render/stored-result.js";
import { haveSameTrees } from "./target.js";

export interface Plan {
  readonly minions: readonly string[];
  readonly everyone: boolean;
  /** Every minion that was pending at this tick is included. */
  readonly asOf: number;
}

/** Finds the minions whose result may differ between what is published and the run's snapshot. */
export async function planRun(
  redis: Redis,
  run: Run,
  view: ScopeView,
  refreshVolatile: boolean,
): Promise<Plan> {
  const { scope, published } = view;
  // First, so that whoever is missed by the lists below is pending after `asOf`.
  const { minions: pending, asOf } = await readPending(redis, scope);
  const changes =
    published?.identity === run.identity ? await changesIn(redis, published.snapshot, run.snapshot) : "all";

  const lists = [pending];
  if (changes === "all") {
    lists.push(
      await (view.kind === "ahead" ? redis.hkeys(keys.inventory) : redis.smembers(keys.of(scope, "members"))),
    );
  } else {
    if (changes.length > 0)
      lists.push(await findReaders(redis, scope, await readsTouched(redis, scope, changes)));
    if (refreshVolatile) lists.push(await redis.smembers(keys.of(scope, "volatile")));
  }
  return { minions: [...new Set(lists.flat())], everyone: changes === "all", asOf };
}

/** Gives `all` when a whole tree appeared, vanished or changed its fault, which no read records. */
export async function changesIn(
  redis: Redis,
  older: StoredSnapshot,
  newer: StoredSnapshot,
): Promise<FileChange[] | "all"> {
  const changes: FileChange[][] = [];
  for (const tree of Object.keys({ ...older, ...newer })) {
    const [before, after] = [older[tree], newer[tree]];
    if (haveSameTrees(before, after)) continue;
    if (!isStoredTree(before) || !isStoredTree(after)) return "all";
    const files = changesBetween(
      ...(await Promise.all([downloadManifest(redis, before), downloadManifest(redis, after)])),
    );
    if (files === "all") return "all";
    changes.push(files.map((file) => ({ tree, ...file })));
  }
  return changes.flat();
}

export async function readsTouched(
  redis: Redis,
  scope: string,
  changes: readonly FileChange[],
): Promise<string[]> {
  const reads = [ANY_CHANGE, ...changes.flatMap(exactReadsOf)];
  if (changes.every(({ kind }) => kind === "modified")) return reads;
  const listings = await readListings(redis, scope);
  return [...reads, ...listings.filter(readsAffectedBy(changes))];
}
