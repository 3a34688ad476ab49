import type { Value } from "../../values/value.js";
import type { Draft } from "./draft.js";

/** A file's data, in the form that its reader wants. It is shared between minions and never changes. */
export interface Document<T> {
  readonly error?: undefined;
  readonly content: T;
  /** What `content` was made from. */
  readonly data: Value;
  readonly locate: Draft["locate"];
  /** The text that was read as data, if any was. */
  readonly source: Draft["source"];
  readonly textLength: number;
}

/** Turns a file's frozen data into what a reader wants. It may throw a `FaultAtPath`. */
export type Interpreter<T> = (data: Value) => T;
