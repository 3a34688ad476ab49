import { readFileSync } from "node:fs";
import type { FastifyInstance } from "fastify";
import { printValue } from "../values/json/print.js";
import { loadYaml } from "../yaml/load.js";

export function addOpenApiRoute(app: FastifyInstance): void {
  app.get("/api/v1/openapi.json", (_request, reply) => {
    const text = readFileSync(new URL("openapi.yaml", import.meta.url), "utf8");
    return reply.type("application/json").send(printValue(loadYaml(text)));
  });
}
