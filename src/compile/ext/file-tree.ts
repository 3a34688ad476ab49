import { posix } from "node:path";
import { Dict } from "../../values/dict.js";
import { RenderError } from "../../values/errors.js";
import { toText } from "../../values/text.js";
import { Bytes } from "../../values/value.js";
import { inlineFile, type TreeFile } from "../files/tree-file.js";
import { Merger } from "../merge.js";
import { dataDraft } from "../render/draft.js";
import { parsePipe, type RendererPolicy, shebangOf } from "../render/pipe.js";
import type { RenderContext } from "../render-context.js";
import type { ExtPillarInputs, ExtPillarModule } from "./ext-pillar.js";
import { type FileTreeConfig, readFileTreeConfig } from "./file-tree-config.js";
import { groupsOf } from "./without-files.js";

const NEWLINE = 0x0a;

/** Each file under `hosts/<id>` and `nodegroups/<group>` is a value, under keys named for its folders. */
export const fileTree: ExtPillarModule = (config, inputs) => {
  const settings = readFileTreeConfig(config, inputs.selection);
  const groups = inputs.functions.nodegroups
    .keys()
    .map((group) => toText(group))
    .sort();
  const merger = new Merger("recurse", "yaml", false);
  return (pillar, call) => {
    const { compilation } = call;
    const spaces = settings.roots.map((root) => inputs.folders.space(root));
    if (!spaces.some((space) => space.roots[0]?.tree)) {
      throw new RenderError(
        "ext-pillar-failed",
        `the root_dir of file_tree, ${settings.roots.join(" or ")}, does not exist`,
      );
    }
    let data = new Dict();
    for (const space of spaces) {
      const context = { ...call.context(), space };
      const present = groups.filter(
        (group) => space.kindOf(`nodegroups/${group}`, compilation.reads) === "directory",
      );
      const folders = groupsOf(present, inputs.targets, call).map((group) => `nodegroups/${group}`);
      if (!compilation.minion.id.includes("/")) folders.push(`hosts/${compilation.minion.id}`);
      for (const folder of folders) data = merger.merge(data, readFolder(folder, settings, context, inputs));
    }
    return call.incoming.merge(pillar, data);
  };
};

function readFolder(
  folder: string,
  settings: FileTreeConfig,
  context: RenderContext,
  { reader, renderers }: ExtPillarInputs,
): Dict {
  const { space, compilation } = context;
  const data = new Dict();
  const policyKey = JSON.stringify(settings.policy);
  const paths = space.list(folder, compilation.reads).map((path) => path.slice(folder.length + 1));
  // Salt makes the keys of a folder's subfolders before those of its files.
  const parents = paths.map((path) => path.split("/").slice(0, -1).reduce(subfolder, data));
  for (const [index, path] of paths.entries()) {
    const file = space.find(`${folder}/${path}`, compilation.reads.files.lookUps) as TreeFile;
    const keepsNewline = settings.keepsNewline(path.includes("/") ? path : `./${path}`);
    const render = () => {
      const bytes = file.bytes();
      const content = !keepsNewline && bytes.at(-1) === NEWLINE ? bytes.subarray(0, -1) : bytes;
      if (settings.pipe === undefined) return dataDraft(new Bytes(content), file);
      const text = file.text().slice(0, content === bytes ? undefined : -1);
      const pipe = shebangOf(text) ?? settings.pipe;
      if (pipe !== "" && /\S/.test(text)) checkPolicy(pipe, settings.policy);
      const job = { file: inlineFile(text, file.path), sls: "", stateEnv: "base" };
      return renderers.render(job, context, settings.pipe);
    };
    const variant = `file_tree\0${keepsNewline}\0${settings.pipe}\0${policyKey}`;
    const document = reader.read(file, variant, context, render, (value) => value, undefined);
    if (document === undefined) continue;
    const { content } = document;
    compilation.tracer?.mergedFile({ kind: "file_tree", content, data: content, under: path.split("/") });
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
