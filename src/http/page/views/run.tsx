import { describeEnvironment } from "../../../store/keys.js";
import type { Run, Environment } from "../answers.js";
import { Commits } from "../parts/commits.js";
import { FailureReports } from "../parts/failure-report.js";
import { Heading, RevealButton } from "../parts/heading.js";
import { Orders } from "../parts/orders.js";
import { Outcome } from "../parts/outcome.js";
import { Empty, Loaded, Notice } from "../parts/states.js";
import { Ago } from "../parts/time.js";
import { linkTo, type Route } from "../route.js";
import { isSameEnvironment, environmentOf, statusOf } from "../environment.js";
import { useAnswer, useSession } from "../session.js";
import { causeOf, count, duration, number, sentence } from "../words.js";
import { RunDiff } from "./run-diff.js";

/** Each minion in a diff costs the server two compiles, so a large fleet starts with a sample. */
const FIRST_SAMPLE = 100;

export function RunView({ query }: Route) {
  const environment = environmentOf(query);
  const history = useAnswer("runs", environment);
  const run = history.data?.runs.find((other) => String(other.run) === query.run);
  const status = statusOf(useSession().environments, environment);
  const holder = run && [status?.held?.run, status?.rollout?.run].includes(run.run) ? status : undefined;
  const isLost = run?.outcome === "lost";
  return (
    <>
      <Heading
        title={`Run ${query.run ?? ""}`}
        aside={
          <>
            {run && <Outcome run={run} />}
            <span class="muted">
              of <a href={linkTo("runs", environment)}>{describeEnvironment(environment)}</a>
            </span>
          </>
        }
      >
        {holder && <Orders environment={holder} />}
        <RevealButton />
      </Heading>
      <Loaded resource={history}>
        {() =>
          run ? (
            <>
              <Summary run={run} />
              {isLost ? (
                <Empty title="There is no diff">This run was lost, so it changed nothing.</Empty>
              ) : (
                <RunDiff
                  run={run.run}
                  environment={environment}
                  limit={Number(query.limit) || FIRST_SAMPLE}
                />
              )}
              <NewCauses run={run} environment={status ?? environment} isOpen={isLost} />
            </>
          ) : (
            <Empty title="This run is not in the history">
              It may be under way, or older than the runs that are kept.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}

function Summary({ run }: { readonly run: Run }) {
  const counts = Object.entries({ Recompiled: run.recompiled, Changed: run.changed, Failed: run.failed });
  return (
    <div class="card padded stack">
      <div>
        <Commits {...run} />
        <p class="muted">Cause: {causeOf(run.cause)}</p>
      </div>
      {run.reason && <Notice tone="warn">{sentence(run.reason)}</Notice>}
      <dl class="figures">
        {counts.map(
          ([name, value]) =>
            value !== undefined && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{number(value)}</dd>
              </div>
            ),
        )}
        <div>
          <dt>Duration</dt>
          <dd>{duration(run.durationMs)}</dd>
        </div>
        <div>
          <dt>Started</dt>
          <dd>
            <Ago time={run.startedAt} />
          </dd>
        </div>
      </dl>
    </div>
  );
}

/** What the run recorded, which stays when its diff can no longer be had. */
function NewCauses({
  run,
  environment,
  isOpen,
}: {
  readonly run: Run;
  readonly environment: Environment;
  readonly isOpen: boolean;
}) {
  const report = useAnswer("failures", { ...environmentOf(environment), history: true });
  return (
    <Loaded resource={report}>
      {({ failures }) => {
        const causes = failures.filter(
          (failure) =>
            isSameEnvironment(failure, environment) && failure.since.run === run.run && failure.count > 0,
        );
        if (causes.length === 0) return null;
        return (
          <details open={isOpen}>
            <summary>{count(causes.length, "failure report")} first seen in this run</summary>
            <div class="card">
              <FailureReports failures={causes} />
            </div>
          </details>
        );
      }}
    </Loaded>
  );
}
