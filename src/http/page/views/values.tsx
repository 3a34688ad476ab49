import type { Environment } from "../answers.js";
import { environmentOf, statusOf } from "../environment.js";
import { EnvironmentPicker, Heading, RevealButton } from "../parts/heading.js";
import { MinionList } from "../parts/minion-list.js";
import { Empty, Loaded, Notice } from "../parts/states.js";
import { Value } from "../parts/value.js";
import { linkTo, type Route } from "../route.js";
import { useAnswer, useSession } from "../session.js";
import { count, number, sentence } from "../words.js";

const FIELDS = [
  ["key", "Key", "nginx:port"],
  ["glob", "Minions", "*"],
  ["target", "Compound target (optional)", "G@site:ams"],
] as const;

/** Who has which value at a key. */
export function ValuesView({ query }: Route) {
  const environment = environmentOf(query);
  const ask = (event: SubmitEvent) => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    const given = Object.fromEntries(FIELDS.map(([name]) => [name, (fields.get(name) as string).trim()]));
    location.assign(linkTo("values", { ...environment, ...given }));
  };
  return (
    <>
      <Heading title="Values">
        <EnvironmentPicker />
        <RevealButton />
      </Heading>
      <form key={JSON.stringify(query)} class="row question" onSubmit={ask}>
        {FIELDS.map(([name, label, placeholder]) => (
          <label key={name} class="field search">
            {label}
            <input
              name={name}
              defaultValue={query[name]}
              placeholder={placeholder}
              required={name === "key"}
              spellcheck={false}
              autocapitalize="off"
            />
          </label>
        ))}
        <button type="submit" class="primary">
          Group
        </button>
      </form>
      {query.key && <Groups query={query} environment={environment} />}
    </>
  );
}

function Groups({
  query: { key, glob, target },
  environment,
}: {
  readonly query: Route["query"];
  readonly environment: Environment;
}) {
  const { reveal, environments } = useSession();
  const answer = useAnswer("values", { key, glob, target, ...environment, reveal });
  const stale = statusOf(environments, environment)?.stale;
  return (
    <Loaded resource={answer}>
      {({ total, groups, without, failed, outdated }) => {
        const rest = Object.entries({
          "without the key": without,
          "with no pillar": failed,
          "counted by an earlier pillar": outdated,
        }).filter(([, minions]) => minions.length > 0);
        if (total + rest.length === 0) return <Empty title="No minion matches" />;
        return (
          <>
            {stale && (
              <Notice tone="warn">
                <span>
                  <strong>Stale.</strong> {sentence(stale)}
                </span>
              </Notice>
            )}
            <p class="muted" role="status">
              {count(total, "distinct value")}
              {total > groups.length && `, of which these are the ${number(groups.length)} most common`}
            </p>
            <div class="card">
              {groups.map(({ valueText, minions }) => (
                <article key={minions[0]} class="padded stack close" data-item tabindex={-1}>
                  <div class="row wide">
                    <h3>{count(minions.length, "minion")}</h3>
                    <Value text={valueText} />
                  </div>
                  <MinionList minions={minions} environment={environment} path={key} />
                </article>
              ))}
              {rest.map(([what, minions]) => (
                <article key={what} class="padded stack close" data-item tabindex={-1}>
                  <h3 class="muted">
                    {count(minions.length, "minion")} {what}
                  </h3>
                  <MinionList minions={minions} environment={environment} />
                </article>
              ))}
            </div>
          </>
        );
      }}
    </Loaded>
  );
}
