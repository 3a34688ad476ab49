import { posix } from "node:path";
import { Dict } from "../../values/dict.js";
import { RenderError } from "../../values/errors.js";
import { globMatcher } from "../../values/fnmatch.js";
import { isTruthy } from "../../values/inspect.js";
import { toText } from "../../values/text.js";
import { Bytes, type Value } from "../../values/value.js";
import { inlineFile, type SourceFile } from "../files/source-file.js";
import { Merger } from "../merge.js";
import { dataDraft } from "../render/draft.js";
import { parsePipe, type RendererPolicy, shebangOf } from "../render/pipe.js";
import type { Selection } from "../selection.js";
import type { RenderSite } from "../site.js";
import type { Workshop } from "../workshop.js";
import { badConfig, bindConfig, type ExtPillarModule, foldersOrNone } from "./ext-source.js";
import { groupsOf } from "./without-files.js";

const PARAMETERS =
  "root_dir?, follow_dir_links?, debug?, keep_newline?, render_default?, renderer_blacklist?, renderer_whitelist?, template?";
const NEWLINE = 0x0a;

interface Settings {
  readonly roots: string[];
  readonly keepsNewline: (path: string) => boolean;
  /** Set when files are rendered. It is empty if only those with a `#!` line are. */
  readonly pipe: string | undefined;
  /** Its own lists of renderers, which apply besides the master's. */
  readonly policy: RendererPolicy;
}

/** Each file under `hosts/<id>` and `nodegroups/<group>` is a value, under keys named for its folders. */
export const fileTree: ExtPillarModule = {
  folders: (config, selection) => foldersOrNone(() => settingsOf(config, selection).roots),

  open(config, workshop) {
    const settings = settingsOf(config, workshop.selection);
    const groups = workshop.functions.nodegroups
      .keys()
      .map((group) => toText(group))
      .sort();
    const merger = new Merger("recurse", "yaml", false);
    return (pillar, call) => {
      const { run } = call;
      const spaces = settings.roots.map((root) => workshop.folders.space(root));
      if (!spaces.some((space) => space.roots[0]?.tree)) {
        throw new RenderError(
          "ext-pillar-failed",
          `the root_dir of file_tree, ${settings.roots.join(" or ")}, does not exist`,
        );
      }
      let data = new Dict();
      for (const space of spaces) {
        const site = { ...call.site(), space };
        const present = groups.filter((group) => space.kindOf(`nodegroups/${group}`, run) === "directory");
        const folders = groupsOf(present, workshop, call).map((group) => `nodegroups/${group}`);
        if (!run.minion.id.includes("/")) folders.push(`hosts/${run.minion.id}`);
        for (const folder of folders) data = merger.merge(data, readFolder(folder, settings, site, workshop));
      }
      return workshop.mergeExternal(pillar, data);
    };
  },
};

function settingsOf(config: Value, selection: Selection): Settings {
  const [root, , , keep = false, pipe = null, banned, allowed, template] = bindConfig(
    "file_tree",
    PARAMETERS,
    config,
  );
  if (typeof root !== "string" || root === "") throw badConfig("file_tree", "it needs a root_dir");
  if (typeof keep !== "boolean" && !Array.isArray(keep)) {
    throw badConfig("file_tree", "keep_newline must be true, false or a list of globs");
  }
  const bases = posix.isAbsolute(root)
    ? ["/"]
    : selection.pillarenv && selection.roots.get(selection.pillarenv);
  if (!bases) throw badConfig("file_tree", "a relative root_dir needs a pillarenv that is in pillar_roots");
  return {
    roots: bases.map((base) => posix.resolve(base, root)),
    keepsNewline: (path) =>
      Array.isArray(keep) ? keep.some((glob) => globMatcher(toText(glob))(path)) : keep,
    pipe: template === true ? (isTruthy(pipe) ? toText(pipe) : "") : undefined,
    policy: { allowed: namesIn(allowed), banned: namesIn(banned) },
  };
}

function namesIn(list: Value = null): string[] {
  return isTruthy(list) ? [list].flat().map((name) => toText(name)) : [];
}

function readFolder(folder: string, settings: Settings, site: RenderSite, workshop: Workshop): Dict {
  const { space, scope } = site;
  const data = new Dict();
  const policyKey = JSON.stringify(settings.policy);
  const paths = space.list(folder, scope.run).map((path) => path.slice(folder.length + 1));
  // Salt makes the keys of a folder's subfolders before those of its files.
  const parents = paths.map((path) => path.split("/").slice(0, -1).reduce(subfolder, data));
  for (const [index, path] of paths.entries()) {
    const file = space.find(`${folder}/${path}`, scope.run) as SourceFile;
    const keepsNewline = settings.keepsNewline(path.includes("/") ? path : `./${path}`);
    const render = () => {
      const bytes = file.bytes();
      const content = !keepsNewline && bytes.at(-1) === NEWLINE ? bytes.subarray(0, -1) : bytes;
      if (settings.pipe === undefined) return dataDraft(new Bytes(content), file);
      const text = file.text().slice(0, content === bytes ? undefined : -1);
      const pipe = shebangOf(text) ?? settings.pipe;
      if (pipe !== "" && /\S/.test(text)) checkPolicy(pipe, settings.policy);
      const job = { file: inlineFile(text, file.path), sls: "", stateEnv: "base" };
      return workshop.renderers.render(job, site, settings.pipe);
    };
    const variant = `file_tree\0${keepsNewline}\0${settings.pipe}\0${policyKey}`;
    const document = workshop.read(file, variant, site, render, (value) => value, undefined);
    if (document === undefined) continue;
    const { content } = document;
    scope.run.tracer?.mergedFile({ kind: "file_tree", content, data: content, under: path.split("/") });
    parents[index]?.set(posix.basename(path), content);
  }
  return data;
}

function checkPolicy(pipe: string, policy: RendererPolicy): void {
  if (policy.allowed.length + policy.banned.length > 0) parsePipe(pipe, policy);
}

function subfolder(parent: Dict, name: string): Dict {
  if (!parent.has(name)) parent.set(name, new Dict());
  return parent.get(name) as Dict;
}
