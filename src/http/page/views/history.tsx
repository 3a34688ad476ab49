import { environmentOf } from "../environment.js";
import { CommitLine, Commits } from "../parts/commits.js";
import { Heading, RevealButton } from "../parts/heading.js";
import { Badge, Empty, Loaded } from "../parts/states.js";
import { Ago } from "../parts/time.js";
import { Value } from "../parts/value.js";
import { linkTo, type Route } from "../route.js";
import { useAnswer, useSession } from "../session.js";
import { causeOf, place } from "../words.js";

/** The runs that set or changed one key of a minion. */
export function HistoryView({ query }: Route) {
  const { minion = "", key = "" } = query;
  const environment = environmentOf(query);
  const history = useAnswer("history", { minion, key, ...environment, reveal: useSession().reveal });
  return (
    <>
      <Heading
        title={`History of ${key}`}
        aside={
          <span class="muted">
            on <a href={linkTo("minion", { id: minion, key, ...environment })}>{minion}</a>
          </span>
        }
      >
        <RevealButton />
      </Heading>
      <Loaded resource={history} waiting="Compiling the minion as it was…">
        {({ changes }) =>
          changes.length === 0 ? (
            <Empty title="No run that is kept has set or changed this key" />
          ) : (
            <div class="card">
              {changes.map(
                ({
                  run,
                  cause,
                  startedAt,
                  change,
                  newGrains,
                  inexact,
                  writtenIn,
                  file,
                  line,
                  beforeText,
                  afterText,
                  ...commits
                }) => (
                  <article key={`${run} ${cause}`} class="padded stack close" data-item tabindex={-1}>
                    <div class="row">
                      <h3>
                        <a href={linkTo("run", { run, ...environment })}>
                          {cause === "request" ? "After run" : "Run"} {run}
                        </a>
                      </h3>
                      <Badge tone={change === "unknown" ? "warn" : "info"}>{change}</Badge>
                      <span class="muted">
                        {cause === "request"
                          ? "a request with new grains or outside answers"
                          : causeOf(cause)}
                        {newGrains && ", with new grains"}
                        {startedAt && (
                          <>
                            , <Ago time={startedAt} />
                          </>
                        )}
                      </span>
                    </div>
                    {change === "unknown" && (
                      <p>It may have changed this key, whose value then cannot be had again.</p>
                    )}
                    {inexact && (
                      <p>
                        The pillar reads the clock, randomness or Python, so these values may not be those of
                        that time.
                      </p>
                    )}
                    <dl class="facts">
                      {Object.entries({
                        Before: beforeText !== undefined && <Value text={beforeText} />,
                        After: afterText !== undefined && <Value text={afterText} />,
                        "Set at": file !== null && <code>{place({ file, line })}</code>,
                        "Written in": writtenIn && <CommitLine {...writtenIn} />,
                        "As of": commits.commits.some((id) => id !== writtenIn?.id) && (
                          <Commits {...commits} />
                        ),
                      }).map(
                        ([name, fact]) => fact && [<dt key="name">{name}</dt>, <dd key="fact">{fact}</dd>],
                      )}
                    </dl>
                  </article>
                ),
              )}
            </div>
          )
        }
      </Loaded>
    </>
  );
}
