// `--answers`: what outside calls give, where there is no master to ask.
import { decodeCall, type Outside } from "../compile/outside/outside.js";
import { parseUserText, placeIn, readUserFile } from "../config/user-file.js";
import { Dict } from "../values/dict.js";
import { globMatcher } from "../values/fnmatch.js";
import { encodeExactly, encodeValue } from "../values/json/codec.js";
import { didYouMean } from "../values/suggest.js";
import { toText } from "../values/text.js";
import { UsageError } from "../values/usage-error.js";
import type { Value } from "../values/value.js";

/** It survives a structured clone. What is undefined matches anything. */
export interface WrittenAnswer {
  readonly function: string;
  readonly args: string | undefined;
  readonly kwargs: string | undefined;
  readonly minions: readonly string[] | undefined;
  readonly result: string;
}

const FIELDS = ["function", "args", "kwargs", "minions", "result"];

export async function readAnswers(path: string | undefined): Promise<WrittenAnswer[]> {
  if (path === undefined) return [];
  const { loadStandardYaml } = await import("../yaml/standard.js");
  const text = readUserFile(path, "answers file").toString();
  const list =
    parseUserText(
      (offset) => placeIn(path, text, offset),
      () => loadStandardYaml(text).value,
    ) ?? [];
  if (!Array.isArray(list))
    throw new UsageError(`${path}: the answers must be a list of {${FIELDS.join(", ")}}`);
  return list.map((item, n) =>
    parseAnswer(item, (cause) => new UsageError(`${path}: answer ${n + 1} ${cause}`)),
  );
}

function parseAnswer(item: Value, fault: (cause: string) => UsageError): WrittenAnswer {
  if (!(item instanceof Dict)) throw fault("must be a mapping");
  for (const key of item.keys().map((name) => toText(name)))
    if (!FIELDS.includes(key))
      throw fault(`has an unknown key ${JSON.stringify(key)}${didYouMean(key, FIELDS)}`);
  const [name, args, kwargs, minions, result] = FIELDS.map((field) => item.get(field));
  if (typeof name !== "string" || !/^\w+\.\w+$/.test(name))
    throw fault("needs a function, such as vault.read_secret");
  if (result === undefined) throw fault("needs a result");
  if (args !== undefined && !Array.isArray(args)) throw fault("must have a list as its args");
  if (kwargs !== undefined && !(kwargs instanceof Dict)) throw fault("must have a mapping as its kwargs");
  const globs = minions === undefined ? undefined : [minions].flat();
  if (globs?.some((glob) => typeof glob !== "string"))
    throw fault("must have a glob, or a list of them, as its minions");
  return {
    function: name,
    args: args && encodeValue(args),
    kwargs: kwargs && inAnyOrder(kwargs),
    minions: globs as string[] | undefined,
    result: encodeExactly(result),
  };
}

function inAnyOrder(keywords: Dict): string {
  return keywords
    .entries()
    .map((entry) => encodeValue(entry))
    .sort()
    .join();
}

/** The first answer that matches counts. */
export function outsideFor(
  answers: readonly WrittenAnswer[],
  minion: string,
  otherwise: Outside["otherwise"],
): Outside {
  const own = answers.filter(
    ({ minions }) => minions?.some((glob) => glob === minion || globMatcher(glob)(minion)) ?? true,
  );
  return {
    otherwise,
    ...(answers.length > 0 && { written: new Set(own.map((answer) => answer.function)) }),
    answerTo(call) {
      if (own.length === 0) return undefined;
      const [name, positional, keywords] = decodeCall(call);
      const [args, kwargs] = [encodeValue(positional), inAnyOrder(keywords)];
      return own.find(
        (answer) =>
          answer.function === name && (answer.args ?? args) === args && (answer.kwargs ?? kwargs) === kwargs,
      )?.result;
    },
  };
}
