import { finished } from "node:stream/promises";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { Service } from "../pipeline/service.js";
import { HttpError } from "./http-error.js";
import { isSigned } from "./signature.js";

/** The most that GitHub will send. */
const MOST_BYTES = 25 * 1024 * 1024;
/** A body is held whole before its signature can be checked, so larger ones are read a few at a time. */
const SMALL_BYTES = 256 * 1024;
const LARGE_AT_ONCE = 4;

/** A webhook is only a hint to fetch. Its body is signed but never read, so it cannot choose what is fetched. */
export function addWebhookRoute(
  app: FastifyInstance,
  service: () => Service,
  secret: string | undefined,
): void {
  const takeTurn = turns(LARGE_AT_ONCE);
  const onRequest = async ({ headers }: FastifyRequest, reply: FastifyReply) => {
    if (!secret) throw new HttpError(401, "webhooks are off: PILLARLINE_WEBHOOK_SECRET is not set");
    const length = headers["transfer-encoding"] ? MOST_BYTES : Number(headers["content-length"] ?? 0);
    if (length > SMALL_BYTES && length <= MOST_BYTES) await takeTurn(finished(reply.raw).catch(() => {}));
  };
  void app.register(async (route) => {
    route.removeAllContentTypeParsers();
    route.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
    route.post<{ Body: Buffer | undefined }>(
      "/webhook",
      { bodyLimit: MOST_BYTES, onRequest },
      async (request, reply) => {
        if (!secret || !isSigned(request.headers, request.body ?? Buffer.alloc(0), secret)) {
          throw new HttpError(401, "the signature is missing or wrong");
        }
        await service().fetchAll();
        return reply.code(202).send({ accepted: true });
      },
    );
  });
}

/** Gives a function that waits for one of `most` turns, and keeps it until `done`. */
function turns(most: number): (done: Promise<void>) => Promise<void> {
  const waiting: (() => void)[] = [];
  let free = most;
  return async (done) => {
    if (free > 0) free--;
    else await new Promise<void>((start) => waiting.push(start));
    void done.then(() => (waiting.length > 0 ? waiting.shift()?.() : free++));
  };
}
