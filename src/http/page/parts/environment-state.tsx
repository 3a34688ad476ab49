import type { EnvironmentStatus } from "../answers.js";
import { linkTo } from "../route.js";
import { environmentOf } from "../environment.js";
import { age, count, number, sentence, short } from "../words.js";
import { RolloutSummary } from "./rollout.js";
import { Badge, Healthy, Notice } from "./states.js";
import { Ago } from "./time.js";

interface Props {
  readonly environment: EnvironmentStatus;
}

export function StateBadges({ environment: { failed, stale, held, pin, rollout, onDemand } }: Props) {
  return (
    <>
      {failed === 0 && stale === null && !rollout && <Healthy>ok</Healthy>}
      {rollout && <Badge tone="info">rolling out</Badge>}
      {failed > 0 && <Badge tone="bad">{number(failed)} failed</Badge>}
      {held && <Badge tone="warn">{held.released ? "released, not yet published" : "held"}</Badge>}
      {stale !== null && <Badge tone="warn">stale</Badge>}
      {pin && <Badge tone="info">pinned</Badge>}
      {onDemand && <Badge tone="plain">on demand</Badge>}
    </>
  );
}

/** Why the environment may not have the newest commit, and the run under way. */
export function StateNotices({ environment }: Props) {
  const { stale, staleSeconds, held, pin } = environment;
  return (
    <>
      <Progress environment={environment} />
      <RolloutSummary environment={environment} />
      {held?.released && (
        <Notice tone="info">
          Run {held.run} has been released, and is published as soon as that can be done.
        </Notice>
      )}
      {stale !== null && (
        <Notice tone="warn">
          <span>
            <strong>Stale{staleSeconds !== null && ` for ${age(staleSeconds)}`}.</strong> {sentence(stale)}{" "}
            {held && (
              <a href={linkTo("run", { run: held.run, ...environmentOf(environment) })}>
                See what it would change
              </a>
            )}
          </span>
        </Notice>
      )}
      {pin && (
        <Notice tone="info">
          <span>
            <strong>
              {pin.action === "rollback" ? "Rolled back" : "Pinned"}
              {pin.commits.length > 0 && ` to ${pin.commits.map(short).join(", ")}`}
            </strong>{" "}
            by {pin.actor}, <Ago time={pin.at} />
            {pin.reason ? `: “${pin.reason}”.` : "."} No push is published until it is unpinned.
          </span>
        </Notice>
      )}
    </>
  );
}

function Progress({ environment: { progress } }: Props) {
  if (!progress) return null;
  const { run, done, total } = progress;
  return (
    <label class="row wide">
      <strong>Run {run}</strong>
      <progress value={done} max={Math.max(1, total)} />
      <span class="muted">
        {number(done)} of {count(total, "minion")}
      </span>
    </label>
  );
}
