// What each minion's master last gave besides grains, so that a push can be compiled ahead with it.
import type { Answer } from "../compile/outside/outside.js";
import type { SaltVersion } from "../values/salt-version.js";
import { DEFAULT_ENVIRONMENT, keys } from "./keys.js";
import { chunks } from "./redis/commands.js";
import { type Command, compareAndSet, runScript } from "./script.js";
import type { Store } from "./store.js";

/** It holds secrets, so it is sealed, and has no backup. */
export interface KnownInputs {
  readonly answers: readonly Answer[];
  /** The keys of the incoming pillar that were read, and an encoded mapping of those that it had. */
  readonly incoming?: { readonly keys: readonly string[] | "all"; readonly values: string } | undefined;
  readonly saltVersion?: SaltVersion | undefined;
  /** What it gave under the environment's other names, where the compile read the name. */
  readonly under?: Readonly<Record<string, KnownInputs>> | undefined;
}

export function inputsUnder(known: KnownInputs | undefined, name: string): KnownInputs | undefined {
  return known?.under?.[name] ?? known;
}

const READ_AT_ONCE = 100;

export const placeOfInputs = (env: string, minion: string): string => `inputs ${env} ${minion}`;

/** A minion that has never asked in this environment gets what it gave in the default one. */
export async function readKnownInputs(
  { redis, cipher }: Store,
  env: string,
  minions: readonly string[],
): Promise<Map<string, KnownInputs>> {
  const known = new Map<string, KnownInputs>();
  for (const from of new Set([DEFAULT_ENVIRONMENT, env])) {
    for (const slice of chunks(minions, READ_AT_ONCE)) {
      const stored = await redis.hmget(keys.of(from, "inputs"), ...slice);
      slice.forEach((minion, n) => {
        const text = stored[n];
        if (text)
          known.set(minion, JSON.parse(cipher.open(placeOfInputs(from, minion), text)) as KnownInputs);
      });
    }
  }
  return known;
}

export async function rememberInputs(
  store: Store,
  env: string,
  minion: string,
  inputs: KnownInputs,
): Promise<void> {
  await compareAndSet(
    store,
    [
      ["HEXISTS", keys.inventory, minion, "1"],
      ["HEXISTS", keys.environments, env, "1"],
    ],
    [setInputs(store, env, minion, inputs)],
  );
}

export function setInputs({ cipher }: Store, env: string, minion: string, inputs: KnownInputs): Command {
  return [
    "HSET",
    keys.of(env, "inputs"),
    minion,
    cipher.seal(placeOfInputs(env, minion), JSON.stringify(inputs)),
  ];
}

/** Notes that the outside gives, as of now, what each `id` of a record's inputs stands for. */
export async function noteConfirmed(
  store: Store,
  env: string,
  confirmed: readonly (readonly [minion: string, id: string])[],
): Promise<void> {
  if (confirmed.length > 0)
    await runScript(
      store,
      "note-confirmed",
      [env, ...confirmed.flat()],
      [["HEXISTS", keys.environments, env, "1"]],
    );
}

export interface Confirmation {
  readonly at: number;
  readonly id: string;
}

export async function readConfirmations(
  { redis }: Store,
  env: string,
  minions: readonly string[],
): Promise<Map<string, Confirmation>> {
  const found = new Map<string, Confirmation>();
  for (const slice of chunks(minions, 10 * READ_AT_ONCE)) {
    for (const [n, text] of (await redis.hmget(keys.of(env, "confirmed"), ...slice)).entries()) {
      const [at, id] = text?.split(" ") ?? [];
      if (id) found.set(slice[n] as string, { at: Number(at), id });
    }
  }
  return found;
}
