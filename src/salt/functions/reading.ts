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

function namesIn(context: SaltContext, folder: string): string[] {
  return context.entriesBelow(folder, 1).map(({ name }) => name);
}

function readFolder(context: SaltContext, path: Value): Value {
  if (kindAt(context, path) !== "directory")
    throw new PyError("NotADirectoryError", `there is no folder '${toText(path)}'`);
  return [".", "..", ...namesIn(context, absolutePath(path))];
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
    return namesIn(context, `${folder}/`).filter(isListed).filter(globMatcher(part));
  };
  return parts
    .reduce(
      (folders, part) => folders.flatMap((folder) => expand(folder, part).map((name) => `${folder}/${name}`)),
      [""],
    )
    .filter((path) => kindAt(context, path) !== undefined);
}

/** Not quite a glob: `?` may match nothing, and the rest of the text is a regular expression. */
function wildcardsAsRegex(pattern: string): string {
  return `${pattern.replaceAll(".", "\\.").replaceAll("?", ".?").replaceAll("*", ".*")}$`;
}

function optionText(option: string, value: Value): string {
  const text = expectText(value, option);
  if (text === "") throw valueError(`file.find needs a value for '${option}'`);
  return text;
}

function namePattern(option: string, value: Value): ReturnType<typeof compileRegex> {
  const [, anyCase, form] = /^(i?)(name|regex)$/.exec(option) ?? [];
  if (form === undefined) throw new NeedsInstalledSalt("file.find", `the option '${option}'`);
  const text = optionText(option, value);
  return compileRegex(form === "name" ? wildcardsAsRegex(text) : text, anyCase ? REGEX_FLAGS.IGNORECASE : 0);
}

function kindsOf(type: Value): (PathKind | undefined)[] {
  const letters = optionText("type", type);
  if (!/^[fd, ]+$/.test(letters)) throw new NeedsInstalledSalt("file.find", "a type other than f or d");
  return (["file", "directory"] as const).filter((kind) => letters.includes(kind.charAt(0)));
}

function find(
  context: SaltContext,
  pattern: Value,
  actions: Value,
  minDepth: Value = 0,
  maxDepth: Value = null,
  print: Value = "path",
  type: Value | undefined,
  options: Value,
): Value {
  if (isTruthy(actions)) throw new NeedsInstalledSalt("file.find", "an action");
  if (print !== "path" && print !== "name")
    throw new NeedsInstalledSalt("file.find", "a print other than path or name");
  const names = (options as Dict).entries().map(([option, value]) => namePattern(toText(option), value));
  const kinds = type === undefined ? undefined : kindsOf(type);
  const least = expectInt(minDepth, "mindepth");
  const most = maxDepth === null ? Infinity : expectInt(maxDepth, "maxdepth");

  const found: string[] = [];
  for (const start of glob(context, pattern)) {
    const itself = { path: "", name: baseName(start), depth: 0 };
    for (const { path, name, depth } of [itself, ...(most > 0 ? context.entriesBelow(start, most) : [])]) {
      meter.step();
      if (depth < least || !names.every((regex) => regex.match(name))) continue;
      const whole = depth === 0 ? start : joinPath([start, path]);
      // Asking for a kind makes the minion depend on that file, so it comes last.
      if (kinds?.includes(kindAt(context, whole)) !== false) found.push(print === "name" ? name : whole);
    }
  }
  return sorted(found);
}

export const readingFunctions: Definition[] = [
  define("file.file_exists", "path", (context, path) => kindAt(context, path) === "file"),
  define("file.directory_exists", "path", (context, path) => kindAt(context, path) === "directory"),
  define("file.path_exists_glob", "path", (context, pattern) => glob(context, pattern).length > 0),
  define("file.read", "path, binary?", read),
  define("file.readdir", "path", readFolder),
  define("file.find", "path, *actions, mindepth?, maxdepth?, print?, type?, **options", find),
  define("cp.get_file_str", "path, saltenv?", getFileText),
];
