import type { EnvironmentStatus } from "../answers.js";
import { environmentOf } from "../environment.js";
import { linkTo } from "../route.js";
import { age, count, number } from "../words.js";
import { Commits } from "./commits.js";
import { Badge, type Tone } from "./states.js";

type Rollout = NonNullable<EnvironmentStatus["rollout"]>;

export const STATES: Readonly<Record<keyof Rollout["states"], readonly [words: string, tone: Tone]>> = {
  regressed: ["failed, and passed before", "bad"],
  failed: ["failed", "bad"],
  failing: ["failed, as before", "warn"],
  passed: ["passed", "good"],
  silent: ["not run yet", "plain"],
};

/** The rollout under way, if there is one. */
export function RolloutSummary({ environment }: { readonly environment: EnvironmentStatus }) {
  const { rollout } = environment;
  if (!rollout) return null;
  const { run, stage, stages, minions, waiting, unfetched, states } = rollout;
  const query = environmentOf(environment);
  return (
    <section class="rollout stack close info" aria-label="Rollout">
      <div class="row wide">
        <strong class="toned">
          Stage {stages.findIndex((some) => some.stage === stage) + 1} of {stages.length + 1}
        </strong>
        <progress value={minions} max={minions + waiting} aria-label="Minions with the release" />
        <span class="muted">{describeWait(rollout)}</span>
      </div>
      <div>
        <Commits {...rollout} />
      </div>
      <div class="row wide">
        <span>
          <a href={linkTo("rollout", query)}>
            On {number(minions)} of {count(minions + waiting, "minion")}
          </a>{" "}
          that <a href={linkTo("run", { run, ...query })}>run {run}</a> changes
          {unfetched > 0 && `, and ${number(unfetched)} yet to fetch it`}
        </span>
        <span class="row end">
          <span class="muted">States:</span>
          {Object.entries(STATES).map(([name, [words, tone]]) => {
            const many = states[name as keyof typeof STATES];
            return (
              many > 0 && (
                <Badge key={name} tone={tone}>
                  {number(many)} {words}
                </Badge>
              )
            );
          })}
        </span>
      </div>
    </section>
  );
}

function describeWait({ secondsLeft, overdueSeconds, waitsForStates }: Rollout): string {
  if (secondsLeft === null) return `Waiting ${age(overdueSeconds)} for Promote`;
  if (secondsLeft > 0) return `${age(secondsLeft)} left`;
  return waitsForStates ? `Waiting ${age(overdueSeconds)} for states to pass` : "Moving on";
}
