import { waitFor } from "../support/wait.js";

/** Far beyond any recovery, even on a loaded machine, and well short of the poll, which must not be the cure. */
export const PATIENCE_MS = 150_000;

export const POLL_SECONDS = 600;

export function until<T>(what: string, check: () => T | Promise<T>) {
  return waitFor(what, check, PATIENCE_MS);
}
