import { environmentOf, statusOf } from "../environment.js";
import { Sha } from "../parts/commits.js";
import { EnvironmentPicker, Heading } from "../parts/heading.js";
import { Orders } from "../parts/orders.js";
import { PAGE, Pages } from "../parts/pages.js";
import { RolloutSummary, STATES } from "../parts/rollout.js";
import { Badge, Empty, Loaded } from "../parts/states.js";
import { linkTo, type Route } from "../route.js";
import { useAnswer, useSession } from "../session.js";

/** Who has which release. Those that need a look come first. */
export function RolloutView({ query }: Route) {
  const environment = environmentOf(query);
  const offset = Number(query.offset) || 0;
  const status = statusOf(useSession().environments, environment);
  const answer = useAnswer("rollout", { ...environment, offset, limit: PAGE });
  return (
    <>
      <Heading title="Rollout">
        <EnvironmentPicker />
        {status?.rollout && <Orders environment={status} />}
      </Heading>
      {status && <RolloutSummary environment={status} />}
      <Loaded resource={answer}>
        {({ total, minions }) =>
          total === 0 ? (
            <Empty title="No rollout is under way">
              <a href={linkTo("events", environment)}>Events</a> says how the last one ended.
            </Empty>
          ) : (
            <>
              <div class="card">
                <table class="folds">
                  <thead>
                    <tr>
                      {["Minion", "Stage", "Release", "States"].map((name) => (
                        <th key={name}>{name}</th>
                      ))}
                    </tr>
                  </thead>
                  <tbody>
                    {minions.map(({ minion, stage, commits, hasRelease, fetched, states }) => (
                      <tr key={minion}>
                        <td>
                          <a data-item href={linkTo("minion", { id: minion, ...environment })}>
                            {minion}
                          </a>
                        </td>
                        <td data-label="Stage">
                          {stage === null
                            ? "last"
                            : (status?.rollout?.stages.findIndex((some) => some.stage === stage) ?? -1) + 1}
                        </td>
                        <td data-label="Release">
                          <span>
                            {commits.map((id) => (
                              <Sha key={id} id={id} />
                            ))}{" "}
                            {!hasRelease ? "old" : fetched === false ? "new, yet to fetch it" : "new"}
                          </span>
                        </td>
                        <td data-label="States">
                          {states && <Badge tone={STATES[states][1]}>{STATES[states][0]}</Badge>}
                        </td>
                      </tr>
                    ))}
                  </tbody>
                </table>
              </div>
              <Pages offset={offset} total={total} />
            </>
          )
        }
      </Loaded>
    </>
  );
}
