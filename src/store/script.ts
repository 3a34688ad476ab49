import { readFileSync } from "node:fs";
import type { Redis } from "ioredis";
import { FORMAT } from "./keys.js";

type Argument = string | number | Buffer;
type Defined = Record<string, ((args: readonly Argument[]) => Promise<unknown>) | undefined>;

function source(name: string): string {
  return readFileSync(new URL(`lua/${name}.lua`, import.meta.url), "utf8");
}

/** Runs lua/<name>.lua, after the prelude that all scripts share. Each file's header gives its contract. */
export function runScript<Reply>(redis: Redis, name: string, args: readonly Argument[]): Promise<Reply> {
  const command = `pillarline:${name}`;
  const defined = redis as unknown as Defined;
  if (!defined[command]) {
    // Redis looks for flags only on the first line.
    const [, flags = "", body] = /^(#![^\n]*\n)?(.*)$/s.exec(source(name)) ?? [];
    const lua = `${flags}local FORMAT = '${FORMAT}'\n${source("prelude")}\n${source("format-guard")}\n${body}`;
    redis.defineCommand(command, { lua, numberOfKeys: 0 });
  }
  return defined[command]?.(args) as Promise<Reply>;
}

/** A list as the scripts' `counted` reads it. */
export function counted<T extends Argument>(values: readonly T[]): (T | number)[] {
  return [values.length, ...values];
}
