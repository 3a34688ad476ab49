import rateLimit from "@fastify/rate-limit";
import type { FastifyInstance, FastifyRequest } from "fastify";
import type { ServiceSettings } from "../config/service-settings.js";
import type { Auth } from "./auth.js";
import { TooManyRequests } from "./http-error.js";

type Rates = ServiceSettings["requests_per_minute"];
type Limiter = ReturnType<FastifyInstance["createRateLimit"]>;

/** A probe that was refused would restart the service. The others are reached only with a token or a signature. */
const UNLIMITED = new Set(["/healthz", "/api/v1/status", "/webhook"]);
/** A master asks for a whole fleet with one token, and a refusal there would fail a minion. */
const OF_MASTERS = new Set(["/api/v1/compile", "/api/v1/served"]);

/**
 * Limits each token, and each address that has none. Gives the check for a request that is being refused with
 * 401. Those are counted apart, so that a stranger behind the same proxy cannot use up anybody's share.
 */
export async function limitRates(
  app: FastifyInstance,
  auth: Auth,
  rates: () => Rates,
): Promise<(request: FastifyRequest) => Promise<TooManyRequests | undefined>> {
  await app.register(rateLimit, { global: false, timeWindow: 60_000 });
  const counter = (setting: keyof Rates, keyGenerator?: (request: FastifyRequest) => string) => {
    const limiter: Limiter = app.createRateLimit({
      max: () => rates()[setting],
      ...(keyGenerator && { keyGenerator }),
    });
    return async (request: FastifyRequest) => {
      const verdict = await limiter(request);
      if (verdict.isAllowed || !verdict.isExceeded) return undefined;
      const seconds = verdict.ttlInSeconds;
      const message = `too many requests: try again in ${seconds} s (pillarline.requests_per_minute.${setting})`;
      return new TooManyRequests(seconds, message);
    };
  };
  const byToken = (request: FastifyRequest) => auth.callerOf(request).actor;
  const [minions, operators, strangers] = [
    counter("minion", byToken),
    counter("other", byToken),
    counter("other"),
  ];

  // After a route's own check of the token, and before its body is read.
  app.addHook("preParsing", async (request) => {
    const route = request.routeOptions.url ?? "";
    const role = auth.roleOf(request);
    if (UNLIMITED.has(route) || (OF_MASTERS.has(route) && role !== "minion")) return;
    const refusal = await (role === undefined ? strangers : role === "minion" ? minions : operators)(request);
    if (refusal) throw refusal;
  });
  return counter("unauthorized");
}
