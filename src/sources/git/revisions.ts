import type { GitRemote } from "../../compile/config.js";
import { DYNAMIC_REF } from "../../compile/files/git-plan.js";
import type { CommitObject } from "./commit.js";
import { localNames } from "../../config/refspec.js";
import { askForHistory, type View } from "./view.js";

export interface FoundCommit {
  readonly id: string;
  readonly commit: CommitObject;
}

const COMMIT_ID = /^[0-9a-f]{7,40}$/i;

/** The commit that git_pillar would check out for `ref`: a branch, then a tag, then the fallback. */
export async function checkoutTarget(
  view: View,
  remote: GitRemote,
  ref: string,
): Promise<FoundCommit | undefined> {
  const refs = refsByName(view, remote);
  // A minion chooses its pillarenv, and must not reach a commit that no branch or tag points at.
  const isConfigured = remote.ref !== DYNAMIC_REF || ref === remote.base || ref === remote.allSaltenvs;
  const found = await named(view, refs, ref, isConfigured);
  return found ?? (remote.fallback === undefined ? undefined : named(view, refs, remote.fallback, true));
}

/** A branch, a tag, a full ref, `HEAD` or a commit id, followed by any of `~`, `~N`, `^` and `^N`. */
export async function findRevision(
  view: View,
  remote: GitRemote,
  revision: string,
): Promise<FoundCommit | undefined> {
  const [, name = "", steps = ""] = /^([^~^]*)((?:[~^]\d*)*)$/.exec(revision) ?? [];
  let found = await named(view, new Map([...view.refs, ...refsByName(view, remote)]), name, true);
  for (const [, sign, digits] of steps.matchAll(/([~^])(\d*)/g)) {
    const number = Number(digits || 1);
    for (let left = sign === "~" ? number : Math.min(number, 1); found !== undefined && left > 0; left--) {
      const parent = found.commit.parent[sign === "~" ? 0 : number - 1];
      found = parent === undefined ? undefined : await byId(view, parent);
    }
  }
  return found;
}

/** Branches and tags under the names that the remote's refspecs give them. A branch beats a tag. */
export function refsByName(view: View, remote: GitRemote): Map<string, string> {
  const [tags, branches] = [new Map<string, string>(), new Map<string, string>()];
  for (const [ref, id] of view.refs) {
    for (const local of remote.refspecs === undefined
      ? [ref.replace(/^refs\/heads\//, "refs/remotes/origin/")]
      : localNames(ref, remote.refspecs)) {
      const [, isTag, name] = /^refs\/(?:(tags)|remotes\/origin)\/(.+)$/.exec(local) ?? [];
      if (name !== undefined) (isTag ? tags : branches).set(name, id);
    }
  }
  return new Map([...tags, ...branches]);
}

async function named(
  view: View,
  refs: ReadonlyMap<string, string>,
  name: string,
  mayBeId: boolean,
): Promise<FoundCommit | undefined> {
  const id = refs.get(name);
  if (id !== undefined) return view.packs.commit(id);
  return mayBeId && COMMIT_ID.test(name) ? byId(view, name.toLowerCase()) : undefined;
}

async function byId(view: View, prefix: string): Promise<FoundCommit | undefined> {
  const [id, ...others] = await view.packs.idsStartingWith(prefix);
  if (id === undefined) return askForHistory(view);
  return others.length > 0 ? undefined : view.packs.commit(id);
}
