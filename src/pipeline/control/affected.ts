import { isCheckFile } from "../../checks/places.js";
import { exactReadsOf, type FileChange, readsAffectedBy } from "../../compile/files/reads.js";
import type { Candidate } from "../../release/plan.js";
import { haveSameTrees, isStoredTree, type StoredSnapshot } from "../../release/snapshot.js";
import { changesBetween } from "../../sources/manifest.js";
import { findReaders } from "../../store/entries.js";
import { listEveryone, listVolatile, readPending } from "../../store/fleet.js";
import { readListings } from "../../store/results.js";
import { listLeaving } from "../../store/seeding.js";
import type { Store } from "../../store/store.js";
import type { EnvironmentView } from "../../store/view.js";
import { downloadManifest } from "../manifests.js";
import { ANY_CHANGE } from "../render/stored-result.js";
import type { Context } from "../setup.js";

export interface Affected {
  /** Those to compile. */
  readonly minions: readonly string[];
  readonly isEveryone: boolean;
  /** Those with new grains, which are all that had them at the tick `asOf`. */
  readonly pending: ReadonlySet<string>;
  readonly asOf: number;
  /** Those that the inventory file has dropped. */
  readonly leaving: readonly string[];
}

/** Finds the minions whose result may differ between the routed release and the candidate. */
export async function findAffected(
  { store, config }: Context,
  view: EnvironmentView,
  candidate: Candidate,
): Promise<Affected> {
  const { env, kind, routed } = view;
  // First, so that whoever is missed by the lists below is pending after `asOf`.
  const { minions: pending, asOf } = await readPending(store, env);
  const files =
    routed && !candidate.isForEveryone ? await changesIn(store, routed.snapshot, candidate.snapshot) : "all";
  const changes = files === "all" || files.some((file) => isCheckFile(config, file)) ? "all" : files;

  const lists = [[...pending]];
  if (changes === "all") lists.push(await listEveryone(store, view));
  else {
    if (changes.length > 0)
      lists.push(await findReaders(store, env, await readsTouched(store, env, changes)));
    if (candidate.refreshes) lists.push(await listVolatile(store, env));
  }
  const minions = new Set(lists.flat());
  const leaving = kind === "ahead" ? await listLeaving(store) : [];
  for (const minion of leaving) minions.delete(minion);
  return { minions: [...minions], isEveryone: changes === "all", pending, asOf, leaving };
}

export async function hasCheckFiles({ store, config }: Context, snapshot: StoredSnapshot): Promise<boolean> {
  for (const [tree, stored] of Object.entries(snapshot)) {
    const paths = isStoredTree(stored) ? (await downloadManifest(store, stored)).paths : [""];
    if (paths.some((path) => isCheckFile(config, { tree, path }))) return true;
  }
  return false;
}

/** Gives `all` when a whole tree appeared, vanished or changed its fault, which no read records. */
export async function changesIn(
  store: Store,
  older: StoredSnapshot,
  newer: StoredSnapshot,
): Promise<FileChange[] | "all"> {
  const changes: FileChange[][] = [];
  for (const tree of Object.keys({ ...older, ...newer })) {
    const [before, after] = [older[tree], newer[tree]];
    if (haveSameTrees(before, after)) continue;
    if (!isStoredTree(before) || !isStoredTree(after)) return "all";
    const files = changesBetween(
      ...(await Promise.all([downloadManifest(store, before), downloadManifest(store, after)])),
    );
    if (files === "all") return "all";
    changes.push(files.map((file) => ({ tree, ...file })));
  }
  return changes.flat();
}

export async function readsTouched(
  store: Store,
  env: string,
  changes: readonly FileChange[],
): Promise<string[]> {
  const reads = [ANY_CHANGE, ...changes.flatMap(exactReadsOf)];
  if (changes.every(({ kind }) => kind === "modified")) return reads;
  const listings = await readListings(store, env);
  return [...reads, ...listings.filter(readsAffectedBy(changes))];
}
