import type { FastifyInstance } from "fastify";
import { Refused, TooManyEnvironments, Unavailable } from "../pipeline/on-demand.js";
import type { Service } from "../pipeline/service.js";
import { listMinions, printInventory, readMinions } from "../store/inventory.js";
import { readStatus } from "../store/reporting/status.js";
import type { Auth } from "./auth.js";
import { HttpError } from "./http-error.js";
import { compileBody, parse } from "./schemas.js";

/** For grains, the incoming pillar and answers, each of which is JSON inside JSON. */
const MOST_REQUEST_BYTES = 16 * 1024 * 1024;

export function addApiRoutes(app: FastifyInstance, service: () => Service, auth: Auth): void {
  const { store } = service().context;

  app.get("/api/v1/status", auth.allow("viewer", "adapter"), () => readStatus(store));

  app.post(
    "/api/v1/compile",
    { ...auth.allow("adapter", "minion"), bodyLimit: MOST_REQUEST_BYTES },
    async (request) => {
      const body = parse(compileBody, request.body);
      const { minion: id, grains, extra, pillarenv, saltenv, learn, pillar, answers, resume } = body;
      auth.checkMinion(request, id);
      // An invented answer could steer a template to another minion's secrets.
      if (auth.roleOf(request) === "minion" && (answers ?? resume))
        throw new HttpError(
          403,
          "a minion's token cannot send answers, so its adapter can have no allow_functions",
        );
      try {
        return await service().onDemand.compile({
          minion: { id, grains, extra },
          pillarenv,
          saltenv,
          learn,
          master: auth.roleOf(request) === "minion" ? undefined : (body.master ?? undefined),
          inputs: {
            pillar,
            override: body.override,
            saltVersion: body.salt_version ?? undefined,
            answers,
            resume,
          },
        });
      } catch (error) {
        if (error instanceof TooManyEnvironments) throw new HttpError(429, error.message);
        if (error instanceof Unavailable) throw new HttpError(503, error.message);
        if (error instanceof Refused) throw new HttpError(409, error.message);
        throw error;
      }
    },
  );

  app.get("/api/v1/inventory", auth.allow("inventory"), async (_request, reply) =>
    reply.type("application/json").send(printInventory(await readMinions(store, await listMinions(store)))),
  );
}
