import { PyError } from "../errors.js";

/** The values of Python's `re` module. */
export const REGEX_FLAGS = {
  IGNORECASE: 2,
  MULTILINE: 8,
  DOTALL: 16,
  UNICODE: 32,
  VERBOSE: 64,
  ASCII: 256,
} as const;

export type CodeRange = readonly [low: number, high: number];

/** One character. `classes` holds the letters of escapes such as `\d`. */
export interface CharacterSet {
  readonly kind: "set";
  readonly ranges: readonly CodeRange[];
  readonly classes: readonly string[];
  readonly negated: boolean;
  readonly flags: number;
}

export type RegexNode =
  | CharacterSet
  | { readonly kind: "anchor"; readonly name: string; readonly flags: number }
  | { readonly kind: "sequence" | "choice"; readonly parts: readonly RegexNode[] }
  | { readonly kind: "group"; readonly index: number; readonly body: RegexNode }
  | { readonly kind: "atomic"; readonly body: RegexNode }
  | { readonly kind: "look"; readonly opener: string; readonly body: RegexNode }
  | {
      readonly kind: "repeat";
      readonly min: number;
      readonly max: number;
      readonly lazy: boolean;
      readonly body: RegexNode;
    }
  | { readonly kind: "reference"; readonly index: number; readonly width: Width; readonly flags: number }
  | {
      readonly kind: "condition";
      readonly index: number;
      readonly width: Width;
      readonly parts: readonly [RegexNode, RegexNode];
    };

/** The fewest and the most characters that something can match. */
export type Width = readonly [min: number, max: number];

export function regexError(problem: string, offset: number): PyError {
  return new PyError("re.error", `invalid regular expression: ${problem} at position ${offset}`);
}

export function widthOf(node: RegexNode): Width {
  switch (node.kind) {
    case "set":
      return [1, 1];
    case "anchor":
    case "look":
      return [0, 0];
    case "group":
    case "atomic":
      return widthOf(node.body);
    case "reference":
      return node.width;
    case "repeat": {
      const [min, max] = widthOf(node.body);
      return [min * node.min, max && node.max && max * node.max];
    }
    case "sequence":
      return node.parts.map(widthOf).reduce((sum, [min, max]) => [sum[0] + min, sum[1] + max], [0, 0]);
    default:
      return node.parts
        .map(widthOf)
        .reduce((all, [min, max]) => [Math.min(all[0], min), Math.max(all[1], max)]);
  }
}

/** An upper bound on the paths that a backtracking match can try at one place in a text of `length`. */
export function pathCount(node: RegexNode, length: number): number {
  switch (node.kind) {
    case "set":
    case "anchor":
      return 1;
    case "reference":
      return length + 1;
    case "group":
    case "atomic":
    case "look":
      return pathCount(node.body, length);
    case "repeat": {
      const most = Math.min(node.max, length + node.min);
      return (most + 1) * pathCount(node.body, length) ** most;
    }
    case "sequence":
      return node.parts.reduce((count, part) => count * pathCount(part, length), 1);
    default:
      return node.parts.reduce(
        (count, part) => count + pathCount(part, length),
        node.kind === "choice" ? 0 : length,
      );
  }
}

/** Whether a match can begin only at the start of the text. */
export function isAnchored(root: RegexNode): boolean {
  const first = root.kind === "sequence" ? root.parts[0] : undefined;
  if (first?.kind !== "anchor") return false;
  return first.name === "\\A" || (first.name === "^" && !(first.flags & REGEX_FLAGS.MULTILINE));
}
