import type { AnswerOf, Path } from "./answers.js";
import { parseAnswer } from "./json.js";
import { type Query, queryText } from "./route.js";

const TIMEOUT_MS = 120_000;

export class ApiError extends Error {
  constructor(
    /** 0 when nothing answered. */
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  /** It is about the server, and says nothing of the request. */
  get mayPass(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** Calls the API with one token. Paths are relative, so the page works under a proxy's prefix. */
export class Client {
  constructor(private readonly token: string) {}

  async get<P extends Path>(path: P, query: Query, signal?: AbortSignal): Promise<AnswerOf<P>> {
    const { run, ...rest } = query;
    const address = path.includes("{run}")
      ? path.replace("{run}", String(run)) + queryText(rest)
      : path + queryText(query);
    return parseAnswer(await this.send(address, {}, signal)) as AnswerOf<P>;
  }

  async post<P extends Path>(path: P, body: object): Promise<AnswerOf<P>> {
    return JSON.parse(await this.send(path, { method: "POST", body: JSON.stringify(body) })) as AnswerOf<P>;
  }

  async whoami(signal?: AbortSignal): Promise<AnswerOf<"whoami">> {
    const caller = await this.get("whoami", {}, signal);
    if (caller.role === "adapter") throw new ApiError(403, "an adapter's token cannot open this page");
    return caller;
  }

  private async send(path: string, request: RequestInit, signal?: AbortSignal): Promise<string> {
    const headers = {
      authorization: `Bearer ${this.token}`,
      ...(request.body !== undefined && { "content-type": "application/json" }),
    };
    const unanswered = (error: Error): never => {
      throw new ApiError(
        0,
        error.name === "TimeoutError" ? "the server did not answer in time" : "the server cannot be reached",
      );
    };
    const response = await fetch(`api/v1/${path}`, {
      ...request,
      headers,
      cache: "no-store",
      signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]),
    }).catch(unanswered);
    if (response.ok) return response.text().catch(unanswered);
    // A proxy's error page is not JSON.
    const { error } = (await response.json().catch(() => ({}))) as { error?: string };
    throw new ApiError(response.status, error ?? `the server answered ${response.status}`);
  }
}
