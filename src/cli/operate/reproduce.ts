import { warningsOf } from "../../checks/checked-compiler.js";
import { Archive } from "../../pipeline/archive.js";
import { Answerer } from "../../pipeline/inspect/answerer.js";
import { Desk } from "../../pipeline/inspect/desk.js";
import { noSuchMinion, Refusal, requireRouted } from "../../pipeline/refusal.js";
import { usedStandIns } from "../../compile/outside/outside.js";
import { loadConfig } from "../../config/load.js";
import { type Environment, environmentName } from "../../store/keys.js";
import { resolveName } from "../../store/names.js";
import { recordEvent } from "../../store/reporting/events.js";
import { releaseOf } from "../../store/rollouts.js";
import { viewEnvironment } from "../../store/view.js";
import { readVersions } from "../../store/versions.js";
import type { StoreFlags } from "../commands/options.js";
import { withStore } from "../redis.js";
import { complain } from "../terminal/complain.js";
import { formatDiagnostic, harmless } from "../terminal/report.js";
import { localActor } from "./actor.js";
import { openClones } from "./clones.js";

export interface ReproduceFlags extends StoreFlags, Environment {
  readonly minion: string;
  readonly run?: number;
  readonly config: string;
}

export async function reproduce(flags: ReproduceFlags): Promise<void> {
  const { minion } = flags;
  const name = environmentName(flags);
  const config = loadConfig(flags.config);
  const [result] = await withStore(flags, async (store) => {
    const env = await resolveName(store, name);
    const view = await viewEnvironment(store, env);
    const { holds, routed } = view;
    // A first release that is held has files too.
    const run = flags.run ?? requireRouted(view).routed.run;
    const versions = routed && run <= routed.run ? await readVersions(store, env) : [];
    const own = run === routed?.run ? await releaseOf(store, view, minion) : undefined;
    const found =
      own ??
      [...holds, view.rollout].find((known) => known?.run === run) ??
      versions.find((version) => version.run <= run);
    if (!found) throw new Refusal("missing", `the files of run ${run} are not kept`);
    const snapshot = await new Archive(store, env, () => openClones(flags.config, flags.dataDir)).restore(
      found.snapshot,
    );
    await recordEvent(store, env, {
      action: "reveal",
      actor: localActor(),
      summary: `revealed the errors of ${minion}`,
    });
    return new Answerer(new Desk(store, config)).compile({ env, name, snapshot, minions: [minion] });
  });
  if (!result) throw noSuchMinion(name, minion);

  for (const error of result.errors ?? []) console.log(formatDiagnostic(error, [minion]));
  for (const warning of warningsOf(result)) console.log(formatDiagnostic(warning, [minion], "warning"));
  if (usedStandIns(result.reads.calls))
    complain(`${minion} was compiled with stand-ins, since its master's answers are not stored`);
  else if (result.ok) console.log(harmless(`${minion} compiles.`));
  else process.exitCode = 1;
}
