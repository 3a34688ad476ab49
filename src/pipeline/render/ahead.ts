// Compiles a minion that is not asking, with what its master gave last.
import type { CheckedCompiler, CheckedResult } from "../../checks/checked-compiler.js";
import type { Bridges } from "../../compile/bridges.js";
import {
  answersInOrder,
  INSTALLED_SALT,
  isDueToStandIn,
  usedStandIns,
} from "../../compile/outside/outside.js";
import type { CompileResult, Minion } from "../../compile/result.js";
import type { Config } from "../../config/load.js";
import type { KnownInputs } from "../../store/inputs.js";
import type { Dict } from "../../values/dict.js";
import { decodeValue } from "../../values/json/codec.js";

/** Any call with no remembered answer gets a stand-in. */
export function withKnownInputs(
  { id, grains, extraMinionData }: Minion,
  known: KnownInputs | undefined,
): Minion {
  return {
    id,
    grains,
    extraMinionData,
    incomingPillar: known?.incoming && (decodeValue(known.incoming.values) as Dict),
    saltVersion: known?.saltVersion,
    outside: { answerTo: answersInOrder(known?.answers ?? []), otherwise: "stand-in" },
  };
}

/** `minion` comes from `withKnownInputs`. */
export function compileAhead(
  compiler: CheckedCompiler,
  minion: Minion,
  { known, config, bridges }: { known: KnownInputs | undefined; config: Config; bridges: Bridges },
): CheckedResult {
  const hasSalt = () => config.allowFunctions.length > 0 && bridges.hasSalt();
  // Never with remembered answers: an old "there is no secret" could make it overwrite one.
  const withSalt = () => compiler.compile({ ...minion, outside: INSTALLED_SALT });
  if (!known?.answers.length && hasSalt()) return withSalt();
  const result = compiler.compile(minion);
  if (!usedStandIns(result.reads.calls) || !hasSalt()) return result;
  // This minion's master answers, so the installed Salt may well lack the credentials.
  const live = withSalt();
  return live.reads.outsideFault ? result : live;
}

/** Whether only a request can tell what the minion gets. */
export function awaitsMaster(result: CompileResult, known: KnownInputs | undefined, config: Config): boolean {
  const { calls, incoming } = result.reads;
  if (usedStandIns(calls)) return result.ok || result.errors.every(isDueToStandIn);
  // It may have failed for lack of a key that a source on the master gives.
  if (result.ok || config.settings.leave_to_master.length === 0) return false;
  const knownKeys = known?.incoming?.keys ?? [];
  return knownKeys !== "all" && (incoming === "all" || incoming.some((key) => !knownKeys.includes(key)));
}
