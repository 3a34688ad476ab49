import { Dict } from "../../values/dict.js";
import { DataError, RenderError, typeError, valueError } from "../../values/errors.js";
import { expectText, isTruthy } from "../../values/inspect.js";
import { parseJson } from "../../values/json/read.js";
import { toText } from "../../values/text.js";
import type { Value } from "../../values/value.js";
import { loadYaml } from "../../yaml/load.js";
import type { PathKind, SaltContext } from "../context.js";
import { baseName, directoryName, joinPath, joinUnder, normalisePath } from "../posix-path.js";
import { type Definition, define, definePure } from "./definition.js";
import { foundOr, lookUp } from "./look-up.js";

const expectPath = (value: Value) => expectText(value, "the path");

/** Salt looks the path up in a listing, so only its plainest spelling is found. */
function kindInFileRoots(context: SaltContext, value: Value, saltenv: Value = "base"): PathKind | undefined {
  const path = toText(value);
  const isListed = path === normalisePath(path) && !/^(?:\/|\.\.?(?:\/|$))/.test(path);
  return isListed ? context.kindOfSaltPath(path, toText(saltenv)) : undefined;
}

function findUp(context: SaltContext, start: Value, names: Value, saltenv?: Value): Value {
  const exists = (path: string) => kindInFileRoots(context, path, saltenv) !== undefined;
  const first = isTruthy(start) ? normalisePath(expectPath(start)) : "";
  if (first !== "" && !exists(first))
    throw valueError(`slsutil.findup cannot start at '${first}', which is not in file_roots`);
  const wanted = (Array.isArray(names) ? names : [names]).map(expectPath);
  for (let folder = first; ; folder = directoryName(folder)) {
    const found = wanted.map((name) => joinUnder([folder, name])).find(exists);
    if (found !== undefined) return found;
    if (folder === "")
      throw valueError(
        `slsutil.findup found no '${wanted.join("' or '")}' at or above '${first}' in file_roots`,
      );
  }
}

function loadFormulaDefaults(context: SaltContext, formula: string): Value {
  for (const [extension, load] of [
    ["yaml", loadYaml],
    ["json", parseJson],
  ] as const) {
    const path = `${formula}/defaults.${extension}`;
    const text = context.readSaltFile(path, "base");
    if (text === undefined) continue;
    try {
      const defaults = load(text);
      return isTruthy(defaults) ? defaults : new Dict();
    } catch (error) {
      if (!(error instanceof DataError)) throw error;
      const line = text.slice(0, error.offset).split("\n").length;
      throw new RenderError(error.code, `'salt://${path}', line ${line}: ${error.message}`);
    }
  }
  return null;
}

function getDefault(context: SaltContext, key: Value, fallback: Value = ""): Value {
  const [formula = "", ...steps] = expectText(key, "the key").split(":");
  const defaults = loadFormulaDefaults(context, formula);
  const path = steps.join(":");
  return path === "" ? defaults : foundOr(lookUp(defaults, path), fallback);
}

function render(
  context: SaltContext,
  path: Value = null,
  text: Value = null,
  renderer: Value = "jinja|yaml",
  variables: Value,
): Value {
  if (isTruthy(path) === isTruthy(text)) throw typeError("slsutil.renderer needs either a path or a string");
  return context.render({
    source: isTruthy(path) ? { path: expectPath(path) } : { text: expectText(text, "string") },
    defaultRenderer: expectText(renderer, "default_renderer"),
    variables: variables as Dict,
  });
}

export const fileFunctions: Definition[] = [
  definePure("file.join", "first, *rest", (first, rest) =>
    joinPath([first, ...(rest as Value[])].map(expectPath)),
  ),
  definePure("file.basename", "path", (path) => baseName(expectPath(path))),
  definePure("file.dirname", "path", (path) => directoryName(expectPath(path))),
  definePure("file.normpath", "path", (path) => normalisePath(expectPath(path))),
  define(
    "slsutil.file_exists",
    "path, saltenv?",
    (context, path, saltenv) => kindInFileRoots(context, path, saltenv) === "file",
  ),
  define(
    "slsutil.dir_exists",
    "path, saltenv?",
    (context, path, saltenv) => kindInFileRoots(context, path, saltenv) === "directory",
  ),
  define(
    "slsutil.path_exists",
    "path, saltenv?",
    (context, path, saltenv) => kindInFileRoots(context, path, saltenv) !== undefined,
  ),
  define("slsutil.findup", "startpath, filenames, saltenv?", findUp),
  define("slsutil.renderer", "path?, string?, default_renderer?, **variables", render),
  define("defaults.get", "key, default?", getDefault),
];
