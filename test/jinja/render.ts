import { Environment, type EnvironmentOptions, type Rendered } from "../../src/jinja/environment.js";
import { RenderError } from "../../src/values/errors.js";
import { pyFunction } from "../../src/values/function.js";
import { parseJson } from "../../src/values/json/read.js";
import { DEFAULT_LIMITS, type Limits, meter } from "../../src/values/meter.js";
import type { Value } from "../../src/values/value.js";

export interface Setup extends EnvironmentOptions {
  files?: Record<string, string>;
  data?: Record<string, Value>;
  limits?: Partial<Limits>;
}

const loaders = new Map([
  ["load_json", pyFunction("load_json", "text", (text) => parseJson(text as string))],
  ["load_text", pyFunction("load_text", "text", (text) => text)],
]);

export function render(text: string, { files = {}, data, limits, ...options }: Setup = {}): Rendered {
  const environment = new Environment({ saltTags: true, filters: loaders, ...options });
  const grains = parseJson('{"os": "Debian", "roles": ["web"], "site": {"rack": 7}, "gateway": null}');
  return meter.run({ ...DEFAULT_LIMITS, seconds: 600, ...limits }, () =>
    environment.compile(text, "main.sls").render({
      globals: new Map(Object.entries({ grains, ...data })),
      load: (name) => (Object.hasOwn(files, name) ? environment.compile(files[name], name) : undefined),
    }),
  );
}

export function failure(text: string, setup?: Setup): RenderError {
  try {
    render(text, setup);
  } catch (error) {
    if (error instanceof RenderError) return error;
    throw error;
  }
  throw new Error("the template rendered");
}
