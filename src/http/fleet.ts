import { hearMaster, noteKeysInUse } from "../pipeline/fleet/masters.js";
import { noteServed, reportSeconds } from "../pipeline/fleet/reports.js";
import { noteStateRuns } from "../pipeline/fleet/state-runs.js";
import { whyUnready } from "../pipeline/readiness.js";
import type { Service } from "../pipeline/service.js";
import type { Context } from "../pipeline/setup.js";
import { listMinions, printInventory, readMinions } from "../store/inventory.js";
import { environmentName } from "../store/keys.js";
import { readClock } from "../store/signals.js";
import type { Router } from "./api/router.js";
import { HttpError } from "./http-error.js";

/** The routes by which adapters and engines say what the fleet does. Each sends its report again after a failure. */
export function addFleetRoutes(router: Router, service: () => Service): void {
  const { auth } = router;
  const ready = async (): Promise<Context> => {
    const { context, isPrimed } = service();
    const reason =
      (await whyUnready(context)) ?? ((await isPrimed()) ? undefined : "the service is starting");
    if (reason !== undefined) throw new HttpError(503, reason);
    return context;
  };

  router.add("served", async ({ master, requests }, request) => {
    for (const { minion } of requests) auth.checkMinion(request, minion);
    // A minion has no key to vouch for, and runs no call that it could confirm.
    const isMaster = auth.roleOf(request) !== "minion";
    const reports = requests.map(({ minion, learn, inputs, rollout, ...name }) => ({
      minion,
      name: environmentName(name),
      isOwn: learn,
      rollout: rollout ?? undefined,
      inputs: (isMaster && inputs) || undefined,
    }));
    const context = await ready();
    await noteServed(context, reports);
    const asking = reports.flatMap(({ minion, isOwn }) => (isOwn ? minion : []));
    if (isMaster && master) await noteKeysInUse(context.store, master, asking);
    return { again_seconds: reportSeconds(context) };
  });

  router.add("state-runs", async (body) => {
    const runs = body.runs.map(({ minion, what, passed, started_seconds_ago, ...name }) => ({
      minion,
      what,
      passed,
      name: environmentName(name),
      startedSecondsAgo: started_seconds_ago,
    }));
    const receivedAt = await readClock(service().context.store);
    await noteStateRuns(await ready(), runs, receivedAt);
    return {};
  });

  router.add("inventory", async () => {
    const { store } = service().context;
    return printInventory(await readMinions(store, await listMinions(store)));
  });

  router.add("master", async ({ homes, ...keys }) => {
    const context = await ready();
    const unlisted = await hearMaster(context, {
      ...keys,
      homes: new Map(homes.map(({ minions, ...name }) => [environmentName(name), minions])),
    });
    return { unlisted, again_seconds: reportSeconds(context) };
  });
}
