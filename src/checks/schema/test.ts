import type { ErrorObject, ValidateFunction } from "ajv/dist/2020.js";
import { pillarType } from "../../inspect/mask/mask.js";
import { Dict } from "../../values/dict.js";
import { findPath, type KeyPath, keyText, valueAt } from "../../values/key-path.js";
import type { Value } from "../../values/value.js";
import { type Breach, OPEN, PASSED, type Test } from "../check.js";
import { holdsUnknown, isUnknown, mayBeHidden } from "../unknown.js";
import { keyName, place, seen } from "./json.js";
import { partsOf } from "./validator.js";

/** Ajv also lists how each of their branches failed, which is no fault by itself. */
const WITH_BRANCHES = new Set(["anyOf", "oneOf", "contains", "propertyNames"]);
/** Their outcome rests on values below their own. */
const DEEP = new Set([
  ...WITH_BRANCHES,
  "not",
  "if",
  "const",
  "enum",
  "uniqueItems",
  "unevaluatedProperties",
  "unevaluatedItems",
]);
const MOST_BREACHES = 20;

interface Failure {
  readonly error: ErrorObject;
  readonly path: KeyPath;
  readonly value: Value;
}

export function schemaTest(validate: ValidateFunction, key: string | undefined): Test {
  return ({ pillar, hasUnknowns }) => {
    const start = key === undefined ? [] : findPath(pillar, key);
    if (start === undefined)
      return hasUnknowns && mayBeHidden(pillar, key as string)
        ? OPEN
        : { breaches: [{ problem: `there is no ${key}` }] };

    const subject = valueAt(pillar, start) as Value;
    const before = { ...seen };
    const failures = failuresOf(validate, subject, start, false);
    if (seen.clashes > before.clashes) failures.push(...failuresOf(validate, subject, start, true));
    const metUnknown = hasUnknowns && seen.unknowns > before.unknowns;
    if (failures.length === 0) return metUnknown ? OPEN : PASSED;

    const doubtful = new Set(
      hasUnknowns ? failures.filter((failure) => isDoubtful(failure, metUnknown)) : [],
    );
    // By path, the last error there that covers others. It comes after those of its branches.
    const covering = new Map<string, number>();
    for (const [at, failure] of failures.entries())
      if (WITH_BRANCHES.has(failure.error.keyword) || (doubtful.has(failure) && isDeep(failure)))
        covering.set(failure.error.instancePath, at);
    const isCovered = ({ error }: Failure, at: number) =>
      error.instancePath
        .split("/")
        .some((_part, n, parts) => (covering.get(parts.slice(0, n + 1).join("/")) ?? -1) > at);
    const certain = failures.filter(
      (failure, at) => failure.error.keyword !== "if" && !doubtful.has(failure) && !isCovered(failure, at),
    );
    return {
      breaches: certain.slice(0, MOST_BREACHES).map(describe),
      isOpen: metUnknown || doubtful.size > 0,
    };
  };
}

function failuresOf(
  validate: ValidateFunction,
  subject: Value,
  start: KeyPath,
  keepsFirst: boolean,
): Failure[] {
  const holder = place({}, "value", subject, keepsFirst);
  const at = {
    instancePath: "",
    parentData: holder,
    parentDataProperty: "value",
    rootData: holder,
    dynamicAnchors: {},
  };
  if (validate(holder.value, at)) return [];
  return (validate.errors ?? []).map((error) => {
    const path = follow(subject, partsOf(error.instancePath), keepsFirst);
    return { error, path: [...start, ...path], value: valueAt(subject, path) ?? null };
  });
}

/** The keys, with their own types, that names in JSON stand for. */
function follow(root: Value, names: readonly string[], keepsFirst: boolean): KeyPath {
  const path: Value[] = [];
  for (const name of names) {
    const parent = valueAt(root, path);
    if (!(parent instanceof Dict)) path.push(Number(name));
    else if (parent.hasOnlyTextKeys) path.push(name);
    else
      path.push(
        parent
          .keys()
          .filter((key) => keyName(key) === name)
          .at(keepsFirst ? 0 : -1) ?? null,
      );
  }
  return path;
}

const isDeep = ({ error }: Failure): boolean => DEEP.has(error.keyword);

function isDoubtful(failure: Failure, metUnknown: boolean): boolean {
  const { value } = failure;
  if (isUnknown(value) || (value instanceof Dict && value.keys().some(isUnknown))) return true;
  return metUnknown && isDeep(failure) && holdsUnknown(value);
}

function describe({ error: { keyword, params, message }, path, value }: Failure): Breach {
  const given = params as Record<string, string | undefined>;
  const name = keyText(path) || "the pillar";
  const extra = given.additionalProperty ?? given.unevaluatedProperty ?? given.propertyName;
  if (extra !== undefined) {
    const own = [...path, ...follow(value, [extra], false)];
    return { problem: `${keyText(own)} is a key that the schema does not allow`, path: own };
  }
  if (keyword === "required") return { problem: `${name} must have the key ${given.missingProperty}`, path };
  if (keyword === "false schema") return { problem: `${name} is not allowed`, path };
  if (keyword !== "type") return { problem: `${name} ${message}`, path };
  return {
    problem: `${name} must be ${String(given.type).replaceAll(",", " or ")}, and is <${pillarType(value)}>`,
    path,
  };
}
