import { distance } from "fastest-levenshtein";
import type { RenderError } from "./errors.js";

const LONGEST_NAME = 200;

/** The candidate that `name` is most likely a slip for, if any is close. */
export function nearestName(name: string, candidates: Iterable<unknown>): string | undefined {
  if (name.length > LONGEST_NAME) return undefined;
  const wanted = name.toLowerCase();
  let nearest: string | undefined;
  let tooFar = name.length < 3 ? 1 : name.length < 5 ? 2 : name.length < 12 ? 3 : 4;
  for (const candidate of candidates) {
    if (typeof candidate !== "string" || candidate === name) continue;
    if (Math.abs(candidate.length - name.length) >= tooFar) continue;
    const edits = distance(wanted, candidate.toLowerCase());
    if (edits < tooFar) [nearest, tooFar] = [candidate, edits];
  }
  return nearest;
}

/** The end of a message about an unknown name. It is empty when no candidate is close. */
export function didYouMean(name: string, candidates: Iterable<unknown>): string {
  const nearest = nearestName(name, candidates);
  return nearest === undefined ? "" : `. Did you mean "${nearest}"?`;
}

export function withSuggestion<E extends RenderError>(
  error: E,
  name: string,
  candidates: Iterable<unknown>,
): E {
  error.suggestion = nearestName(name, candidates);
  return error;
}
