import { posix } from "node:path";
import { traverseFilter } from "../../../salt/filters/dicts.js";
import { traverse } from "../../../salt/traverse.js";
import { deepCopy } from "../../../values/copy.js";
import { Dict } from "../../../values/dict.js";
import { DataError, RenderError } from "../../../values/errors.js";
import { isTruthy, typeName } from "../../../values/inspect.js";
import type { Value } from "../../../values/value.js";
import { loadYaml } from "../../../yaml/load.js";
import { diagnose, diagnoseEntry, type Origin, reachedThrough } from "../../diagnostics.js";
import type { TreeFile } from "../../files/tree-file.js";
import { Layer } from "../../merge.js";
import {
  type Draft,
  FaultAtPath,
  notAMapping,
  plainYaml,
  type MappedText,
  textDraft,
} from "../../render/draft.js";
import { PlainJinja } from "../../render/plain-jinja.js";
import type { RenderContext } from "../../render-context.js";
import type { ExtPillarInputs, ExtPillarModule } from "../ext-pillar.js";
import { type Choice, readStackConfig } from "./config.js";
import { hasMarkers, mergeStack } from "./merge.js";
import { pathsOfItem } from "./paths.js";

/** PillarStack: each config file lists YAML templates, which see the data of those before them. */
export const stack: ExtPillarModule = (config, inputs) => {
  const { always, choices } = readStackConfig(config, inputs.selection);
  const jinja = new PlainJinja(inputs.functions, "stack");
  return (pillar, call) => {
    const context = call.context();
    context.views.show("pillar", () => call.incoming.seenWith(pillar));
    const builder = new StackBuilder(inputs, jinja);
    const chosen = choices.map((choice) => chosenFiles(choice, context));
    for (const path of always) builder.addConfig(path, context, false);
    for (const paths of chosen) {
      // Working trees list a config for each layer of a choice, whether or not that layer has one yet.
      const hasAny = paths.some((path) => builder.findConfig(path, context));
      for (const path of paths) builder.addConfig(path, context, hasAny);
    }
    const changed = context.views.changedContent("pillar");
    const written = changed ? call.incoming.afterWrite(pillar, changed) : pillar;
    if (written !== pillar) call.noteWritten?.(written);
    call.override.noteWrite(written, builder.data);
    return call.incoming.merge(written, builder.data);
  };
};

function chosenFiles({ from, path, files }: Choice, { views }: RenderContext): string[] {
  const value = traverse(views.view(from), path, ":") ?? null;
  if (value instanceof Dict || Array.isArray(value)) {
    const message = `stack cannot choose a config by ${from}:${path}, which is a ${typeName(value)}`;
    throw new RenderError("ext-pillar-failed", message);
  }
  return (files.get(value) ?? []) as string[];
}

class StackBuilder {
  data = new Dict();

  constructor(
    private readonly inputs: Pick<ExtPillarInputs, "folders" | "reader" | "selection">,
    private readonly jinja: PlainJinja,
  ) {}

  findConfig(path: string, { compilation }: RenderContext): TreeFile | undefined {
    return this.inputs.folders.space(posix.dirname(path)).find(posix.basename(path), compilation.reads.files.lookUps);
  }

  addConfig(configPath: string, from: RenderContext, isOptional: boolean): void {
    const context = { ...from, space: this.inputs.folders.space(posix.dirname(configPath)) };
    const { space, compilation } = context;
    const file = this.findConfig(configPath, context);
    if (file === undefined) {
      const fault = diagnose(
        new RenderError("stack-config-not-found", `the stack config ${configPath} does not exist`),
      );
      return isOptional ? compilation.warn(fault) : compilation.failUnlessTolerated(fault);
    }
    const list = this.read(file, configPath, context, undefined, listDraft, interpretList);
    for (const [index, item] of list?.content.entries() ?? []) {
      const origin = { span: () => list?.locate([index]) ?? file.start, space, parent: undefined };
      for (const path of pathsOfItem(item, configPath, context, origin)) {
        const layer = space.find(path, compilation.reads.files.lookUps);
        if (layer) this.addLayer(layer, configPath, context, origin);
        else
          compilation.fail(
            diagnoseEntry(new RenderError("ext-pillar-failed", `'${path}' is a folder, not a file`), origin),
          );
      }
    }
  }

  private addLayer(file: TreeFile, configPath: string, context: RenderContext, origin: Origin): void {
    const document = this.read(
      file,
      configPath,
      context,
      origin,
      (text) => textDraft(text, plainYaml),
      interpretLayer,
    );
    if (document === undefined) return;
    const { content } = document;
    context.compilation.tracer?.mergedFile({ kind: "stack", content, data: content(), origin });
    try {
      this.data = mergeStack(this.data, content());
    } catch (error) {
      if (!(error instanceof FaultAtPath)) throw error;
      error.span = document.locate(error.path);
      context.compilation.fail(reachedThrough(diagnose(error, context.space), origin));
    }
  }

  private read<T>(
    file: TreeFile,
    configPath: string,
    context: RenderContext,
    origin: Origin | undefined,
    draft: (source: MappedText) => Draft,
    interpret: (data: Value) => T,
  ) {
    const { views } = context;
    const isConfig = origin === undefined;
    views.show("stack", () => this.data);
    const render = (): Draft => {
      const globals = {
        __stack__: Dict.of({ traverse: traverseFilter, cfg_path: configPath }),
        pillar: views.view("pillar"),
        pillarenv: this.inputs.selection.pillarenv ?? null,
      };
      const variables = { stack: views.view("stack"), ...(!isConfig && { ymlpath: file.fullPath }) };
      return draft(this.jinja.render(file, context, "", globals, variables));
    };
    // A string made afresh for each layer would be hashed afresh by the memo.
    const variant = isConfig ? `config\0${configPath}` : configPath;
    const document = this.inputs.reader.read(file, variant, context, render, interpret, origin);
    this.data = views.changedContent("stack") ?? this.data;
    return document;
  }
}

/** A config is a YAML list if it reads as one, and otherwise has a path on each line. */
function listDraft(source: MappedText): Draft {
  const { text } = source;
  try {
    const items = loadYaml(text);
    if (Array.isArray(items)) return textDraft(source, () => items);
  } catch (error) {
    if (!(error instanceof DataError)) throw error;
  }
  const lines = text.split("\n");
  return {
    text,
    finish: () => lines,
    locate: ([index]) => source.spanAt(lines.slice(0, index as number).join("\n").length + (index ? 1 : 0)),
  };
}

function interpretList(items: Value): readonly string[] {
  const index = (items as Value[]).findIndex((item) => typeof item !== "string");
  if (index >= 0)
    throw new FaultAtPath("ext-pillar-failed", "each item of a stack config must be a path", [index]);
  return items as string[];
}

/** Gives a way to get the file's data for one minion. */
function interpretLayer(data: Value): () => Dict {
  if (!isTruthy(data)) return () => new Dict();
  if (!(data instanceof Dict)) throw notAMapping(data);
  if (hasMarkers(data)) return () => deepCopy(data);
  const layer = new Layer(data);
  return () => layer.forMinion();
}
