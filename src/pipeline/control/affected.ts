import { isCheckFile } from "../../checks/places.js";
import { exactReadsOf, type FileChange, readsAffectedBy } from "../../compile/files/reads.js";
import type { Candidate } from "../../release/plan.js";
import { haveSameTrees, isStoredTree, type StoredSnapshot } from "../../release/snapshot.js";
import { changesInTrees } from "../../sources/manifest.js";
import { findUses, type Reader } from "../../store/entries.js";
import { listEveryone, listVolatile, readPending } from "../../store/fleet.js";
import { readListings } from "../../store/results.js";
import { listLeaving } from "../../store/seeding.js";
import type { Store } from "../../store/store.js";
import type { EnvironmentView } from "../../store/view.js";
import { downloadManifest, downloadManifests } from "../manifests.js";
import { ANY_CHANGE } from "../render/stored-result.js";
import type { Context } from "../setup.js";

export interface Affected {
  /** Those to compile. */
  readonly minions: readonly string[];
  /** Those of them that are here only for an edit of files, which may change nothing for them. */
  readonly readers: ReadonlyMap<string, Reader>;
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
  const readers = new Map<string, Reader>();
  if (changes === "all") lists.push(await listEveryone(store, view));
  else {
    const isEdit = ({ kind, isRelinked }: FileChange) => kind === "modified" && !isRelinked;
    const [edits, others] = [changes.filter(isEdit), changes.filter((change) => !isEdit(change))];
    const readersOf = async (some: FileChange[]) =>
      some.length === 0 ? [] : [...(await findUses(store, env, await readsTouched(store, env, some)))];
    const ofEdits = await readersOf(edits);
    for (const [minion, reader] of ofEdits) if (reader) readers.set(minion, reader);
    lists.push([...ofEdits.filter(([, reader]) => !reader), ...(await readersOf(others))].map(([id]) => id));
    if (candidate.refreshes) lists.push(await listVolatile(store, env));
  }
  const certain = lists.flat();
  const minions = new Set([...certain, ...readers.keys()]);
  const leaving = kind === "ahead" ? await listLeaving(store) : [];
  for (const minion of leaving) minions.delete(minion);
  for (const minion of [...certain, ...leaving]) readers.delete(minion);
  return { minions: [...minions], readers, isEveryone: changes === "all", pending, asOf, leaving };
}

export async function hasCheckFiles({ store, config }: Context, snapshot: StoredSnapshot): Promise<boolean> {
  for (const [tree, stored] of Object.entries(snapshot)) {
    const paths = isStoredTree(stored) ? (await downloadManifest(store, stored)).paths : [""];
    if (paths.some((path) => isCheckFile(config, { tree, path }))) return true;
  }
  return false;
}

/** As `changesInTrees`. */
export async function changesIn(
  store: Store,
  older: StoredSnapshot,
  newer: StoredSnapshot,
): Promise<FileChange[] | "all"> {
  const changedIn = (snapshot: StoredSnapshot) =>
    Object.entries(snapshot).filter(([tree]) => !haveSameTrees(older[tree], newer[tree]));
  if (Object.keys({ ...older, ...newer }).some((tree) => tree in older !== tree in newer)) return "all";
  const download = (snapshot: StoredSnapshot) => downloadManifests(store, Object.fromEntries(changedIn(snapshot)));
  return changesInTrees(...(await Promise.all([download(older), download(newer)])));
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
