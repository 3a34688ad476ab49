// A compile for a master that is waiting: what it sent, and what may be kept of the result.
import { type Answer, answersInOrder, INSTALLED_SALT } from "../../compile/outside/outside.js";
import type { CompileResult, Minion } from "../../compile/result.js";
import type { KnownInputs } from "../../store/inputs.js";
import type { StoredResult } from "../../store/results.js";
import type { Chance } from "../../values/ambient.js";
import { Dict } from "../../values/dict.js";
import { decodeValue, encodeValue } from "../../values/json/codec.js";
import type { SaltVersion } from "../../values/salt-version.js";

export interface RequestInputs {
  /** The incoming pillar, encoded. */
  readonly pillar?: string | undefined;
  /** Whether it holds an override, and so is not the usual one. */
  readonly override?: boolean | undefined;
  readonly saltVersion?: SaltVersion | undefined;
  /** Undefined if the master runs no call. A null result is for one that it does not allow. */
  readonly answers?: readonly { readonly call: string; readonly result: string | null }[] | undefined;
  readonly resume?: Resume | undefined;
}

/** What one round of a request hands to the next, through the master. */
export interface Resume {
  readonly run: number;
  readonly chance: Chance;
  /** What the installed Salt gave, so that it runs no call twice. */
  readonly own: readonly Answer[];
}

/** The compile has met a call that the master has not answered. */
export interface Needs {
  readonly needs: string;
  readonly made: readonly string[];
  readonly own: readonly Answer[];
}

export interface Answered {
  readonly needs?: never;
  readonly stored: StoredResult;
  /** Otherwise only a run can store it, beside the results for the environment's other names. */
  readonly isForEveryName: boolean;
  readonly inputs: KnownInputs;
  /** What it read of the trees. */
  readonly files: readonly string[];
  readonly reads: Pick<CompileResult["reads"], "opaque" | "outsideFault" | "answered">;
}

export function withRequestInputs(
  minion: Minion,
  { pillar, override, saltVersion, answers, resume }: RequestInputs,
): Minion {
  const incomingPillar = pillar === undefined ? undefined : (decodeValue(pillar) as Dict);
  const asking = { ...minion, incomingPillar, hasIncomingOverride: override, saltVersion };
  if (!answers) return { ...asking, outside: INSTALLED_SALT };
  const [ofMaster, own] = [answersInOrder(answers), answersInOrder(resume?.own ?? [])];
  const answerTo = (call: string, nth: number) => own(call, nth) ?? ofMaster(call, nth);
  const outside = { answerTo, otherwise: "master" as const, ...(resume && { chance: resume.chance }) };
  return { ...asking, outside };
}

export function needsOf({ reads: { calls } }: CompileResult, { resume }: RequestInputs): Needs | undefined {
  if (calls.needed === undefined) return undefined;
  const made = calls.made.map(({ call }) => call);
  return { needs: calls.needed, made, own: [...(resume?.own ?? []), ...calls.bySalt] };
}

/** Only the master's answers: those of the installed Salt can be had again. */
export function inputsToRemember(
  { reads }: CompileResult,
  minion: Minion,
  { answers = [] }: RequestInputs,
): KnownInputs {
  const ofMaster = new Set(answers.flatMap(({ call, result }) => (result === null ? [] : call)));
  const { incoming: keys } = reads;
  const given = minion.incomingPillar?.entries() ?? [];
  const read = given.filter(([key]) => keys === "all" || keys.includes(key as string));
  return {
    answers: reads.calls.made.filter(({ call }) => ofMaster.has(call)),
    incoming: keys.length === 0 ? undefined : { keys, values: encodeValue(Dict.from(read)) },
    saltVersion: minion.saltVersion,
  };
}
