import type { FunctionComponent } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { AnswerOf, Event } from "./answers.js";
import { ApiError, type Client } from "./client.js";
import { Header } from "./header.js";
import { Empty, Loaded, Notice } from "./parts/states.js";
import { useRefresh, useResource } from "./resource.js";
import { linkTo, type Route, useRoute } from "./route.js";
import { SessionContext } from "./session.js";
import { EnvironmentsView } from "./views/environments.js";
import { EventsView } from "./views/events.js";
import { FailuresView } from "./views/failures.js";
import { HistoryView } from "./views/history.js";
import { MinionView } from "./views/minion.js";
import { MinionsView } from "./views/minions.js";
import { ReadersView } from "./views/readers.js";
import { RolloutView } from "./views/rollout.js";
import { RunView } from "./views/run.js";
import { RunsView } from "./views/runs.js";
import { ValuesView } from "./views/values.js";
import { sentence } from "./words.js";

const VIEWS = new Map<string, FunctionComponent<Route>>([
  ["", EnvironmentsView],
  ["failures", FailuresView],
  ["runs", RunsView],
  ["run", RunView],
  ["minions", MinionsView],
  ["minion", MinionView],
  ["readers", ReadersView],
  ["history", HistoryView],
  ["values", ValuesView],
  ["rollout", RolloutView],
  ["events", EventsView],
]);

const IDLE_POLL_MS = 1500;
const BUSY_POLL_MS = 400;
const STATUS_TIMEOUT_MS = 15_000;

interface Props {
  readonly client: Client;
  /** Why a sign-in link was not taken. */
  readonly refusal: string | undefined;
  readonly signOut: (reason?: string) => void;
}

/** Everything behind the sign-in: it keeps the status current, and shows the view that the address names. */
export function Shell({ client, refusal, signOut }: Props) {
  const route = useRoute();
  const caller = useRef<AnswerOf<"whoami"> | undefined>(undefined);
  const status = useResource(
    async (cancel) => {
      const signal = AbortSignal.any([cancel, AbortSignal.timeout(STATUS_TIMEOUT_MS)]);
      const { role } = (caller.current ??= await client.whoami(signal));
      return { ...(await client.get("status", {}, signal)), isAdmin: role === "admin" };
    },
    { subject: "status" },
  );
  const hasRested = useRefresh(
    status,
    status.data?.environments.some(({ progress }) => progress) ? BUSY_POLL_MS : IDLE_POLL_MS,
  );
  useEffect(() => {
    const { error } = status;
    if (error instanceof ApiError && [401, 403].includes(error.status)) signOut(error.message);
  }, [status.error]);

  const { id, run, minion, pillarenv, saltenv, key, glob, target } = route.query;
  const subject = JSON.stringify([
    route.view,
    id,
    run,
    minion,
    pillarenv,
    saltenv,
    route.view !== "minion" && key,
    glob,
    target,
  ]);
  // Values are masked again on leaving, so that each reveal is one that somebody asked for.
  const [revealed, setRevealed] = useState<{ subject: string; view: string }>();
  // Kept here, since an order can take the card that gave it off the screen.
  const [order, setOrder] = useState<Event>();
  useEffect(() => {
    setRevealed(undefined);
    setOrder(undefined);
    scrollTo(0, 0);
  }, [subject]);
  const reveal = revealed?.subject === subject;
  const toggleReveal = () =>
    setRevealed(reveal ? undefined : { subject, view: crypto.getRandomValues(new Uint32Array(2)).join("-") });
  const onOrdered = (event: Event) => {
    setOrder(event);
    status.reload();
  };

  const View = VIEWS.get(route.view) ?? NoSuchView;
  return (
    <>
      <Header route={route} environments={status.data?.environments ?? []} signOut={() => signOut()} />
      <main class="stack">
        {refusal && (
          <Notice tone="warn">
            The sign-in link was not taken: {refusal}. You are still signed in as before.
          </Notice>
        )}
        {order && <Notice tone="info">Order recorded. {sentence(order.summary)}</Notice>}
        <Loaded resource={{ ...status, ...(hasRested && { isOverdue: true }) }}>
          {(data) => (
            <SessionContext.Provider
              value={{ ...data, client, onOrdered, reveal, view: revealed?.view, toggleReveal }}
            >
              <View {...route} />
            </SessionContext.Provider>
          )}
        </Loaded>
      </main>
    </>
  );
}

function NoSuchView() {
  return (
    <Empty title="There is no such page">
      <a href={linkTo("")}>See the environments</a>
    </Empty>
  );
}
