import type { Environment, Template } from "../../jinja/environment.js";
import type { SourceFile } from "../source-file.js";

/** A tree with a file for each host would otherwise keep a template for every minion. */
const MOST_TEMPLATES = 5000;

/** Compiles each file once for one Jinja environment. */
export class Templates {
  private readonly compiled = new Map<SourceFile, Template>();

  constructor(readonly environment: Environment) {}

  of(file: SourceFile): Template {
    let template = this.compiled.get(file);
    if (template === undefined) {
      template = this.environment.compile(file.text(), file.path);
      if (this.compiled.size >= MOST_TEMPLATES) this.compiled.clear();
      this.compiled.set(file, template);
    }
    return template;
  }
}
