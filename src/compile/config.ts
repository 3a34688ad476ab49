import type { Dict } from "../values/dict.js";
import type { ErrorCode } from "../values/errors.js";
import type { Limits } from "../values/meter.js";
import type { SaltVersion } from "../values/salt-version.js";
import type { Value } from "../values/value.js";

/** One entry of an `ext_pillar: git` block, with the global `git_pillar_*` options applied. */
export interface GitRemote {
  /** Names the repository in keys, jobs and folders. Derived from the URL, and free of credentials. */
  readonly id: string;
  /** Safe to show: it holds no password. */
  readonly url: string;
  /** A branch, a tag, a commit id or `__env__`. */
  readonly ref: string;
  readonly base: string;
  readonly env: string | undefined;
  readonly root: string;
  readonly mountpoint: string;
  readonly fallback: string | undefined;
  readonly allSaltenvs: string | undefined;
  /** Absent for Salt's default: every branch and tag, under its own name. */
  readonly refspecs?: readonly string[] | undefined;
  /** Whether Python code from this remote may run. */
  readonly trusted: boolean;
}

export type ExtPillar =
  | { readonly kind: "git"; readonly remotes: readonly GitRemote[] }
  | { readonly kind: "module"; readonly name: string; readonly config: Value };

/** What a compile needs of a master config. Every path is absolute. */
export interface CompileConfig {
  /** The folder of the config file, where relative paths start. */
  readonly folder: string;
  /** The master's options over Salt's defaults, as templates see them in `opts`. Frozen; no `pillarline` key. */
  readonly opts: Dict;
  readonly pillarRoots: ReadonlyMap<string, readonly string[]>;
  readonly fileRoots: ReadonlyMap<string, readonly string[]>;
  readonly extensionModules: string | undefined;
  readonly gpgKeydir: string;
  /** In order, less those in `exclude_ext_pillar` and `pillarline.leave_to_master`. */
  readonly extPillars: readonly ExtPillar[];
  /** Whether `pillar_roots` is compiled here, and not left to the master. */
  readonly compilesRoots: boolean;
  /** Only for the `ReadLog`, through which everything else asks. */
  readonly saltVersion: SaltVersion;
  readonly limits: Limits;
  readonly tolerate: ReadonlySet<ErrorCode>;
  readonly allowPaths: readonly string[];
  readonly checkFolders: readonly string[];
  /** Globs of the functions that a master or an installed Salt may answer. */
  readonly allowFunctions: readonly string[];
  /** Globs of the custom code that depends only on its arguments, grains, options and pillar. */
  readonly pureFunctions: readonly string[];
  /** Changes whenever something that can change a result does. */
  readonly digest: string;
}
