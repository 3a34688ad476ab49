import type { FastifyRequest } from "fastify";
import type { Context } from "../pipeline/setup.js";
import { type Environment, environmentName } from "../store/keys.js";
import { recordEvent } from "../store/reporting/events.js";
import type { Auth } from "./auth.js";
import { HttpError } from "./http-error.js";

const SAME_VIEW_MS = 3_600_000;

type Query = Environment & { readonly reveal: boolean; readonly view?: string | undefined };

/** Lets only an admin see values, and records it before they are sent. */
export class Reveals {
  private readonly recorded = new Map<string, number>();

  constructor(
    private readonly context: Pick<Context, "store" | "log">,
    private readonly auth: Auth,
  ) {}

  async guard<Answer>(
    request: FastifyRequest,
    query: Query,
    what: string,
    answer: () => Promise<Answer>,
  ): Promise<Answer> {
    if (!query.reveal) return answer();
    const { role, actor } = this.auth.callerOf(request);
    if (role !== "admin") throw new HttpError(403, "only an admin token reveals values");
    const revealed = await answer();

    const env = environmentName(query);
    const key = JSON.stringify([actor, query.view, env, what]);
    for (const [old, at] of this.recorded) if (at < Date.now() - SAME_VIEW_MS) this.recorded.delete(old);
    if (this.recorded.has(key)) return revealed;
    const event = await recordEvent(this.context.store, env, {
      action: "reveal",
      actor,
      summary: `revealed ${what}`,
    });
    this.context.log.info({ ...event, from: request.ip }, "reveal");
    if (query.view !== undefined) this.recorded.set(key, Date.now());
    return revealed;
  }
}
