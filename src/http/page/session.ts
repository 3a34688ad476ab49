import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { AnswerOf, Event, Path } from "./answers.js";
import { ApiError, type Client } from "./client.js";
import { useIsFresh } from "./parts/states.js";
import { type Resource, useResource, useRetry } from "./resource.js";
import type { Query } from "./route.js";

export interface Session extends AnswerOf<"status"> {
  readonly client: Client;
  readonly isAdmin: boolean;
  /** Shows what an order covered, and refreshes the status. */
  readonly onOrdered: (event: Event) => void;
  /** Whether an admin has asked for the values in this view. */
  readonly reveal: boolean;
  /** Names that request, so that loading the view again is not recorded as another. */
  readonly view: string | undefined;
  readonly toggleReveal: () => void;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("a view was rendered before sign-in");
  return session;
}

/** An answer of the API that is asked for again when the status shows a change, unless `once`, and after an outage. */
export function useAnswer<P extends Path>(path: P, query: Query, ask?: "once"): Resource<AnswerOf<P>> {
  const { client, environments, view } = useSession();
  const changes = environments.map(
    ({ run, compiled, failed, pending, stale, release, progress, rollout }) => [
      [run, compiled, failed, pending, stale, release, progress?.run],
      [rollout?.unfetched, rollout?.states],
    ],
  );
  const sent = query.reveal ? { ...query, view } : query;
  const answer = useResource((signal) => client.get(path, sent, signal), {
    subject: [path, sent],
    version: ask === "once" ? undefined : changes,
  });
  useRetry(answer, useIsFresh() && answer.error instanceof ApiError && answer.error.mayPass);
  return answer;
}
