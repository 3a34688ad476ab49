// Compiles again what a minion had in an earlier run. Only a result with the digest that was recorded counts.
import type { CheckedResult } from "../../checks/checked-compiler.js";
import type { Minion } from "../../compile/result.js";
import type { Cipher } from "../../store/encryption/cipher.js";
import { digestPillar } from "../../store/entries.js";
import { type GrainFields, parseList } from "../../store/record.js";
import type { Dict } from "../../values/dict.js";
import { decodeValue, encodeValue } from "../../values/json/codec.js";

export interface Recalled {
  readonly result: CheckedResult;
  /** With the grains that it had then. */
  readonly minion: Minion;
  /** The index of the compiler that gave it. */
  readonly by: number;
  /** It reads the clock, randomness or Python, so no digest can bear it out. */
  readonly isInexact: boolean;
}

export interface Past {
  readonly digest: string;
  /** Otherwise a failure, or a volatile result, may well be the config's of today. */
  readonly hasSameConfig: boolean;
  /** One for each snapshot that it may have read. */
  readonly compilers: readonly ((minion: Minion) => CheckedResult)[];
}

/** The minion as it is today, and then with each set of grains that it had. */
export function formerSelves(minion: Minion, former: readonly GrainFields[] = []): Minion[] {
  let { grains } = minion;
  const selves = former.map((fields) => {
    grains = grains.copy();
    (decodeValue(fields.grains) as Dict).forEach((value, name) => grains.set(name, value));
    for (const name of parseList(fields.absent_grains)) grains.delete(name);
    return { ...minion, grains };
  });
  return [minion, ...selves];
}

export function recall(
  cipher: Cipher,
  selves: readonly Minion[],
  { digest, hasSameConfig, compilers }: Past,
): Recalled | undefined {
  let inexact: Recalled | undefined;
  for (const minion of selves) {
    for (const [by, compile] of compilers.entries()) {
      const result = compile(minion);
      const found = { result, minion, by, isInexact: false };
      if (
        result.ok
          ? digestPillar(cipher, encodeValue(result.pillar)) === digest
          : digest === "" && hasSameConfig
      )
        return found;
      if (result.ok && result.reads.volatile && digest !== "" && hasSameConfig)
        inexact ??= { ...found, isInexact: true };
    }
  }
  return inexact;
}
