import type { GitRemote } from "../config.js";
import type { TreeRequest } from "./worktree.js";

export interface GitPlanOptions {
  readonly pillarenv?: string | undefined;
  readonly saltenv?: string | undefined;
  /** `git_pillar_includes`. */
  readonly includes: boolean;
  /** `pillarenv_from_saltenv`. */
  readonly pillarenvFromSaltenv?: boolean | undefined;
}

export interface GitRoot {
  readonly request: TreeRequest;
  /** The folder under which the files appear. Empty, or a path with no `/` at either end. */
  readonly mountpoint: string;
}

/** One remote's compile: the roots of its environment, its own first. */
export interface GitCompile {
  readonly env: string;
  readonly roots: readonly [GitRoot, ...GitRoot[]];
}

export const DYNAMIC_REF = "__env__";

/** Which remotes of one `ext_pillar: git` block compile, in the order that their results merge. */
export function planGitBlock(remotes: readonly GitRemote[], options: GitPlanOptions): GitCompile[] {
  const requested = options.pillarenv || options.saltenv || undefined;
  const checkouts = remotes.map((remote) => {
    const ref = refOf(remote, requested ?? "base");
    const root = { request: gitRequest(remote, ref), mountpoint: remote.mountpoint };
    return { remote, root, env: environmentOf(remote, ref, requested ?? "base") };
  });

  const compiles: GitCompile[] = [];
  let pillarenv = options.pillarenv;
  for (const checkout of checkouts) {
    const env = checkout.env === DYNAMIC_REF ? (requested ?? checkout.remote.base) : checkout.env;
    if (checkout.root.mountpoint !== "" || (pillarenv && env !== pillarenv)) continue;
    const others = checkouts.filter((other) => options.includes && other !== checkout && other.env === env);
    compiles.push({ env, roots: [checkout.root, ...others.map((other) => other.root)] });
    // With this option, the first remote's environment becomes the pillarenv of those after it.
    if (options.pillarenvFromSaltenv) pillarenv = env;
  }
  return compiles;
}

/** The key holds everything that decides which files the request gives. */
export function gitRequest(remote: GitRemote, ref: string): TreeRequest {
  const variant = [remote.root, remote.fallback ?? "", ...(remote.refspecs ?? [])];
  const parts = [remote.id, ref, ...variant].map((part) => part.replace(/[%:]/g, encodeURIComponent));
  return { kind: "git", key: `git:${parts.join(":")}`.replace(/:+$/, ""), remote, ref };
}

function refOf(remote: GitRemote, requested: string): string {
  if (remote.ref !== DYNAMIC_REF) return remote.ref;
  return remote.allSaltenvs ?? (requested === "base" ? remote.base : requested);
}

function environmentOf(remote: GitRemote, ref: string, requested: string): string {
  if (remote.ref === DYNAMIC_REF && remote.allSaltenvs !== undefined) return requested;
  return remote.env ?? (ref === remote.base ? "base" : ref);
}
