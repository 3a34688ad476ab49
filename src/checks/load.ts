import { isFault, type Snapshot } from "../compile/files/worktree.js";
import type { Selection } from "../compile/selection.js";
import { meter } from "../values/meter.js";
import { checksFolders, pathsBelow } from "./places.js";
import type { Checks } from "./read.js";

const MOST_KEPT = 16;
const NONE: Checks = { checks: [], faults: [] };

/** By the content of their folder, since most pushes leave that alone. */
const kept = new Map<string, Checks>();

/** The libraries behind checks take a while to load, so a tree with none never loads them. */
export async function loadChecks(selection: Selection, snapshot: Snapshot): Promise<Checks> {
  const { config, options } = selection;
  const found = new Map<string, Checks>();
  for (const folder of checksFolders(selection)) {
    const { request, prefix } = folder;
    const tree = snapshot.get(request.key);
    if (tree === undefined || isFault(tree)) {
      // The compile tells of a pillar tree that is not there.
      if (prefix !== "" || request.kind !== "folder") continue;
      const message = `pillarline.checks: ${tree?.message ?? `the folder ${request.path} does not exist`}`;
      found.set(message, {
        checks: [],
        faults: [{ code: "invalid-check", message, file: null, line: null }],
      });
      continue;
    }
    const files = pathsBelow(prefix, tree.paths()).map((path) => [path, tree.blobId(path)]);
    const content = JSON.stringify([config.digest, files]);
    // Two branches often have the same.
    if (files.length === 0 || found.has(content)) continue;
    const { FolderReader } = await import("./read.js");
    const read = () => new FolderReader(folder, tree, options.mapping("nodegroups")).read();
    const { checks, faults } = kept.get(content) ?? meter.run({ ...config.limits, seconds: Infinity }, read);
    if (kept.size >= MOST_KEPT) kept.clear();
    kept.set(content, { checks, faults });
    const at = tree.commit === undefined ? {} : { commit: tree.commit };
    found.set(content, {
      checks: checks.map((check) => ({ ...check, place: { ...check.place, ...at } })),
      faults: faults.map((fault) => ({ ...fault, ...at })),
    });
  }
  const all = [...found.values()];
  return all.length === 0
    ? NONE
    : { checks: all.flatMap(({ checks }) => checks), faults: all.flatMap(({ faults }) => faults) };
}
