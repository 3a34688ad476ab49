import { posix } from "node:path";
import { Environment, type Template } from "../../jinja/environment.js";
import { serializerFilters } from "../../salt/filters/index.js";
import type { Value } from "../../values/value.js";
import type { TreeFile } from "../files/tree-file.js";
import type { RenderContext } from "../render-context.js";
import type { MappedText } from "./draft.js";
import type { Functions } from "./functions.js";
import { SaltObject } from "./salt-object.js";
import { Templates } from "./templates.js";

type Variables = Readonly<Record<string, Value>>;

/**
 * Jinja as PillarStack and saltclass set it up: an undefined name prints as nothing, and Salt's filters are absent.
 * Salt runs these without a sandbox, so what ours hides is an error.
 */
export class PlainJinja {
  private readonly templates: Templates;

  constructor(
    private readonly functions: Functions,
    dialect: "stack" | "saltclass",
  ) {
    const extras = dialect === "stack" ? { filters: serializerFilters, saltTags: true } : {};
    this.templates = new Templates(
      new Environment({ strictUndefined: false, refusesHidden: true, ...extras }),
    );
  }

  /** @param folder Where the names of imported files start. */
  render(
    file: TreeFile,
    context: RenderContext,
    folder: string,
    globals: Variables,
    variables: Variables = {},
  ): MappedText {
    const { compilation, views, space } = context;
    const common = new Map<string, Value>()
      .set("__opts__", views.view("opts"))
      .set("__grains__", views.view("grains"))
      .set("__salt__", new SaltObject(this.functions.pythonAt(context), false))
      .set("minion_id", compilation.minion.id);
    for (const name in globals) common.set(name, globals[name] as Value);
    const templateOf = (source: TreeFile): Template => {
      // These are plain strings, so nothing can see them being read.
      if (source.text().includes("minion_id")) views.minionId();
      if (source.text().includes("pillarenv")) views.view("opts").get("pillarenv");
      return this.templates.of(source);
    };
    return templateOf(file).render({
      variables: new Map(Object.entries(variables)),
      globals: common,
      load: (name) => {
        const found = name.split("/").includes("..")
          ? undefined
          : space.find(posix.join(folder, `./${name}`), compilation.reads);
        return found && templateOf(found);
      },
    });
  }
}
