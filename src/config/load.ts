import { createHash } from "node:crypto";
import { resolve } from "node:path";
import type { CompileConfig, ExtPillar } from "../compile/config.js";
import { Options } from "../compile/options.js";
import { compileSoundTarget } from "../salt/matchers/target.js";
import { Dict } from "../values/dict.js";
import { RenderError } from "../values/errors.js";
import { toRepr, toText } from "../values/text.js";
import { type GitAccess, hideCredentials } from "./git-address.js";
import { adviceOn, checkOptions } from "./check.js";
import { GitRemoteReader } from "./git-remotes.js";
import { type ConfigSources, MasterFile } from "./master-file.js";
import { buildOpts } from "./opts.js";
import { saltOptionsSchema } from "./salt-options.js";
import { compileSettings, type Settings, settingsSchema } from "./settings.js";

export interface Config extends CompileConfig {
  /** The config file, then those that it includes. */
  readonly files: readonly string[];
  readonly sources: ConfigSources;
  /** The `pillarline:` key, with defaults filled in. Its paths are as written, so they start at `folder`. */
  readonly settings: Settings;
  readonly nodegroups: Dict;
  /** `git_pillar_update_interval`. */
  readonly pollSeconds: number;
  /** By remote id. It holds passwords, so a `Config` is never logged or sent anywhere. */
  readonly gitAccess: ReadonlyMap<string, GitAccess>;
}

/** Reads a Salt master config. Anything wrong with it is a `UsageError` that names the file and line. */
export function loadConfig(path: string, sources?: ConfigSources): Config {
  const file = new MasterFile(path, sources);
  const { folder } = file;
  const options = checkOptions(saltOptionsSchema, file.options, file, []);
  const settings = checkOptions(settingsSchema, file.options.get("pillarline") ?? new Dict(), file, [
    "pillarline",
  ]);
  const opts = buildOpts(file);

  const trusted = settings.trusted_remotes.map(hideCredentials);
  const remotes = new GitRemoteReader(file, trusted);
  const skipped = [options.exclude_ext_pillar ?? [], settings.leave_to_master].flat();
  const extPillars = readExtPillars(file, remotes, skipped);
  for (const [index, name] of trusted.entries()) {
    if (remotes.names.has(name) || skipped.includes("git")) continue;
    const cause = `pillarline.trusted_remotes[${index}] is not the name or URL of a git remote`;
    throw file.error(
      ["pillarline", "trusted_remotes", index],
      `${cause}. ${adviceOn(name, [...remotes.names])}`,
    );
  }

  const nodegroups = new Options(opts).mapping("nodegroups");
  for (const [index, { target }] of settings.rollout.entries()) {
    try {
      if (target !== undefined) compileSoundTarget(target, nodegroups);
    } catch (error) {
      if (!(error instanceof RenderError)) throw error;
      throw file.error(
        ["pillarline", "rollout", index, "target"],
        `pillarline.rollout[${index}].target: ${error.message}`,
      );
    }
  }

  return {
    folder,
    nodegroups,
    files: file.paths,
    sources: file.sources,
    opts,
    settings,
    pillarRoots: rootsIn(opts, "pillar_roots"),
    fileRoots: rootsIn(opts, "file_roots"),
    extensionModules: options.extension_modules ? toText(opts.get("extension_modules") ?? "") : undefined,
    gpgKeydir: options.gpg_keydir
      ? resolve(folder, options.gpg_keydir)
      : resolve(toText(opts.get("config_dir") ?? ""), "gpgkeys"),
    extPillars,
    compilesRoots: !settings.leave_to_master.includes("pillar_roots"),
    saltVersion: settings.salt_version,
    limits: settings.limits,
    tolerate: new Set(settings.tolerate),
    allowPaths: settings.allow_paths.map((allowed) => resolve(folder, allowed)),
    checkFolders: settings.checks.map((checks) => resolve(folder, checks)),
    allowFunctions: settings.allow_functions,
    pureFunctions: settings.pure_functions,
    pollSeconds: options.git_pillar_update_interval ?? 60,
    gitAccess: remotes.access,
    digest: digestOf(opts, { ...settings, trusted_remotes: trusted }),
  };
}

function readExtPillars(file: MasterFile, remotes: GitRemoteReader, skipped: readonly string[]): ExtPillar[] {
  const sources = (file.options.get("ext_pillar") ?? []) as Dict[];
  return sources.flatMap((source, index): ExtPillar[] => {
    const [key, config = null] = source.entries()[0] ?? [];
    const name = toText(key ?? null);
    if (skipped.includes(name)) return [];
    // Salt would run each source of such an entry, and silently keep only the last one's data.
    if (source.size !== 1)
      throw file.error(
        ["ext_pillar", index],
        `ext_pillar[${index}] must name one source. Start each with "- ", and indent its options below it`,
      );
    if (name !== "git") return [{ kind: "module", name, config }];
    return [{ kind: "git", remotes: remotes.readBlock(config, ["ext_pillar", index, "git"]) }];
  });
}

function rootsIn(opts: Dict, key: string): Map<string, string[]> {
  return new Map((opts.get(key) as Dict).entries() as [string, string[]][]);
}

function digestOf(opts: Dict, settings: Settings): string {
  const chosen = Object.entries(settings).filter(([key]) => key in compileSettings);
  return createHash("sha256").update(toRepr(opts)).update(JSON.stringify(chosen)).digest("hex").slice(0, 32);
}
