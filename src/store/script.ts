import { readFileSync } from "node:fs";
import { FORMAT } from "./keys.js";
import { chunks } from "./redis/commands.js";
import type { Store } from "./store.js";

type Argument = string | number | Buffer;
type Defined = Record<string, ((args: readonly Argument[]) => Promise<unknown>) | undefined>;

export type Command = readonly Argument[];
/** A command that reads, and then the reply that it must give. */
export type Guard = readonly string[];

/** A call of lua/<script>.lua. */
export interface Step {
  readonly script: string;
  readonly args: readonly Argument[];
}

/** Redis looks for flags only on the first line. */
function source(name: string): { flags: string; body: string } {
  const text = readFileSync(new URL(`lua/${name}.lua`, import.meta.url), "utf8");
  const [, flags = "", body = ""] = /^(#![^\n]*\n)?(.*)$/s.exec(text) ?? [];
  return { flags, body };
}

function prelude(): string {
  return `local FORMAT = ${FORMAT}\n${source("prelude").body}`;
}

function evaluate({ redis }: Store, { script, args }: Step, guards: readonly Guard[], lua: () => string) {
  const command = `pillarline:${script}`;
  const defined = redis as unknown as Defined;
  if (!defined[command]) redis.defineCommand(command, { lua: lua(), numberOfKeys: 0 });
  return defined[command]?.([...args, JSON.stringify(guards)]);
}

/**
 * Runs lua/<name>.lua, after the prelude that all scripts share. Each file's header gives its contract.
 * Gives null, with nothing done, if a guard does not hold.
 */
export function runScript<Reply>(
  store: Store,
  name: string,
  args: readonly Argument[],
  guards: readonly Guard[] = [],
): Promise<Reply> {
  return evaluate(store, { script: name, args }, guards, () => {
    const { flags, body } = source(name);
    return `${flags}${prelude()}\n${body}`;
  }) as Promise<Reply>;
}

/** Runs several scripts in one step if every guard holds, each with an ARGV of its own. Returns whether it did. */
export async function runTogether(
  store: Store,
  steps: readonly Step[],
  guards: readonly Guard[],
): Promise<boolean> {
  const scripts = steps.map(({ script }) => script);
  const whole = { script: scripts.join("+"), args: steps.flatMap(({ args }) => counted(args)) };
  const lua = () => {
    const bodies = scripts.map((script) => `function()\n${source(script).body}\nend`);
    return `local ARGV = ARGV\n${prelude()}\nlocal STEPS = { ${bodies.join(", ")} }\n${source("together").body}`;
  };
  return (await evaluate(store, whole, guards, lua)) === 1;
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
