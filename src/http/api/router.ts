import type { FastifyInstance, FastifyRequest } from "fastify";
import type { Auth } from "../auth.js";
import { parse } from "./requests.js";
import { type AnswerOf, type InputOf, type Path, ROUTES, type Route } from "./routes.js";

/** `signal` tells that the caller has gone. An answer with pillar values is JSON text, since objects would lose their types. */
type Handler<P extends Path> = (
  input: InputOf<P>,
  request: FastifyRequest,
  signal: AbortSignal,
) => Promise<AnswerOf<P> | string>;

/** Gives each route of the table its handler. */
export class Router {
  constructor(
    private readonly app: FastifyInstance,
    readonly auth: Auth,
  ) {}

  add<P extends Path>(path: P, handle: Handler<P>): void {
    const { roles, parameters, body, mostBytes, isOrder }: Route = ROUTES[path];
    this.app.route({
      method: body ? "POST" : "GET",
      url: `/api/v1/${path.replace(/\{(\w+)\}/, ":$1")}`,
      ...this.auth.allow(...roles),
      ...(mostBytes && { bodyLimit: mostBytes }),
      handler: async (request, reply) => {
        const input = body
          ? parse(body, request.body ?? {})
          : parameters && parse(parameters, Object.assign({}, request.query, request.params));
        const caller = new AbortController();
        reply.raw.once("close", () => reply.raw.writableEnded || caller.abort());
        const answer = await handle(input as InputOf<P>, request, caller.signal);
        return reply
          .code(isOrder ? 202 : 200)
          .type("application/json")
          .send(answer);
      },
    });
  }
}
