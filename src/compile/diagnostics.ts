import { type ErrorCode, RenderError, type Span } from "../values/errors.js";
import { meter } from "../values/meter.js";
import type { FileSpace } from "./files/file-space.js";
import { type Diagnostic, SPELLING } from "./result.js";

const LONGEST_CHAIN = 50;
const ABOUT_A_MISSING_FILE = new Set<ErrorCode>([
  "sls-not-found",
  "template-not-found",
  "top-include-not-found",
  "class-not-found",
]);

/** The entries that led to a file, nearest first. Their lines are worked out only for an error. */
export interface Origin {
  span(): Span;
  readonly space: FileSpace;
  readonly parent: Origin | undefined;
}

/** Anything thrown, as a fault that can be reported. */
export function asRenderError(thrown: unknown): RenderError {
  if (thrown instanceof RenderError) return thrown;
  if (
    thrown instanceof RangeError &&
    /call stack|string length|array length|too big|size exceeded/i.test(thrown.message)
  ) {
    return new RenderError(
      "limit-exceeded",
      "the data is too large or too deeply nested for the process, though within pillarline.limits.depth and text_bytes",
    );
  }
  const error = new RenderError("internal-error", "pillarline failed unexpectedly; please report this");
  error.detail = thrown instanceof Error ? thrown.stack : String(thrown);
  return error;
}

export function diagnose(error: RenderError, space?: FileSpace): Diagnostic {
  const { span, trail } = error;
  const file = span && space?.known(span.file);
  return {
    code: error.code,
    message: error.message,
    file: span?.file ?? null,
    line: span?.line ?? null,
    ...(span?.column !== undefined && { column: span.column }),
    ...(span?.length !== undefined && { length: span.length }),
    ...(span && file?.quote(span.line)),
    ...(error.suggestion !== undefined && { didYouMean: error.suggestion }),
    ...(error.detail !== undefined && { detail: error.detail }),
    ...(file?.tree.commit !== undefined && { commit: file.tree.commit }),
    ...(trail.length > 0 && { includedFrom: shorten(trail) }),
    ...(file && ABOUT_A_MISSING_FILE.has(error.code) && { [SPELLING]: { fileText: file.text() } }),
  };
}

export function hasPlace({ file, includedFrom }: Diagnostic): boolean {
  return file !== null || includedFrom !== undefined;
}

/** Blames the entry itself, as for an include that names a missing file. */
export function diagnoseEntry(error: RenderError, entry: Origin): Diagnostic {
  // A list can hold any number of faulty entries.
  if (error.code !== "limit-exceeded") meter.checkClock();
  error.span = entry.span();
  return reachedThrough(diagnose(error, entry.space), entry.parent);
}

export function reachedThrough(diagnostic: Diagnostic, origin: Origin | undefined): Diagnostic {
  if (origin === undefined) return diagnostic;
  const entries: Origin[] = [];
  for (let entry: Origin | undefined = origin; entry; entry = entry.parent) entries.push(entry);
  const spans = shorten(entries).map((entry) => entry.span());
  return { ...diagnostic, includedFrom: [...(diagnostic.includedFrom ?? []), ...spans] };
}

/** Keeps both ends of a runaway chain. */
function shorten<T>(chain: readonly T[]): readonly T[] {
  if (chain.length <= LONGEST_CHAIN) return chain;
  return [...chain.slice(0, LONGEST_CHAIN / 2), ...chain.slice(-LONGEST_CHAIN / 2)];
}
