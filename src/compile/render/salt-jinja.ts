import { posix } from "node:path";
import { Environment, type Template } from "../../jinja/environment.js";
import type { Syntax } from "../../jinja/syntax.js";
import { saltFilters, saltGlobals, saltTests } from "../../salt/filters/index.js";
import { deepCopy } from "../../values/copy.js";
import { Dict } from "../../values/dict.js";
import { toText } from "../../values/text.js";
import type { Value } from "../../values/value.js";
import type { Bridges } from "../bridges.js";
import { diagnose } from "../diagnostics.js";
import { type Folders, leavesTree, outsideTree } from "../folders.js";
import type { Options } from "../options.js";
import { type Site, warnOrThrow } from "../site.js";
import type { SourceFile } from "../source-file.js";
import type { SourcedText } from "./draft.js";
import type { Functions } from "./functions.js";
import { applyHeader, configuredSyntax } from "./jinja-syntax.js";
import { SaltObject } from "./salt-object.js";
import { Templates } from "./templates.js";

export interface TemplateJob {
  readonly file: SourceFile;
  /** Empty for a top file. */
  readonly sls: string;
  /** An include's defaults. They are copied before use. */
  readonly variables?: Dict | undefined;
}

/** Jinja as Salt's renderer sets it up: its variables, its filters and its way of finding imported files. */
export class SaltJinja {
  private readonly bySyntax = new Map<string, Templates>();
  private readonly strict: boolean;
  private readonly forSls: Syntax;
  private readonly forTop: Syntax;
  private readonly configured = new Map<Syntax, Templates>();

  constructor(
    options: Options,
    private readonly functions: Functions,
    private readonly folders: Folders,
    private readonly bridges: Bridges,
  ) {
    this.strict = !options.flag("allow_undefined");
    this.forSls = configuredSyntax(options, "jinja_sls_env");
    this.forTop = configuredSyntax(options, "jinja_env");
  }

  /** @param piped The text to render, when an earlier renderer has replaced the file's own. */
  render(job: TemplateJob, site: Site, piped?: string): SourcedText {
    const { file } = job;
    const base = job.sls === "" ? this.forTop : this.forSls;
    const written = piped ?? file.text();
    const header = applyHeader(written, base);
    const templates = header ? this.templatesFor(header.syntax) : this.configuredTemplates(base);
    const changed = header?.text ?? piped;
    const template =
      changed === undefined ? templates.of(file) : templates.environment.compile(changed, file.path);

    const globals = this.globalsOf(job, site);
    const rendered = template.render({ globals, load: (name) => this.load(name, globals, site, templates) });
    if (!written.endsWith("\n")) return rendered;
    // Jinja drops a final line break, and Salt puts it back.
    const last = Math.max(rendered.text.length - 1, 0);
    return { text: `${rendered.text}\n`, spanAt: (offset) => rendered.spanAt(Math.min(offset, last)) };
  }

  private configuredTemplates(syntax: Syntax): Templates {
    if (!this.configured.has(syntax)) this.configured.set(syntax, this.templatesFor(syntax));
    return this.configured.get(syntax) as Templates;
  }

  private templatesFor(syntax: Syntax): Templates {
    const key = JSON.stringify(syntax);
    let templates = this.bySyntax.get(key);
    if (templates === undefined) {
      const options = {
        syntax,
        strictUndefined: this.strict,
        filters: saltFilters,
        tests: saltTests,
        globals: saltGlobals,
      };
      this.bySyntax.set(key, (templates = new Templates(new Environment({ ...options, saltTags: true }))));
    }
    return templates;
  }

  private globalsOf({ file, sls, variables }: TemplateJob, site: Site): Map<string, Value> {
    const { scope } = site;
    const tplfile = sls === "" ? posix.basename(file.path) : file.path;
    const folder = tplfile.slice(0, Math.max(tplfile.lastIndexOf("/"), 0));
    const dotted = folder.replaceAll("/", ".");
    const globals = new Map<string, Value>()
      .set("salt", new SaltObject(this.functions.pythonAt(site), this.strict))
      .set("grains", scope.view("grains"))
      .set("opts", scope.view("opts"))
      .set("pillar", scope.view("pillar"))
      .set("proxy", new Dict())
      .set("saltenv", site.env)
      .set("sls", sls)
      .set("tplpath", file.fullPath)
      .set("tplfile", tplfile)
      .set("tpldir", folder || ".")
      .set("tpldot", dotted)
      .set("slspath", folder)
      .set("slsdotpath", dotted)
      .set("slscolonpath", folder.replaceAll("/", ":"))
      .set("sls_path", folder.replaceAll("/", "_"));
    if (variables !== undefined) addVariables(globals, deepCopy(variables));
    return globals;
  }

  /** A name that starts with `./` or `../` is relative to `tpldir`, which every other import moves. */
  private load(
    name: string,
    globals: Map<string, Value>,
    site: Site,
    templates: Templates,
  ): Template | undefined {
    const isRelative = /^\.\.?(\/|$)/.test(name);
    const folder = isRelative
      ? toText(globals.get("tpldir") ?? ".")
      : name.slice(0, Math.max(name.lastIndexOf("/"), 0));
    const path = isRelative ? posix.join(folder, name) : posix.normalize(name);
    if (isRelative && leavesTree(path)) return undefined;
    globals
      .set("tplfile", name)
      .set("tpldir", folder || ".")
      .set("tpldot", folder.replaceAll("/", "."));

    const place = posix.isAbsolute(path) ? this.folders.locate(path) : { space: site.space, path };
    if (place === undefined && !this.bridges.existsOutside(path)) {
      // Salt finds nothing there either, and `ignore missing` may be counting on that.
      site.scope.run.warn(diagnose(outsideTree(name)));
      return undefined;
    }
    if (place === undefined || leavesTree(path)) return warnOrThrow(outsideTree(name), site);
    const file = place.space.find(place.path, site.scope.run);
    return file && templates.of(file);
  }
}

/** Salt spreads a variable named `context` into variables of its own, and drops one named `env`. */
function addVariables(globals: Map<string, Value>, variables: Dict): void {
  const context = variables.get("context");
  for (const [name, value] of [
    ...variables.entries(),
    ...(context instanceof Dict ? context.entries() : []),
  ]) {
    if (name !== "context" && name !== "env") globals.set(toText(name), value);
  }
}
