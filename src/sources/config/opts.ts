import { resolve } from "node:path";
import { freeze } from "../../values/copy.js";
import { Dict } from "../../values/dict.js";
import { toText } from "../../values/text.js";
import type { Value } from "../../values/value.js";
import { hideCredentials } from "../git/address.js";
import { expandGlob } from "./glob.js";
import type { MasterFile } from "./master-file.js";
import { saltDefaults, saltOptionsSchema } from "./salt-options.js";

const GIT_OPTION = /^(git_pillar|gitfs|winrepo)_/;
const GIT_SECRET = /(^|_)(password|passphrase)$/;

/** The master's options over Salt's defaults, tidied as Salt tidies them. They must have been checked. */
export function buildOpts(file: MasterFile): Dict {
  const opts = saltDefaults();
  file.options.forEach((value, key) => {
    const name = toText(key);
    if (name === "pillarline" || (value === null && name in saltOptionsSchema.shape)) return;
    opts.set(key, GIT_OPTION.test(name) ? withoutSecrets(value, name) : value);
  });
  const change = (key: string, tidy: (value: Value) => Value): void => {
    const value = opts.get(key) ?? null;
    if (value !== null) opts.set(key, tidy(value));
  };

  opts.set("conf_file", resolve(file.path));
  opts.set("saltenv", opts.get("saltenv") ?? opts.get("environment") ?? null);
  for (const key of ["saltenv", "pillarenv"]) change(key, toText);
  for (const key of ["pillar_roots", "file_roots"])
    change(key, (roots) => absoluteRoots(roots as Dict, file.folder));
  for (const key of ["file_ignore_regex", "file_ignore_glob"])
    change(key, (value) => (Array.isArray(value) ? value : [value]));
  change("nodegroups", (groups) =>
    Array.isArray(groups) ? Dict.from((groups as Dict[]).flatMap((group) => group.entries())) : groups,
  );
  change("gpg_keydir", (path) => resolve(file.folder, toText(path)));
  change("module_dirs", (paths) => (paths as string[]).map((path) => resolve(file.folder, path)));
  change("extension_modules", (path) =>
    underRootDir(toText(path), toText(opts.get("root_dir") ?? "/"), file.folder),
  );
  change("ext_pillar", (sources) =>
    (sources as Dict[]).map((source) => (source.has("git") ? withoutSecrets(source) : source)),
  );
  freeze(opts);
  return opts;
}

function absoluteRoots(roots: Dict, folder: string): Dict {
  const expand = (patterns: Value): string[] =>
    ((patterns ?? []) as string[]).flatMap((pattern) => expandGlob(pattern, folder));
  return Dict.from(roots.entries().map(([env, patterns]) => [toText(env), expand(patterns)]));
}

/** Salt puts the path under `root_dir`, even an absolute one, unless it is there already. */
function underRootDir(path: string, rootDir: string, folder: string): string {
  const root = resolve(folder, rootDir);
  return root === "/" || path.startsWith(`${root}/`) ? resolve(folder, path) : resolve(root, `./${path}`);
}

/** Any committer's template can read `opts`, so the credentials of git remotes are left out. */
function withoutSecrets(value: Value, key = ""): Value {
  if (GIT_SECRET.test(key)) return "";
  if (typeof value === "string") return hideCredentials(value);
  if (Array.isArray(value)) return value.map((item) => withoutSecrets(item));
  if (!(value instanceof Dict)) return value;
  return Dict.from(
    value
      .entries()
      .map(([name, item]) => [
        withoutSecrets(name),
        withoutSecrets(item, typeof name === "string" ? name : ""),
      ]),
  );
}
