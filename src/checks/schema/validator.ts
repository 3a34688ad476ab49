// Ajv, held to the specification where it has ways of its own, and to the limits.
import { _, Ajv2020, type CodeKeywordDefinition, type FuncKeywordDefinition } from "ajv/dist/2020.js";
import { cached } from "../../values/cache.js";
import { RenderError } from "../../values/errors.js";
import { meter } from "../../values/meter.js";
import { guardMatch } from "../../values/regex/guard.js";
import { parseRegex } from "../../values/regex/parse.js";
import { isAnchored, pathCount, type RegexNode } from "../../values/regex/tree.js";
import { canonical, exactly } from "./json.js";

type Exact = number | bigint;

export const DRAFT = "https://json-schema.org/draft/2020-12/schema";
const STEPS_OF_A_REFERENCE = 10;
const OPTIONS = { strict: false, strictNumbers: true, validateFormats: false, logger: false } as const;

const BOUNDS: Readonly<Record<string, [words: string, holds: (value: Exact, bound: Exact) => boolean]>> = {
  minimum: ["at least", (value, bound) => value >= bound],
  maximum: ["at most", (value, bound) => value <= bound],
  exclusiveMinimum: ["more than", (value, bound) => value > bound],
  exclusiveMaximum: ["less than", (value, bound) => value < bound],
  multipleOf: ["a multiple of", isMultiple],
};

/** In decimal, as they were written, so that 0.3 is a multiple of 0.1. */
function isMultiple(value: Exact, unit: Exact): boolean {
  const [[digits, power], [unitDigits, unitPower]] = [decimalOf(value), decimalOf(unit)];
  const scale = 10n ** BigInt(Math.abs(power - unitPower));
  return (power > unitPower ? (digits * scale) % unitDigits : digits % (unitDigits * scale)) === 0n;
}

function decimalOf(number: Exact): [digits: bigint, power: number] {
  const [, whole, fraction = "", power = 0] = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/.exec(String(number)) ?? [];
  return [BigInt(`${whole}${fraction}`), Number(power) - fraction.length];
}

/** Ajv's own compare numbers as doubles, and a list's items with each other in turn. */
function exactKeyword(
  keyword: string,
  type: "number" | "array" | undefined,
  message: (wanted: unknown) => string,
  make: (wanted: unknown) => (value: unknown) => boolean,
): FuncKeywordDefinition {
  return {
    keyword,
    ...(type && { type }),
    errors: false,
    error: { message: ({ parentSchema = {} }) => message(exactly(parentSchema, keyword)) },
    compile(_wanted, schema) {
      const holds = make(exactly(schema, keyword));
      // A number's holder may know it better. A key's name has none of its own.
      return (value: unknown, at) =>
        holds(typeof value === "number" && at ? exactly(at.parentData, at.parentDataProperty) : value);
    },
  };
}

const canonicalItems = (list: unknown[]): Set<string> =>
  new Set(list.map((_item, at) => canonical(exactly(list, at))));

const EXACT_KEYWORDS: readonly FuncKeywordDefinition[] = [
  ...Object.entries(BOUNDS).map(([keyword, [words, holds]]) =>
    exactKeyword(
      keyword,
      "number",
      (bound) => `must be ${words} ${bound as Exact}`,
      (bound) => (value) => holds(value as Exact, bound as Exact),
    ),
  ),
  exactKeyword(
    "const",
    undefined,
    () => "must be the value that the schema gives",
    (wanted) => (value) => canonical(value) === canonical(wanted),
  ),
  exactKeyword(
    "enum",
    undefined,
    () => "must be one of the values that the schema lists",
    (wanted) => {
      const allowed = canonicalItems(wanted as unknown[]);
      return (value) => allowed.has(canonical(value));
    },
  ),
  exactKeyword(
    "uniqueItems",
    "array",
    () => "must have no item twice",
    (wanted) => (list) => !wanted || canonicalItems(list as unknown[]).size === (list as unknown[]).length,
  ),
];

/** Python's syntax is near enough to bound a match's cost. Where it is not, the match runs under a time-out. */
function treeOf(pattern: string): RegexNode | undefined {
  try {
    return /\[\^?\]/.test(pattern) ? undefined : parseRegex(pattern, 0).root;
  } catch (error) {
    if (error instanceof RenderError) return undefined;
    throw error;
  }
}

function guardedPattern(pattern: string, flags: string): { test: (text: string) => boolean } {
  const [regex, tree] = [new RegExp(pattern, flags), treeOf(pattern)];
  const worstCase = ({ length }: string) =>
    tree
      ? (isAnchored(tree) ? 1 : length + 1) * pathCount(tree, length) * pattern.length
      : Number.POSITIVE_INFINITY;
  const test = cached((text) => guardMatch(worstCase(text), () => regex.test(text)));
  // Ajv tells patterns apart by their text.
  return Object.assign({ test }, { toString: () => String(regex) });
}

/** It knows no schema but those that it is given, and cannot fetch one. */
export function newValidator(): Ajv2020 {
  const ajv = new Ajv2020({
    ...OPTIONS,
    allErrors: true,
    meta: false,
    validateSchema: false,
    inlineRefs: false,
    code: { regExp: Object.assign(guardedPattern, { code: "new RegExp" }) },
  });
  for (const definition of EXACT_KEYWORDS)
    ajv.removeKeyword(definition.keyword as string).addKeyword(definition);
  // Only through references can the work be more than the size of the schema times that of the data.
  for (const keyword of ["$ref", "$dynamicRef", "$recursiveRef"]) {
    const definition = ajv.getKeyword(keyword) as CodeKeywordDefinition;
    const follow = definition.code;
    definition.code = (context) => {
      const { gen } = context;
      gen.code(_`${gen.scopeValue("keyword", { ref: step })}()`);
      follow(context);
    };
  }
  return ajv;
}

function step(): void {
  meter.step(STEPS_OF_A_REFERENCE);
}

let metaValidator: Ajv2020 | undefined;

/** Where a document is no schema of draft 2020-12, and why. */
export function faultOfSchema(schema: unknown): { path: string[]; problem: string } | undefined {
  metaValidator ??= new Ajv2020(OPTIONS);
  if (metaValidator.validate(DRAFT, schema)) return undefined;
  const { instancePath = "", message } = metaValidator.errors?.[0] ?? {};
  return { path: partsOf(instancePath), problem: message ?? "is not valid" };
}

/** Of a JSON pointer. */
export function partsOf(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~"));
}
