import { freeze } from "../../values/copy.js";
import { Dict } from "../../values/dict.js";
import { isTruthy, typeName } from "../../values/inspect.js";
import { encodeExactly } from "../../values/json/codec.js";
import type { Value } from "../../values/value.js";
import { Layer } from "../merge.js";
import { FaultAtPath, notAMapping } from "../render/draft.js";

/** The variables that an include hands to a file. */
export interface Defaults {
  readonly variables: Dict | undefined;
  /** Equal for equal variables, and empty for none. */
  readonly key: string;
}

export const NO_DEFAULTS: Defaults = { variables: undefined, key: "" };

export interface Include {
  readonly name: string;
  /** The keys to put the file's data under, outermost first. */
  readonly under: readonly string[];
  /** Absent on a plain entry, which takes the defaults of the entry before it. */
  readonly defaults: Defaults | undefined;
}

export interface SlsContent {
  /** The file's data, less its `include` key. */
  readonly own: Layer;
  readonly includes: readonly Include[];
  /** Set once a merge has changed `own`. */
  readonly asWritten?: SlsContent;
}

/** Salt passes defaults as keyword arguments, so these collide with its own. */
const RESERVED = [
  "sls",
  "saltenv",
  "salt",
  "grains",
  "opts",
  "pillar",
  "proxy",
  "template",
  "renderers",
  "default",
  "blacklist",
  "whitelist",
];

const EMPTY: SlsContent = { own: new Layer(freeze(new Dict())), includes: [] };

export function interpretSls(data: Value): SlsContent {
  if (!isTruthy(data)) return EMPTY;
  if (!(data instanceof Dict)) {
    const hint = typeof data === "string" ? "; a key needs a space after its colon" : "";
    throw notAMapping(data, hint);
  }
  const entries = data.get("include");
  if (entries === undefined) return { own: new Layer(data), includes: [] };
  if (!Array.isArray(entries)) {
    const found = entries === null ? "has no entries" : `is a ${typeName(entries)}`;
    throw new FaultAtPath("invalid-include", `include must be a list of SLS names, but it ${found}`, [
      "include",
    ]);
  }
  const own = data.copy();
  own.delete("include");
  return { own: new Layer(freeze(own)), includes: entries.map(readInclude) };
}

function readInclude(entry: Value, index: number): Include {
  const fault = (message: string) => new FaultAtPath("invalid-include", message, ["include", index]);
  if (typeof entry === "string") return { name: entry, under: [], defaults: undefined };
  const [name = entry, options = null] = (entry instanceof Dict && entry.entries()[0]) || [];
  if (typeof name !== "string") throw fault(`an include must be an SLS name, not a ${typeName(name)}`);
  if (!(options instanceof Dict)) {
    throw fault(`the options of the include '${name}' must be a mapping, indented further than the name`);
  }

  const key = options.get("key") ?? null;
  if (isTruthy(key) && typeof key !== "string") throw fault(`the key of the include '${name}' must be text`);
  const variables = options.get("defaults") ?? new Dict();
  if (!(variables instanceof Dict && variables.hasOnlyTextKeys)) {
    throw fault(`the defaults of the include '${name}' must be a mapping of variable names`);
  }
  const reserved = RESERVED.find((variable) => variables.has(variable));
  if (reserved)
    throw fault(`the defaults of the include '${name}' cannot set '${reserved}', which Salt reserves`);
  return {
    name,
    under: typeof key === "string" && key !== "" ? key.split(":") : [],
    defaults: variables.size === 0 ? NO_DEFAULTS : { variables, key: encodeExactly(variables) },
  };
}
