import type { Event } from "../answers.js";
import { EnvironmentPicker, Heading } from "../parts/heading.js";
import { Badge, Empty, Loaded, type Tone } from "../parts/states.js";
import { Ago } from "../parts/time.js";
import { useRefresh } from "../resource.js";
import type { Route } from "../route.js";
import { environmentOf, environmentTitle } from "../environment.js";
import { useAnswer } from "../session.js";

const POLL_MS = 3000;
const TONES: Partial<Record<Event["action"], Tone>> = {
  broke: "bad",
  abort: "warn",
  recovered: "good",
  reveal: "plain",
};

export function EventsView({ query }: Route) {
  const log = useAnswer("events", environmentOf(query), "once");
  useRefresh(log, POLL_MS);
  return (
    <>
      <Heading title="Events">
        <EnvironmentPicker orAll />
      </Heading>
      <Loaded resource={log}>
        {({ events }) =>
          events.length === 0 ? (
            <Empty title="No events yet">
              Orders, rollouts and reveals are recorded here, and so is each break and recovery.
            </Empty>
          ) : (
            <div class="card scrolls">
              <table class="roomy folds">
                <thead>
                  <tr>
                    <th>When</th>
                    <th>Event</th>
                    <th>Environment</th>
                    <th>What happened</th>
                    <th>By</th>
                  </tr>
                </thead>
                <tbody>
                  {events.map((event, index) => (
                    <tr key={index} data-item tabindex={-1}>
                      <td class="tight muted">
                        <Ago time={event.at} />
                      </td>
                      <td class="tight">
                        <Badge tone={TONES[event.action] ?? "info"}>{event.action}</Badge>
                      </td>
                      <td class="tight">{environmentTitle(event)}</td>
                      <td data-label="What">
                        <div>
                          {event.summary}
                          {event.reason && <p class="muted">{event.reason}</p>}
                        </div>
                      </td>
                      <td class="tight muted" data-label="By">
                        {event.actor}
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
            </div>
          )
        }
      </Loaded>
    </>
  );
}
