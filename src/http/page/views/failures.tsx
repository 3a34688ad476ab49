import { environmentName } from "../../../store/keys.js";
import { EnvironmentCard } from "../parts/environment-card.js";
import { FailureReports } from "../parts/failure-report.js";
import { EnvironmentPicker, Heading, RevealButton } from "../parts/heading.js";
import { Empty, Loaded, Notice } from "../parts/states.js";
import { amendRoute, linkTo, type Route } from "../route.js";
import { isDefault, isSameEnvironment, environmentOf, statusOf, worstFirst } from "../environment.js";
import { useAnswer, useSession } from "../session.js";

export function FailuresView({ query }: Route) {
  const { environments, reveal } = useSession();
  const chosen = environmentOf(query);
  const { minion } = query;
  const [warnings, history] = [Boolean(query.warnings), Boolean(query.history)];
  const report = useAnswer("failures", { ...chosen, minion, warnings, history, reveal: reveal && !history });
  const option = (name: string, label: string) => (
    <label class="option">
      <input
        type="checkbox"
        checked={Boolean(query[name])}
        onChange={(event) => amendRoute({ [name]: event.currentTarget.checked })}
      />
      {label}
    </label>
  );

  return (
    <>
      <Heading title="Failures">
        {option("warnings", "Warnings")}
        {option("history", "History")}
        <EnvironmentPicker orAll />
        {!history && <RevealButton />}
      </Heading>
      {history && (
        <Notice tone="plain">
          Each cause as it first appeared, newest first. It may have been fixed since.
        </Notice>
      )}
      {minion && (
        <Notice tone="plain">
          <span>
            Only the causes that affect <a href={linkTo("minion", { id: minion, ...chosen })}>{minion}</a>
          </span>
          <a href={linkTo("failures", { ...query, minion: null })}>Show every minion</a>
        </Notice>
      )}
      <Loaded resource={report}>
        {({ failures }) => {
          const sections = worstFirst(environments)
            .filter((environment) => isDefault(chosen) || environment === statusOf(environments, chosen))
            .map((environment) => ({
              environment,
              causes: failures.filter((failure) => isSameEnvironment(failure, environment)),
            }))
            .filter(({ environment, causes }) => causes.length > 0 || environment.stale !== null);
          if (sections.length === 0)
            return (
              <Empty title="No failures">
                {!history && "History lists the causes that have been fixed."}
              </Empty>
            );
          return sections.map(({ environment, causes }) => (
            <EnvironmentCard key={environmentName(environment)} environment={environment}>
              <FailureReports failures={causes} />
            </EnvironmentCard>
          ));
        }}
      </Loaded>
    </>
  );
}
