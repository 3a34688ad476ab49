import Fastify, { type FastifyError, type FastifyInstance } from "fastify";
import { whyUnready } from "../pipeline/readiness.js";
import { Refusal } from "../pipeline/refusal.js";
import type { Service } from "../pipeline/service.js";
import { isOutage } from "../store/connection.js";
import { addApiRoutes } from "./api.js";
import { Auth, type FixedTokens } from "./auth.js";
import { HttpError } from "./http-error.js";
import { addInspectionRoutes } from "./inspection.js";
import { addMetricsRoute } from "./metrics.js";
import { addOpenApiRoute } from "./openapi.js";
import { addOrderRoutes } from "./orders.js";
import { addPageRoutes } from "./page-route.js";
import { addWebhookRoute } from "./webhook.js";

const REFUSALS = { missing: 404, conflict: 409, busy: 429, unavailable: 503 } as const;

export interface ServerOptions {
  readonly tokens: FixedTokens;
  readonly webhookSecret: string | undefined;
}

/** `service` is asked at each request, because a changed config replaces it while the server stays up. */
export function createServer(
  service: () => Service,
  { tokens, webhookSecret }: ServerOptions,
): FastifyInstance {
  const { redis, log } = service().context;
  const app = Fastify({ requestTimeout: 60_000 });

  app.setNotFoundHandler((_request, reply) => reply.code(404).send({ error: "there is no such route" }));
  app.setErrorHandler((error: FastifyError, request, reply) => {
    const isDown = isOutage(redis, error);
    const expected = error instanceof Refusal ? REFUSALS[error.kind] : error.statusCode;
    const status = expected ?? (isDown ? 503 : 500);
    const route = request.routeOptions.url;
    log[status >= 500 ? "error" : "warn"](
      { route, status, from: request.ip, reason: error.message },
      "request failed",
    );
    if (status === 401) void reply.header("www-authenticate", "Bearer");
    const unexpected = isDown ? "Redis cannot be reached" : "the request failed: the server's log says why";
    return reply.code(status).send({ error: expected ? error.message : unexpected });
  });

  app.get("/healthz", async () => {
    const reason = await whyUnready(service().context);
    if (reason !== undefined) throw new HttpError(503, reason);
    return { ok: true };
  });
  addMetricsRoute(app, service);
  addOpenApiRoute(app);
  addPageRoutes(app);
  addWebhookRoute(app, service, webhookSecret);
  const auth = new Auth(redis, tokens);
  addApiRoutes(app, service, auth);
  addInspectionRoutes(app, service, auth);
  addOrderRoutes(app, service, auth);
  return app;
}
