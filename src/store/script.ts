import { readFileSync } from "node:fs";
import { FORMAT } from "./keys.js";
import { chunks } from "./redis/commands.js";
import type { Store } from "./store.js";

type Argument = string | number | Buffer;
type Defined = Record<string, ((args: readonly Argument[]) => Promise<unknown>) | undefined>;

export type Command = readonly Argument[];
/** A command that reads, and then the reply that it must give. */
export type Guard = readonly string[];

function source(name: string): string {
  return readFileSync(new URL(`lua/${name}.lua`, import.meta.url), "utf8");
}

/**
 * Runs lua/<name>.lua, after the prelude that all scripts share. Each file's header gives its contract.
 * Gives null, with nothing done, if a guard does not hold.
 */
export function runScript<Reply>(
  { redis }: Store,
  name: string,
  args: readonly Argument[],
  guards: readonly Guard[] = [],
): Promise<Reply> {
  const command = `pillarline:${name}`;
  const defined = redis as unknown as Defined;
  if (!defined[command]) {
    // Redis looks for flags only on the first line.
    const [, flags = "", body] = /^(#![^\n]*\n)?(.*)$/s.exec(source(name)) ?? [];
    const lua = `${flags}local FORMAT = ${FORMAT}\n${source("prelude")}\n${body}`;
    redis.defineCommand(command, { lua, numberOfKeys: 0 });
  }
  return defined[command]?.([...args, JSON.stringify(guards)]) as Promise<Reply>;
}

/** Runs `writes` in one step if every guard holds, even when Redis is full. Returns whether it did. */
export async function compareAndSet(
  store: Store,
  guards: readonly Guard[],
  writes: readonly Command[],
): Promise<boolean> {
  return (await runScript(store, "compare-and-set", writes.flatMap(counted), guards)) === 1;
}

/** With no value, the field must be absent. */
export function fieldIs(hash: string, field: string, value: string | number | null | undefined): Guard {
  return ["HGET", hash, field, String(value ?? "")];
}

/** Null removes a field, and undefined leaves it. */
export function setFields(
  hash: string,
  fields: Readonly<Record<string, string | number | null | undefined>>,
): Command[] {
  return Object.entries(fields).flatMap(([field, value]) =>
    value === undefined ? [] : [value === null ? ["HDEL", hash, field] : ["HSET", hash, field, value]],
  );
}

/** A list as the scripts' `counted` reads it. */
export function counted<T extends Argument>(values: readonly T[]): (T | number)[] {
  return [values.length, ...values];
}

const MEMBERS_AT_ONCE = 1000;

/** Adds to a collection in slices. Returns false if a guard ceases to hold. */
export async function addAll(
  store: Store,
  command: Command,
  members: readonly Command[],
  guards: readonly Guard[],
): Promise<boolean> {
  for (const slice of chunks(members, MEMBERS_AT_ONCE))
    if (!(await compareAndSet(store, guards, [[...command, ...slice.flat()]]))) return false;
  return true;
}
