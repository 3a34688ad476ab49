import type { CompileConfig } from "../compile/config.js";
import { treesNeeded } from "../compile/requests.js";
import type { TreeRequest } from "../compile/worktree.js";
import { scopeNamed } from "../store/keys.js";
import { pinFor } from "../store/pins.js";
import type { ScopeView } from "../store/scopes.js";
import type { StoredSnapshot } from "../store/trees.js";

/** A source is what one fetch job looks at: a git remote, or all the folders together. */
export const FOLDERS = "folders";

export function sourceOf(request: TreeRequest): string {
  return request.kind === "git" ? `git-${request.remote.id}` : FOLDERS;
}

export function requestsOf(config: CompileConfig, scopes: readonly string[]): TreeRequest[] {
  const requests = scopes.flatMap((scope) => treesNeeded(config, scopeNamed(scope)));
  return [...new Map(requests.map((request) => [request.key, request])).values()];
}

export function sourcesOf(config: CompileConfig, scopes: readonly string[]): string[] {
  return [...new Set([FOLDERS, ...requestsOf(config, scopes).map(sourceOf)])];
}

export interface Reachable {
  readonly state: "reachable";
  readonly snapshot: StoredSnapshot;
  /** When the least recently fetched of its sources was looked at. */
  readonly checkedAt: number;
}

export type Target =
  Reachable | { readonly state: "failed"; readonly reason: string } | { readonly state: "unfetched" };

/** What a scope ought to have published: the trees of its pin, or else those that the latest fetches found. */
export function targetOf(config: CompileConfig, view: ScopeView): Target {
  const snapshot: Record<string, StoredSnapshot[string]> = {};
  let checkedAt = view.now;
  let unfetched = false;
  const requests = requestsOf(config, [view.scope]);
  const pin = pinFor(
    view.pins,
    view.scope,
    requests.map(({ key }) => key),
  );
  for (const request of requests) {
    const pinned = pin?.snapshot[request.key];
    if (pinned !== undefined) {
      snapshot[request.key] = pinned;
      continue;
    }
    const head = view.heads.get(sourceOf(request));
    if (head?.failure !== undefined) return { state: "failed", reason: head.failure };
    const tree = head?.trees[request.key];
    if (head === undefined || tree === undefined) {
      unfetched = true;
      continue;
    }
    snapshot[request.key] = tree;
    checkedAt = Math.min(checkedAt, head.at);
  }
  return unfetched ? { state: "unfetched" } : { state: "reachable", snapshot, checkedAt };
}

export function isSame(one: StoredSnapshot | StoredSnapshot[string] | undefined, other: typeof one): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}
