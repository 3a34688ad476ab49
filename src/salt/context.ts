import type { Dict } from "../values/dict.js";
import type { ErrorCode } from "../values/errors.js";
import type { Value } from "../values/value.js";

/** What a target is tested against. */
export interface MatchSubject {
  /** A call, so that the compiler can tell which results depend on the id. */
  minionId(): string;
  /** The functions' own copy: a template that changes its `grains` variable does not change these. */
  readonly grains: Dict;
  /** Shared between minions, so copy whatever is handed to a template. */
  readonly pillar: Dict;
  warn(code: ErrorCode, message: string): void;
}

export type PathKind = "file" | "directory";

export interface FolderEntry {
  readonly path: string;
  readonly name: string;
  /** 1 for what is directly inside. */
  readonly depth: number;
}

export interface RenderRequest {
  /** Text, or a path as the template wrote it: `salt://…`, or absolute and inside a root. */
  readonly source: { readonly text: string } | { readonly path: string };
  /** The pipe to use when the source has no `#!` line. */
  readonly defaultRenderer: string;
  /** Keyword arguments of the call, which become the template's variables. May hold `saltenv`. */
  readonly variables: Dict;
}

/** All that Salt's functions can see. They read it when they are called, never when they are bound. */
export interface SaltContext extends MatchSubject {
  /** The master's options, with the minion's `id`. The functions' own copy, like `grains`. */
  readonly opts: Dict;
  readonly nodegroups: Dict;

  /** What is at an absolute path. Throws `outside-tree` for one that is in no root or allowed folder. */
  kindOfAbsolutePath(path: string): PathKind | undefined;
  /** The content of a file that `kindOfAbsolutePath` has found. */
  readAbsolutePath(path: string): Uint8Array;
  /** The files and folders down to `depth` levels below an absolute path, relative to it. None if it is no folder. */
  entriesBelow(path: string, depth: number): readonly FolderEntry[];
  /** What is at a relative path in an environment's pillar roots, or in any environment's if none is named. */
  kindOfPillarPath(path: string, saltenv: string | undefined): PathKind | undefined;
  /** What is at `salt://<path>`. */
  kindOfSaltPath(path: string, saltenv: string): PathKind | undefined;
  /** The text of `salt://<path>`, if there is such a file. */
  readSaltFile(path: string, saltenv: string): string | undefined;
  /** Runs a renderer pipe. The result is text if the pipe ends in a template, and is the caller's to change. */
  render(request: RenderRequest): Value;
}
