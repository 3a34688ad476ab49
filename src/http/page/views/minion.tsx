import { useEffect, useState } from "preact/hooks";
import { environmentName } from "../../../store/keys.js";
import type { Diagnostic, PillarKey, Environment } from "../answers.js";
import { leaveSearch } from "../keyboard.js";
import { Sha } from "../parts/commits.js";
import { DiagnosticBody, DiagnosticTitle } from "../parts/diagnostic.js";
import { FailureReports } from "../parts/failure-report.js";
import { EnvironmentPicker, Heading, RevealButton } from "../parts/heading.js";
import { Badge, Empty, Healthy, Loaded, Notice } from "../parts/states.js";
import { Ago } from "../parts/time.js";
import { Value } from "../parts/value.js";
import { amendRoute, linkTo, type Route } from "../route.js";
import { isSameEnvironment, environmentOf, statusOf } from "../environment.js";
import { useAnswer, useSession } from "../session.js";
import { count, sentence } from "../words.js";
import { KeyExplanation } from "./explanation.js";

const STATUSES = {
  ok: <Healthy>compiled</Healthy>,
  failed: <Badge tone="bad">failed</Badge>,
  "last-good": <Badge tone="bad">failed, serving its last good pillar</Badge>,
  pending: <Badge tone="warn">pending</Badge>,
};
const KEYS_AT_ONCE = 1500;
const LOOKS_LIKE_ANOTHER_TYPE = /^(|[-+\d.e]*\d|True|False|None)$/;

export function MinionView({ query }: Route) {
  const { reveal } = useSession();
  const { id: minion = "", key } = query;
  const environment = environmentOf(query);
  const pillar = useAnswer("pillar", { minion, ...environment, reveal });
  return (
    <>
      <Heading
        title={minion}
        aside={
          pillar.data &&
          !pillar.error &&
          !pillar.isOverdue && (
            <div class="row">
              {STATUSES[pillar.data.status]}
              {pillar.data.commits.map((id) => (
                <Sha key={id} id={id} />
              ))}
            </div>
          )
        }
      >
        <EnvironmentPicker />
        <RevealButton />
      </Heading>
      <Loaded resource={pillar}>
        {({ status, stale, pending, outside, keys, errors, warnings }) => (
          <>
            {stale !== null && (
              <Notice tone="warn">
                <span>
                  <strong>Stale.</strong> {sentence(stale)}
                </span>
              </Notice>
            )}
            {pending && status !== "pending" && (
              <Notice tone="warn">
                <span>
                  <strong>Pending.</strong> This minion has new grains, which this result does not have yet.
                </span>
              </Notice>
            )}
            {status === "pending" && (
              <Notice tone="warn">
                <span>
                  <strong>Pending.</strong> {sentence(errors[0]?.message ?? "")}
                </span>
              </Notice>
            )}
            {outside && status !== "pending" && (
              <p class="muted">
                It has data from outside, which{" "}
                {outside.confirmedAt === null ? (
                  "has not been confirmed"
                ) : (
                  <>
                    was last confirmed <Ago time={outside.confirmedAt} />
                  </>
                )}
                .
              </p>
            )}
            {status !== "pending" && errors.length + warnings.length > 0 && (
              <Causes minion={minion} environment={environment} errors={errors} />
            )}
            {status === "failed" && <p class="muted">A minion that fails gets this error and no data.</p>}
            {status !== "failed" && status !== "pending" && keys.length === 0 && (
              <Empty title="This pillar is empty">No source gives this minion a key.</Empty>
            )}
            {keys.length > 0 && (
              <div class="columns">
                <Tree key={minion + environmentName(environment)} keys={keys} query={query} />
                <aside
                  class={`card explanation ${key === undefined ? "unused" : ""}`}
                  aria-label="Explanation"
                >
                  {key === undefined ? (
                    <Empty title="Choose a key to explain it">
                      See each file, line and commit that set it.
                    </Empty>
                  ) : (
                    <KeyExplanation minion={minion} path={key} environment={environment} />
                  )}
                </aside>
              </div>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

interface CausesProps {
  readonly minion: string;
  readonly environment: Environment;
  /** Its own. They are in no report if it asks only in other environments. */
  readonly errors: readonly Diagnostic[];
}

function Causes({ minion, environment, errors }: CausesProps) {
  const { reveal, environments } = useSession();
  const report = useAnswer("failures", { ...environment, minion, warnings: true, reveal });
  return (
    <Loaded resource={report}>
      {({ failures }) => {
        const here = failures.filter((failure) =>
          isSameEnvironment(failure, statusOf(environments, environment) ?? environment),
        );
        const isReported = here.some(
          ({ severity, held, count }) => severity === "error" && !held && count > 0,
        );
        return (
          <div class="card">
            {(isReported ? [] : errors).map((error, index) => (
              <div key={index} class="padded stack close bad">
                <DiagnosticTitle diagnostic={error} />
                <DiagnosticBody diagnostic={error} />
              </div>
            ))}
            <FailureReports failures={here} />
          </div>
        );
      }}
    </Loaded>
  );
}

function Tree({ keys, query }: { readonly keys: readonly PillarKey[]; readonly query: Route["query"] }) {
  const [wanted, setMost] = useState(KEYS_AT_ONCE);
  // A shared link can name a key far down the pillar.
  useEffect(() => {
    document.querySelector(".tree [aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [query.key]);
  const matching = keysMatching(keys, query.find ?? "");
  const most = Math.max(wanted, matching.findIndex(({ key }) => key === query.key) + 1);
  return (
    <section class="card tree" aria-label="Pillar">
      <input
        type="search"
        aria-label="Find a key"
        placeholder="Find a key"
        spellcheck={false}
        value={query.find ?? ""}
        onInput={(event) => amendRoute({ find: event.currentTarget.value })}
        onKeyDown={leaveSearch}
      />
      <ul>
        {matching.slice(0, most).map(({ key, name, nameType, depth, type, size, text }, index) => (
          <li key={index} class="entry" style={{ "--depth": depth }}>
            <a
              data-item
              href={linkTo("minion", { ...query, key })}
              aria-current={key === query.key ? "true" : undefined}
            >
              {nameType === "str" && LOOKS_LIKE_ANOTHER_TYPE.test(name) ? JSON.stringify(name) : name}
            </a>
            <span class="muted">: </span>
            {text !== undefined && <Value text={text} />}
            {size === 0 && (type === "dict" ? "{}" : "[]")}
          </li>
        ))}
      </ul>
      {matching.length === 0 && <Empty title="No key matches" />}
      {matching.length > most && (
        <button type="button" onClick={() => setMost(most * 2)}>
          Show more of the {count(matching.length, "key")}
        </button>
      )}
    </section>
  );
}

/** Those whose path holds the text, and the keys that lead to them. */
function keysMatching(keys: readonly PillarKey[], text: string): PillarKey[] {
  const wanted = text.trim().toLowerCase();
  let keptDepth = 0;
  return keys
    .toReversed()
    .filter(({ key, depth }) => {
      const isKept = depth < keptDepth || key.toLowerCase().includes(wanted);
      if (isKept) keptDepth = depth;
      return isKept;
    })
    .reverse();
}
