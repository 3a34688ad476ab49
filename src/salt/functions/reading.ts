// The functions that list and read files by absolute path. They see the trees, never the disk.
import { sorted } from "../../values/compare.js";
import type { Dict } from "../../values/dict.js";
import { decodeBytes } from "../../values/encoding.js";
import { PyError, RenderError, valueError } from "../../values/errors.js";
import { globMatcher, hasWildcard } from "../../values/fnmatch.js";
import { expectInt, expectText, isTruthy } from "../../values/inspect.js";
import { meter } from "../../values/meter.js";
import { compileRegex, REGEX_FLAGS } from "../../values/regex/regex.js";
import { toText } from "../../values/text.js";
import { Bytes, type Value } from "../../values/value.js";
import type { PathKind, SaltContext } from "../context.js";
import { baseName, joinPath } from "../posix-path.js";
import { type Definition, define, NeedsInstalledSalt } from "./definition.js";

function absolutePath(value: Value): string {
  const path = expectText(value, "the path");
  if (path.startsWith("/")) return path;
  throw new RenderError(
    "outside-tree",
    `the path '${path}' is relative to wherever the master runs; make it absolute, or use pillar.file_exists`,
  );
}

function kindAt(context: SaltContext, value: Value): PathKind | undefined {
  if (value === "") return undefined;
  const path = absolutePath(value);
  const kind = context.kindOfAbsolutePath(path);
  return kind === "file" && path.endsWith("/") ? undefined : kind;
}

function read(context: SaltContext, path: Value, binary: Value = false): Value {
  if (kindAt(context, path) !== "file")
    throw new PyError("FileNotFoundError", `there is no file '${toText(path)}'`);
  const content = new Bytes(context.readAbsolutePath(absolutePath(path)));
  return binary === true ? content : decodeBytes(content);
}

function readFolder(context: SaltContext, path: Value): Value {
  if (kindAt(context, path) !== "directory")
    throw new PyError("NotADirectoryError", `there is no folder '${toText(path)}'`);
  return [".", "..", ...context.namesInFolder(absolutePath(path))];
}

function getFileText(context: SaltContext, source: Value, saltenv: Value = null): Value {
  const url = expectText(source, "the path");
  if (url.startsWith("/")) return kindAt(context, url) === "file" && read(context, url);
  if (!url.startsWith("salt://")) throw new NeedsInstalledSalt("cp.get_file_str", "this kind of address");
  const env = [saltenv, context.opts.get("saltenv") ?? null].find(isTruthy) ?? "base";
  return context.readSaltFile(url.slice("salt://".length), toText(env)) ?? false;
}

/** As Python's `glob`: paths keep the pattern's spelling, and a wildcard skips hidden names. */
function glob(context: SaltContext, pattern: Value): string[] {
  const [, ...parts] = absolutePath(pattern).split("/");
  const expand = (folder: string, part: string): string[] => {
    if (!hasWildcard(part)) return [part];
    const isListed = (name: string) => part.startsWith(".") || !name.startsWith(".");
    return context.namesInFolder(`${folder}/`).filter(isListed).filter(globMatcher(part));
  };
  return parts
    .reduce(
      (folders, part) => folders.flatMap((folder) => expand(folder, part).map((name) => `${folder}/${name}`)),
      [""],
    )
    .filter((path) => kindAt(context, path) !== undefined);
}

type Criterion = (path: string, kind: PathKind) => boolean;

function nameMatches(pattern: string, flags = 0): Criterion {
  const regex = compileRegex(pattern, flags);
  return (path) => Boolean(regex.match(baseName(path)));
}

/** Not quite a glob: `?` may match nothing, and the rest of the text is a regular expression. */
function wildcardsAsRegex(pattern: string): string {
  return `${pattern.replaceAll(".", "\\.").replaceAll("?", ".?").replaceAll("*", ".*")}$`;
}

function criterionOf(option: string, value: string): Criterion {
  if (value === "") throw valueError(`file.find needs a value for '${option}'`);
  if (option === "name") return nameMatches(wildcardsAsRegex(value));
  if (option === "iname") return nameMatches(wildcardsAsRegex(value), REGEX_FLAGS.IGNORECASE);
  if (option === "regex") return nameMatches(value);
  if (option === "iregex") return nameMatches(value, REGEX_FLAGS.IGNORECASE);
  if (option === "type" && /^[fd, ]+$/.test(value))
    return (_path, kind) => value.includes(kind === "file" ? "f" : "d");
  throw new NeedsInstalledSalt("file.find", `the option '${option}' as it is given`);
}

function find(
  context: SaltContext,
  pattern: Value,
  actions: Value,
  minDepth: Value = 0,
  maxDepth: Value = null,
  print: Value = "path",
  options: Value,
): Value {
  if (isTruthy(actions)) throw new NeedsInstalledSalt("file.find", "an action");
  if (print !== "path" && print !== "name")
    throw new NeedsInstalledSalt("file.find", "a print other than path or name");
  const criteria = (options as Dict)
    .entries()
    .map(([option, value]) => criterionOf(toText(option), expectText(value, toText(option))));
  const least = expectInt(minDepth, "mindepth");
  const most = maxDepth === null ? Infinity : expectInt(maxDepth, "maxdepth");

  const found: string[] = [];
  const visit = (path: string, depth: number): void => {
    meter.step();
    const kind = kindAt(context, path) as PathKind;
    if (depth >= least && criteria.every((holds) => holds(path, kind)))
      found.push(print === "name" ? baseName(path) : path);
    if (kind !== "directory" || depth >= most) return;
    for (const name of context.namesInFolder(path)) visit(joinPath([path, name]), depth + 1);
  };
  for (const path of glob(context, pattern)) visit(path, 0);
  return sorted(found);
}

export const readingFunctions: Definition[] = [
  define("file.file_exists", "path", (context, path) => kindAt(context, path) === "file"),
  define("file.directory_exists", "path", (context, path) => kindAt(context, path) === "directory"),
  define("file.path_exists_glob", "path", (context, pattern) => glob(context, pattern).length > 0),
  define("file.read", "path, binary?", read),
  define("file.readdir", "path", readFolder),
  define("file.find", "path, *actions, mindepth?, maxdepth?, print?, **options", find),
  define("cp.get_file_str", "path, saltenv?", getFileText),
];
