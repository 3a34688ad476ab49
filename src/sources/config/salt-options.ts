import { z } from "zod";
import { Dict } from "../../values/dict.js";
import { RenderError } from "../../values/errors.js";
import { compileRegex } from "../../values/regex/regex.js";
import type { Value } from "../../values/value.js";

export const DEFAULT_REFSPECS = ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"];

/** Salt's defaults for the options that concern pillar, and for those that templates are known to read. */
export function saltDefaults(): Dict {
  return Dict.of({
    __role: "master",
    interface: "0.0.0.0",
    publish_port: 4505,
    ret_port: 4506,
    user: "root",
    worker_threads: 5,
    timeout: 5,
    transport: "zeromq",
    root_dir: "/",
    pki_dir: "/etc/salt/pki/master",
    cachedir: "/var/cache/salt/master",
    sock_dir: "/var/run/salt/master",
    log_level: "warning",
    hash_type: "sha256",
    test: false,
    file_client: "local",
    fileserver_backend: ["roots"],
    file_roots: Dict.of({ base: ["/srv/salt", "/srv/spm/salt"] }),
    file_ignore_regex: [],
    file_ignore_glob: [],
    extension_modules: "/var/cache/salt/master/extmods",
    module_dirs: [],
    saltenv: null,
    pillarenv: null,
    default_top: "base",
    state_top: "top.sls",
    state_top_saltenv: null,
    top_file_merging_strategy: "merge",
    env_order: [],
    nodegroups: new Dict(),
    renderer: "jinja|yaml",
    renderer_whitelist: [],
    renderer_blacklist: [],
    jinja_env: new Dict(),
    jinja_sls_env: new Dict(),
    jinja_lstrip_blocks: false,
    jinja_trim_blocks: false,
    pillar_roots: new Dict(),
    ext_pillar: [],
    on_demand_ext_pillar: ["libvirt", "virtkey"],
    pillar_version: 2,
    pillar_opts: false,
    pillar_cache: false,
    pillar_safe_render_error: true,
    pillar_source_merging_strategy: "smart",
    pillar_merge_lists: false,
    pillar_includes_override_sls: false,
    decrypt_pillar: [],
    decrypt_pillar_delimiter: ":",
    decrypt_pillar_default: "gpg",
    decrypt_pillar_renderers: ["gpg"],
    gpg_decrypt_must_succeed: true,
    gpg_cache: false,
    minion_data_cache: true,
    git_pillar_base: "master",
    git_pillar_branch: "master",
    git_pillar_env: "",
    git_pillar_fallback: "",
    git_pillar_root: "",
    git_pillar_ssl_verify: true,
    git_pillar_user: "",
    git_pillar_password: "",
    git_pillar_insecure_auth: false,
    git_pillar_privkey: "",
    git_pillar_pubkey: "",
    git_pillar_passphrase: "",
    git_pillar_refspecs: [...DEFAULT_REFSPECS],
    git_pillar_includes: true,
    git_pillar_update_interval: 60,
  } satisfies Record<string, Value>);
}

const flag = z.union([z.boolean(), z.literal([0, 1])], "must be true or false");
const text = z.string();
const texts = z.array(text);
const textOrTexts = z.union([text, texts], "must be text or a list of text");
const name = z.union([text, z.number()], "must be text");
const regex = text.refine(isRegex, "is not a valid regular expression");
const roots = z.record(text, z.array(text.min(1)).optional());
const nodegroups = z.record(text, z.union([name, z.array(name)], "must be a target or a list").optional());

const jinjaOptions = z.object({
  block_start_string: text.min(1),
  block_end_string: text.min(1),
  variable_start_string: text.min(1),
  variable_end_string: text.min(1),
  comment_start_string: text.min(1),
  comment_end_string: text.min(1),
  line_statement_prefix: text,
  line_comment_prefix: text,
  trim_blocks: flag,
  lstrip_blocks: flag,
  newline_sequence: z.enum(["\n", "\r\n", "\r"], "must be a line ending, in double quotes"),
  keep_trailing_newline: flag,
});

/** The options that concern pillar, less those of git remotes. Any other is let through unchecked. */
export const saltOptionsSchema = z
  .object({
    root_dir: text,
    pillar_roots: roots,
    file_roots: roots,
    file_ignore_regex: z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(regex)),
    file_ignore_glob: textOrTexts,
    extension_modules: text,
    module_dirs: texts,
    gpg_keydir: text,
    gpg_decrypt_must_succeed: flag,
    saltenv: name,
    environment: name,
    pillarenv: name,
    pillarenv_from_saltenv: flag,
    state_top: text.min(1),
    nodegroups: z.union([nodegroups, z.array(nodegroups)], "must map each name to a target or a list"),
    renderer: text.min(1),
    renderer_whitelist: texts,
    renderer_blacklist: texts,
    jinja_env: jinjaOptions.partial(),
    jinja_sls_env: jinjaOptions.partial(),
    jinja_lstrip_blocks: flag,
    jinja_trim_blocks: flag,
    allow_undefined: flag,
    ext_pillar: z.array(z.record(text, z.unknown())),
    ext_pillar_first: flag,
    exclude_ext_pillar: textOrTexts,
    pillar_opts: flag,
    pillar_raise_on_missing: flag,
    pillar_safe_render_error: flag,
    pillar_source_merging_strategy: z.enum(["smart", "recurse", "aggregate", "overwrite", "list", "none"]),
    pillar_merge_lists: flag,
    pillar_includes_override_sls: flag,
    decrypt_pillar: z.union(
      [z.array(z.union([name, z.record(text, text.optional())])), z.record(text, text.optional())],
      "must be a list of keys, each with or without a renderer",
    ),
    decrypt_pillar_delimiter: text.min(1),
    decrypt_pillar_default: text,
    decrypt_pillar_renderers: textOrTexts,
    git_pillar_includes: flag,
    git_pillar_update_interval: z.number().positive(),
  })
  .partial();

function isRegex(pattern: string): boolean {
  try {
    compileRegex(pattern, 0);
    return true;
  } catch (error) {
    if (error instanceof RenderError) return false;
    throw error;
  }
}
