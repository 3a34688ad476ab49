import { describeEnvironment, environmentName } from "../../../store/keys.js";
import type { EnvironmentStatus } from "../answers.js";
import { Commits } from "../parts/commits.js";
import { EnvironmentCard } from "../parts/environment-card.js";
import { causeKey, FailureReports } from "../parts/failure-report.js";
import { Heading } from "../parts/heading.js";
import { Empty, LoadError, Notice } from "../parts/states.js";
import { Ago } from "../parts/time.js";
import { linkTo } from "../route.js";
import { isSameEnvironment, environmentOf, worstFirst } from "../environment.js";
import { useAnswer, useSession } from "../session.js";
import { number } from "../words.js";

/** The first screen: the environment in most trouble comes first, with its worst cause and its buttons. */
export function EnvironmentsView() {
  const { environments, problems } = useSession();
  const report = useAnswer("failures", {});
  const failures = (report.data?.failures ?? []).toSorted(
    (a, b) => b.count - a.count || b.since.at - a.since.at,
  );
  const cards = worstFirst(environments).map((environment) => ({
    environment,
    // A failed fetch has no minions, and the card says it as its reason for being stale.
    causes: failures.filter((failure) => failure.count > 0 && isSameEnvironment(failure, environment)),
  }));
  return (
    <>
      <Heading title="Environments" />
      <LoadError resource={report} />
      {problems.map(({ host, pid, reason }, index) => (
        <Notice key={index} tone="warn">
          <span>
            <strong>
              Problem in process {pid} on {host}:
            </strong>{" "}
            {reason}
          </span>
        </Notice>
      ))}
      {cards.map(({ environment, causes }, index) => {
        const [worst] = causes;
        const earlier =
          worst &&
          cards.slice(0, index).find(({ causes: [other] }) => other && causeKey(other) === causeKey(worst));
        return (
          <EnvironmentCard
            key={environmentName(environment)}
            environment={environment}
            summary={<Summary environment={environment} />}
          >
            {worst && !earlier && <FailureReports failures={[worst]} />}
            {(earlier || causes.length > 1) && (
              <p class="padded row wide">
                {earlier && <span>The same cause as in {describeEnvironment(earlier.environment)}</span>}
                <a href={linkTo("failures", environmentOf(environment))}>
                  {causes.length > 1 ? `See all ${causes.length} causes` : "See the report"}
                </a>
              </p>
            )}
          </EnvironmentCard>
        );
      })}
      {environments.length === 0 && (
        <Empty title="Nothing has been published yet">The first run appears here when it starts.</Empty>
      )}
    </>
  );
}

function Summary({ environment }: { readonly environment: EnvironmentStatus }) {
  const { compiled, failed, excused, pending, run, publishedAt, checkedAt } = environment;
  const query = environmentOf(environment);
  return (
    <div class="row wide">
      <div>
        <Commits {...environment} />
      </div>
      <p class="end muted">
        <a href={linkTo("minions", { ...query, status: "ok" })}>{number(compiled)} compiled</a>,{" "}
        <a href={linkTo("minions", { ...query, status: "failed" })}>{number(failed)} failed</a>
        {excused > 0 && `, ${number(excused)} that fail here and ask elsewhere`}
        {pending > 0 && `, ${number(pending)} pending`}
        {publishedAt && (
          <>
            {" · "}
            <a href={linkTo("run", { run, ...query })}>run {run}</a> published <Ago time={publishedAt} />
          </>
        )}
        {checkedAt && (
          <>
            , checked <Ago time={checkedAt} />
          </>
        )}
      </p>
    </div>
  );
}
