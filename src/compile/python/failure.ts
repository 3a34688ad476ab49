import { RenderError, type Span } from "../../values/errors.js";
import { meter } from "../../values/meter.js";
import type { PythonEnded } from "../bridges.js";

/** How the child reports an exception. */
export interface PythonFailure {
  /** Such as "raised ValueError". It holds no value. */
  readonly summary: string;
  readonly traceback: string;
  /** The frames in the user's files, innermost first. */
  readonly frames: readonly Span[];
  /** The number of the error from this side that the exception stands for. */
  readonly cause: number | null;
}

/** A frame as Python's `faulthandler` prints it. */
const DUMPED_FRAME = /^ {2}File "(.*)", line (\d+) in /gm;

export function withFrames(error: RenderError, frames: readonly Span[], detail: string): RenderError {
  const outer = [...frames];
  error.span ??= outer.shift();
  error.trail.push(...outer);
  if (detail !== "") error.detail ??= detail;
  return error;
}

export function timeoutError(what: string): RenderError {
  const allowance = `the ${meter.limits.python_seconds} s that Python has for each minion`;
  return new RenderError(
    "python-failed",
    `${what} did not finish in ${allowance} (pillarline.limits.python_seconds)`,
  );
}

export function endedError(what: string, ended: PythonEnded, files: ReadonlySet<string>): RenderError {
  const error = ended.timedOut
    ? timeoutError(what)
    : new RenderError("python-failed", `Python ${ended.how} while it ran ${what}`);
  const frames = [...ended.stderr.matchAll(DUMPED_FRAME)]
    .map((match) => ({ file: match[1] as string, line: Number(match[2]) }))
    .filter(({ file }) => files.has(file));
  return withFrames(error, frames, ended.stderr);
}

export function startError(what: string, ended: PythonEnded): RenderError {
  const message = `${what} needs Python 3.9 or later, but ${ended.how}. PILLARLINE_PYTHON names the program`;
  return withFrames(new RenderError("python-failed", message), [], ended.stderr);
}
