import type { FastifyInstance } from "fastify";
import type { Service } from "../pipeline/service.js";
import { HttpError } from "./http-error.js";
import { isSigned } from "./signature.js";

/** The most that GitHub will send. */
const MOST_BYTES = 25 * 1024 * 1024;

/** A webhook is only a hint to fetch. Its body is signed but never read, so it cannot choose what is fetched. */
export function addWebhookRoute(
  app: FastifyInstance,
  service: () => Service,
  secret: string | undefined,
): void {
  void app.register(async (route) => {
    route.removeAllContentTypeParsers();
    route.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
    route.post<{ Body: Buffer | undefined }>(
      "/webhook",
      { bodyLimit: MOST_BYTES },
      async (request, reply) => {
        if (!secret) throw new HttpError(401, "webhooks are off: PILLARLINE_WEBHOOK_SECRET is not set");
        if (!isSigned(request.headers, request.body ?? Buffer.alloc(0), secret)) {
          throw new HttpError(401, "the signature is missing or wrong");
        }
        await service().fetchAll();
        return reply.code(202).send({ accepted: true });
      },
    );
  });
}
