import type { Dict } from "../../values/dict.js";
import { RenderError } from "../../values/errors.js";
import { meter } from "../../values/meter.js";

export const OPERATORS: ReadonlySet<string> = new Set(["and", "or", "not", "(", ")"]);

/** Stands where a nodegroup that the config lacks was named. */
export class UnknownNodegroup {
  constructor(readonly name: string) {}
}

export type Word = string | UnknownNodegroup;

export function splitWords(expression: string): string[] {
  return expression.split(/[\s\x1c-\x1f\x85]+/).filter(Boolean);
}

/**
 * The words that a nodegroup stands for. As in Salt, a group that names no other group, and is named
 * straight from a target, gets no parentheses: with `a or b`, `N@group and c` means `a or b and c`.
 */
export function expandNodegroup(name: string, nodegroups: Dict, outer: readonly string[] = []): Word[] {
  if (outer.includes(name)) {
    throw new RenderError(
      "invalid-target",
      `the nodegroup '${name}' contains itself: ${[...outer, name].join(" → ")}`,
    );
  }
  meter.checkDepth(outer.length);
  const definition = nodegroups.get(name);
  if (definition === undefined) return [new UnknownNodegroup(name)];
  const words = typeof definition === "string" ? splitWords(definition) : definition;
  if (!Array.isArray(words) || !words.every((word) => typeof word === "string")) {
    throw new RenderError("invalid-target", `the nodegroup '${name}' must be a string or a list of strings`);
  }
  if (words.every(isBareName)) {
    return [`${words.some((word) => /[()[\]{}\\?]/.test(word)) ? "E" : "L"}@${words.join(",")}`];
  }
  if (outer.length === 0 && !words.some(namesNodegroup)) return words;
  const expanded = words.flatMap((word) =>
    namesNodegroup(word) ? expandNodegroup(word.slice(2), nodegroups, [...outer, name]) : word,
  );
  meter.step(expanded.length);
  meter.checkList(expanded.length);
  return expanded.every((word) => word instanceof UnknownNodegroup) ? expanded : ["(", ...expanded, ")"];
}

export function namesNodegroup(word: string): boolean {
  return word.length > 2 && word.startsWith("N@");
}

function isBareName(word: string): boolean {
  return !OPERATORS.has(word) && !/\*|^[A-Z]@/.test(word);
}
