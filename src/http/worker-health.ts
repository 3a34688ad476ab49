import { once } from "node:events";
import { createServer } from "node:http";
import { whyUnready } from "../pipeline/readiness.js";
import type { Context } from "../pipeline/setup.js";

/** Answers `GET /healthz` from the worker's own event loop and Redis connection, and nothing else. */
export async function serveWorkerHealth(
  address: { readonly host: string; readonly port: number },
  context: () => Context,
): Promise<void> {
  const answer = async (path: string | undefined): Promise<[status: number, body: object]> => {
    if (path !== "/healthz") return [404, { error: "there is no such route" }];
    const error = await whyUnready(context()).catch(() => "Redis cannot be reached");
    return error === undefined ? [200, { ok: true }] : [503, { error }];
  };
  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request.url);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(address), "listening");
}
