import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { problem } from "./answers.js";
import { ROUTES, type Route } from "./routes.js";

const ABOUT =
  "An environment is a pillarenv and a saltenv. Leave both out for the default one, or in an order for every environment that the push reached. An admin token opens every route. Values, and the literals in excerpts, are masked unless an admin sends reveal=true, which is logged and recorded.";
const PROBLEMS =
  "400 a bad request, 401 an unknown token, 403 the wrong role, 404 no such thing, 409 not possible in this state, 429 too busy, 503 Redis or a source cannot be reached";

export function addOpenApiRoute(app: FastifyInstance): void {
  let document: object | undefined;
  app.get("/api/v1/openapi.json", async () => (document ??= describeApi()));
}

function describeApi(): object {
  const schemas = {};
  const convert = (schema: z.ZodType) => {
    const converted = JSON.stringify(z.toJSONSchema(schema, { io: "input" })).replaceAll(
      '"#/$defs/',
      '"#/components/schemas/',
    );
    const { $schema: _, $defs, ...rest } = JSON.parse(converted) as z.core.JSONSchema.BaseSchema;
    Object.assign(schemas, $defs);
    return rest;
  };
  const json = (schema: z.ZodType) => ({ content: { "application/json": { schema: convert(schema) } } });
  const refusal = { description: PROBLEMS, ...json(problem) };
  const open = (summary: string, responses: object) => ({ summary, security: [], responses });

  const operationOf = (
    path: string,
    { summary, description, roles, parameters, body, isOrder, answer }: Route,
  ) => {
    const { properties = {}, required = [] } = parameters ? convert(parameters) : {};
    return {
      summary: `${summary} (${roles.join(", ") || "admin"})`,
      description,
      parameters: Object.entries(properties).map(([name, schema]) => ({
        name,
        in: path.includes(`{${name}}`) ? "path" : "query",
        required: required.includes(name) || path.includes(`{${name}}`),
        schema,
      })),
      requestBody: body && json(body),
      responses: {
        [isOrder ? 202 : 200]: {
          description: isOrder ? "Recorded. The status shows when it takes effect" : "The answer",
          ...json(answer),
        },
        default: refusal,
      },
    };
  };

  const paths = {
    "/healthz": {
      get: open("Whether Redis can be reached and this server's config is in force", {
        200: { description: "Healthy", ...json(z.object({ ok: z.boolean() })) },
        default: refusal,
      }),
    },
    "/metrics": {
      get: open("Prometheus metrics", { 200: { description: "The metrics", content: { "text/plain": {} } } }),
    },
    "/webhook": {
      post: open("A signed hint from a git host to fetch every source", {
        202: { description: "Accepted" },
        default: refusal,
      }),
    },
    "/api/v1/openapi.json": {
      get: open("This file", { 200: { description: "This file", ...json(z.looseObject({})) } }),
    },
    ...Object.fromEntries(
      Object.entries<Route>(ROUTES).map(([path, route]) => [
        `/api/v1/${path}`,
        { [route.body ? "post" : "get"]: operationOf(path, route) },
      ]),
    ),
  };
  return {
    openapi: "3.1.0",
    info: { title: "pillarline", version: "1", description: ABOUT },
    security: [{ bearer: [] }],
    paths,
    components: { securitySchemes: { bearer: { type: "http", scheme: "bearer" } }, schemas },
  };
}
