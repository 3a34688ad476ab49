import Fastify, { type FastifyError, type FastifyInstance } from "fastify";
import { whyUnready } from "../pipeline/readiness.js";
import { Refusal } from "../pipeline/refusal.js";
import type { Service } from "../pipeline/service.js";
import { isOutage } from "../store/redis/errors.js";
import { addOpenApiRoute } from "./api/openapi.js";
import { Router } from "./api/router.js";
import { Auth, type FixedTokens } from "./auth.js";
import { addCompileRoute } from "./compile.js";
import { addFleetRoutes } from "./fleet.js";
import { HttpError, TooManyRequests } from "./http-error.js";
import { addInspectionRoutes } from "./inspection.js";
import { addMetricsRoute } from "./metrics.js";
import { addOrderRoutes } from "./orders.js";
import { addPageRoutes } from "./page-route.js";
import { limitRates } from "./rate-limits.js";
import type { Certificate } from "./tls.js";
import { addWebhookRoute } from "./webhook.js";

const REFUSALS = { missing: 404, conflict: 409, busy: 429, unavailable: 503 } as const;
/** The routes that take more say so. */
const MOST_BODY_BYTES = 64 * 1024;

export interface ServerOptions {
  readonly tokens: FixedTokens;
  readonly webhookSecret: string | undefined;
  /** Without one, it speaks plain HTTP. */
  readonly certificate: Certificate | undefined;
  /** Addresses and ranges, with commas, whose `X-Forwarded-For` names the caller. */
  readonly trustProxy: string | undefined;
}

/** `service` is asked at each request, because a changed config replaces it while the server stays up. */
export async function createServer(
  service: () => Service,
  { tokens, webhookSecret, certificate, trustProxy }: ServerOptions,
): Promise<FastifyInstance> {
  const { store, log } = service().context;
  const app = Fastify({
    https: certificate ?? null,
    trustProxy: trustProxy ?? false,
    requestTimeout: 60_000,
    bodyLimit: MOST_BODY_BYTES,
  });
  const auth = new Auth(store, tokens);
  const countUnauthorized = await limitRates(
    app,
    auth,
    () => service().context.config.settings.requests_per_minute,
  );
  app.addHook("onRequest", async (request, reply) => {
    if (request.url.startsWith("/api/")) void reply.header("cache-control", "no-store");
  });

  app.setNotFoundHandler((_request, reply) => reply.code(404).send({ error: "there is no such route" }));
  app.setErrorHandler(async (error: FastifyError, request, reply) => {
    const tooMany = error.statusCode === 401 ? await countUnauthorized(request) : error;
    // Not logged, or a flood would fill the log. The metrics count it.
    if (tooMany instanceof TooManyRequests) {
      return reply.code(429).header("retry-after", tooMany.seconds).send({ error: tooMany.message });
    }
    const isDown = isOutage(store.redis, error);
    const expected = error instanceof Refusal ? REFUSALS[error.kind] : error.statusCode;
    const status = expected ?? (isDown ? 503 : 500);
    const route = request.routeOptions.url;
    log[status >= 500 ? "error" : "warn"](
      { route, status, from: request.ip, reason: error.message },
      "request failed",
    );
    if (status === 401) void reply.header("www-authenticate", "Bearer");
    if (status === 415)
      return reply.code(status).send({ error: "send JSON, with Content-Type: application/json" });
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
  const router = new Router(app, auth);
  for (const add of [addCompileRoute, addFleetRoutes, addInspectionRoutes, addOrderRoutes])
    add(router, service);
  return app;
}
