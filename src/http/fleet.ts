import type { FastifyInstance } from "fastify";
import { hearMaster, noteKeysInUse } from "../pipeline/fleet/masters.js";
import { noteServed, reportSeconds } from "../pipeline/fleet/reports.js";
import { noteStateRuns } from "../pipeline/fleet/state-runs.js";
import { whyUnready } from "../pipeline/readiness.js";
import type { Service } from "../pipeline/service.js";
import type { Context } from "../pipeline/setup.js";
import { environmentName } from "../store/keys.js";
import { readClock } from "../store/signals.js";
import type { Auth } from "./auth.js";
import { HttpError } from "./http-error.js";
import { masterBody, parse, servedBody, stateRunsBody } from "./schemas.js";

/** A master lists each of its minions twice. */
const MOST_REPORT_BYTES = 32 * 1024 * 1024;
const MOST_SERVED_BYTES = 1024 * 1024;

/** The routes by which adapters and engines say what the fleet does. Each sends its report again after a failure. */
export function addFleetRoutes(app: FastifyInstance, service: () => Service, auth: Auth): void {
  const ready = async (): Promise<Context> => {
    const { context, isPrimed } = service();
    const reason =
      (await whyUnready(context)) ?? ((await isPrimed()) ? undefined : "the service is starting");
    if (reason !== undefined) throw new HttpError(503, reason);
    return context;
  };

  app.post(
    "/api/v1/served",
    { ...auth.allow("adapter", "minion"), bodyLimit: MOST_SERVED_BYTES },
    async (request) => {
      const { master, requests } = parse(servedBody, request.body);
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
    },
  );

  app.post(
    "/api/v1/state-runs",
    { ...auth.allow("adapter"), bodyLimit: MOST_SERVED_BYTES },
    async (request) => {
      const runs = parse(stateRunsBody, request.body).runs.map(
        ({ minion, what, passed, started_seconds_ago, ...name }) => ({
          minion,
          what,
          passed,
          name: environmentName(name),
          startedSecondsAgo: started_seconds_ago,
        }),
      );
      const receivedAt = await readClock(service().context.store);
      await noteStateRuns(await ready(), runs, receivedAt);
      return {};
    },
  );

  app.post("/api/v1/master", { ...auth.allow("adapter"), bodyLimit: MOST_REPORT_BYTES }, async (request) => {
    const { homes, ...keys } = parse(masterBody, request.body);
    const context = await ready();
    const unlisted = await hearMaster(context, {
      ...keys,
      homes: new Map(homes.map(({ minions, ...name }) => [environmentName(name), minions])),
    });
    return { unlisted, again_seconds: reportSeconds(context) };
  });
}
