// What a change does to the checks, and to what they find.
import { Dict } from "../values/dict.js";
import type { Value } from "../values/value.js";
import type { Finding } from "./audit.js";
import type { Check } from "./check.js";
import { canonical, toJson } from "./schema/json.js";

export interface Weakening {
  readonly check: Check;
  readonly how: string;
}

/** The findings of `now`, each with the minions that did not have it. One that only moved to another line is not new. */
export function newFindings(now: readonly Finding[], earlier: readonly Finding[]): Finding[] {
  const keyOf = ({ check, level, diagnostic: { code, message, file, source } }: Finding) =>
    JSON.stringify([check, level, message, ...(code === "check-failed" ? [] : [file, source?.trim()])]);
  const known = new Map<string, Set<string>>();
  for (const finding of earlier) {
    const minions = known.get(keyOf(finding)) ?? new Set();
    for (const minion of finding.minions) minions.add(minion);
    known.set(keyOf(finding), minions);
  }
  return now.flatMap((finding) => {
    const had = known.get(keyOf(finding));
    if (!had) return finding;
    const minions = finding.minions.filter((minion) => !had.has(minion));
    return minions.length === 0 ? [] : { ...finding, minions };
  });
}

/** Every check that is gone, or has changed in a way that is not plainly stricter. */
export function findWeakened(before: readonly Check[], after: readonly Check[]): Weakening[] {
  return before.flatMap((old) => {
    if (after.some((check) => howWeaker(old, check) === undefined)) return [];
    const namesake = after.find(({ fields }) => fields.name === old.fields.name);
    return namesake
      ? { check: namesake, how: howWeaker(old, namesake) as string }
      : { check: old, how: "it is removed" };
  });
}

function howWeaker(
  { fields: old, documents: oldDocuments }: Check,
  { fields, documents }: Check,
): string | undefined {
  if (old.level === "error" && fields.level === "warning") return "it now only warns";
  if (fields.target !== undefined && fields.target !== old.target) return "its target has changed";
  const changed = (["key", "assert", "unique", "file", "only"] as const).find(
    (field) => old[field] !== fields[field],
  );
  if (changed) return `its ${changed} has changed`;
  // A schema with references may use any part of itself under a `not`.
  const holds = (name: string, schema: Value) =>
    isSame(schema, documents.get(name)) || (oldDocuments.size === 1 && implies(documents.get(name), schema));
  return [...oldDocuments].every(([name, schema]) => holds(name, schema))
    ? undefined
    : "its schema may now allow more";
}

const isSame = (one: Value, other: Value | undefined): boolean =>
  other !== undefined && canonical(toJson(one)) === canonical(toJson(other));

const ANNOTATIONS = ["title", "description", "$comment", "default", "examples", "format", "$schema"];
/** What these cover shrinks when a keyword beside them grows. */
const OF_THE_REST = [
  "additionalProperties",
  "unevaluatedProperties",
  "items",
  "unevaluatedItems",
  "contains",
  "$ref",
];

/** True only where it is plain that whatever passes `strict` passes `lax`. */
function implies(strict: Value | undefined, lax: Value): boolean {
  if (strict === false || lax === true || isSame(lax, strict)) return true;
  if (!(strict instanceof Dict && lax instanceof Dict)) return false;
  const namesIn = (schema: Dict) =>
    [schema.get("properties"), schema.get("patternProperties")].map((names) =>
      names instanceof Dict ? names.keys() : [],
    );
  const coversTheSame = isSame(
    [namesIn(lax), lax.get("prefixItems") ?? null],
    [namesIn(strict), strict.get("prefixItems") ?? null],
  );
  if (!coversTheSame && OF_THE_REST.some((keyword) => lax.has(keyword))) return false;
  return lax.entries().every(([keyword, old]) => keepsUp(keyword as string, old, strict.get(keyword)));
}

function keepsUp(keyword: string, old: Value, now: Value | undefined): boolean {
  if (ANNOTATIONS.includes(keyword) || isSame(old, now)) return true;
  if (now === undefined) return false;
  const isAmong = (some: Value, all: Value) =>
    [some].flat().every((item) => [all].flat().some((other) => isSame(item, other)));
  const [was, is] = [toJson(old), toJson(now)] as [number, number];
  if (keyword === "required") return isAmong(old, now);
  if (keyword === "enum" || keyword === "type") return isAmong(now, old);
  if (/^(min|exclusiveMin)/.test(keyword)) return is >= was;
  if (/^(max|exclusiveMax)/.test(keyword)) return is <= was;
  if (keyword === "items" || keyword === "additionalProperties") return implies(now, old);
  if (keyword !== "properties" || !(old instanceof Dict && now instanceof Dict)) return false;
  return old.entries().every(([name, schema]) => implies(now.get(name), schema));
}
