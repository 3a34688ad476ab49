/** Every reason that a minion can fail or be warned about. `docs/errors.md` gives each a cause and a cure. */
export const ERROR_CODES = [
  "template-syntax",
  "undefined-value",
  "template-error",
  "template-raised",
  "template-not-found",
  "unknown-filter",
  "unknown-function",
  "function-not-allowed",
  "not-answered",
  "invalid-yaml",
  "invalid-json",
  "invalid-encoding",
  "invalid-sls",
  "invalid-include",
  "invalid-top",
  "invalid-target",
  "sls-not-found",
  "top-not-found",
  "top-include-not-found",
  "unknown-renderer",
  "unknown-pillarenv",
  "unknown-ext-pillar",
  "ext-pillar-failed",
  "stack-config-not-found",
  "class-not-found",
  "unresolved-reference",
  "git-ref-not-found",
  "git-root-not-found",
  "fetch-failed",
  "run-lost",
  "bad-setup",
  "file-unreadable",
  "outside-tree",
  "decrypt-failed",
  "python-failed",
  "untrusted-code",
  "code-not-run",
  "pillar-errors",
  "check-failed",
  "invalid-check",
  "limit-exceeded",
  "internal-error",
  "unknown-nodegroup",
  "grain-target-without-value",
  "root-without-top",
  "top-without-environment",
  "repeated-target",
  "empty-pillar",
  "undecrypted-block",
  "doubtful",
] as const;

export type ErrorCode = (typeof ERROR_CODES)[number];

export interface Span {
  readonly file: string;
  /** Counted from 1, as is `column`. */
  readonly line: number;
  readonly column?: number;
  readonly length?: number;
}

/**
 * A fault in the user's files. The message may name keys, types and files, and avoids values. Whatever it takes
 * from a file or from data goes in quotes, which is how `maskMessage` finds it.
 */
export class RenderError extends Error {
  /** Where the user wrote it. The innermost layer that knows fills it in. */
  span: Span | undefined = undefined;
  /** The imports, includes and macro calls that led there, nearest first. */
  readonly trail: Span[] = [];
  /** A name that is nearly the one asked for. */
  suggestion: string | undefined = undefined;
  /** Longer text that may hold values, such as a Python traceback. */
  detail: string | undefined = undefined;

  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

/** An exception that Python would raise, for code that must tell a `ValueError` from a `TypeError`. */
export class PyError extends RenderError {
  constructor(
    readonly type: string,
    message: string,
  ) {
    super("template-error", message);
  }
}

export const typeError = (message: string): PyError => new PyError("TypeError", message);
export const valueError = (message: string): PyError => new PyError("ValueError", message);

/** Valid Python that has no counterpart here. No `except` clause that Salt has may swallow it. */
export const unsupported = (what: string): RenderError =>
  new RenderError("template-error", `${what} is not supported`);

/** Text that is not valid YAML or JSON. Whoever rendered the text turns `offset` into a span. */
export class DataError extends RenderError {
  constructor(
    code: "invalid-yaml" | "invalid-json",
    message: string,
    readonly offset: number,
  ) {
    super(code, message);
  }
}
