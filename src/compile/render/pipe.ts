import { RenderError } from "../../values/errors.js";
import { withSuggestion } from "../../values/suggest.js";

const RENDERERS = ["jinja", "yaml", "yamlex", "json", "gpg", "py"] as const;

export interface Step {
  readonly renderer: (typeof RENDERERS)[number];
  readonly argument: string;
}

export interface RendererPolicy {
  readonly allowed: readonly string[];
  readonly banned: readonly string[];
}

/** The pipe on a file's first line. `#!/…` names a program, so it is only a comment. */
export function shebangOf(text: string): string | undefined {
  return /^#!(?!\/)([^\r\n]*)/.exec(text)?.[1]?.trimEnd();
}

/** Reads `jinja | yaml`, or the old spelling `yaml_jinja`. */
export function parsePipe(pipe: string, policy: RendererPolicy): Step[] {
  return pipe
    .replace(/^(yaml|yamlex|json)_(jinja|mako|wempy)$/, "$2|$1")
    .split("|")
    .map((part) => {
      const [name = "", ...argument] = part.trim().split(" ");
      return { renderer: checked(name, policy), argument: argument.join(" ").trim() };
    });
}

function checked(name: string, { allowed, banned }: RendererPolicy): Step["renderer"] {
  const renderer = RENDERERS.find((known) => known === name);
  if (renderer === undefined) {
    const message = `the renderer '${name}' is not supported; use ${RENDERERS.join(", ")}`;
    throw withSuggestion(new RenderError("unknown-renderer", message), name, RENDERERS);
  }
  if (banned.includes(name) || (allowed.length > 0 && !allowed.includes(name))) {
    throw new RenderError(
      "unknown-renderer",
      `renderer_whitelist or renderer_blacklist forbids the renderer '${name}'`,
    );
  }
  return renderer;
}
