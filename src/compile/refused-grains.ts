import { Dict } from "../values/dict.js";
import type { LimitError } from "../values/meter.js";
import { toText } from "../values/text.js";
import type { MinionRun } from "./minion-run.js";

const REASON = "pillarline:refused";

/** What stands in for grains that are over a limit. A minion chooses its grains, so they must fail only it. */
export function refusedGrains({ message }: LimitError): Dict {
  return Dict.of({ [REASON]: message });
}

/** Says whether to go on. */
export function checkGrains(run: MinionRun): boolean {
  const reason = run.minion.grains.get(REASON);
  if (reason === undefined) return true;
  run.noteGrainRead();
  const message = `the minion's grains cannot be used: ${toText(reason)}`;
  run.fail({ code: "limit-exceeded", message, file: null, line: null });
  return false;
}
