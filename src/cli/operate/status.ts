import { describeEnvironment } from "../../store/keys.js";
import type { Commit } from "../../store/reporting/commits.js";
import type { RolloutStatus } from "../../store/reporting/rollouts.js";
import { type EnvironmentStatus, readStatus, type Status } from "../../store/reporting/status.js";
import type { PrintFlags } from "../commands/options.js";
import { withStore } from "../redis.js";
import { harmless } from "../terminal/report.js";

export async function status(flags: PrintFlags): Promise<void> {
  printStatus(await withStore(flags, readStatus), flags.format);
}

/** Also sets the exit code: 1 if a minion has failed, an environment is stale, or there is none. */
export function printStatus(status: Status, format: string): void {
  const { environments, problems } = status;
  if (format === "json") console.log(JSON.stringify(status));
  else
    console.log(
      [
        environments.map(formatEnvironment).join("\n") || "Nothing has been published to this Redis.",
        ...problems.map(({ host, pid, reason }) =>
          harmless(`PROBLEM in process ${pid} on ${host}: ${reason}`),
        ),
      ].join("\n"),
    );
  if (environments.length === 0 || environments.some(({ failed, stale }) => failed > 0 || stale !== null))
    process.exitCode = 1;
}

export function formatEnvironment(environment: EnvironmentStatus): string {
  const { commits, compiled, failed, pending, recompiled, run, publishedAt, checkedAt, stale, staleSeconds } =
    environment;
  const place = commits.length > 0 ? ` at ${commits.map((commit) => commit.slice(0, 7)).join(", ")}` : "";
  const lines = [
    `${describeEnvironment(environment)}${place}: ${compiled} compiled, ${failed} failed${pending > 0 ? `, ${pending} pending` : ""}`,
  ];
  if (run !== null)
    lines.push(
      `  run ${run} recompiled ${recompiled}, published ${publishedAt}, checked ${checkedAt ?? "never"}`,
    );
  const { pin, progress, commitDetails } = environment;
  lines.push(...commitDetails.map((commit) => `  ${formatCommit(commit)}`));
  if (environment.excused > 0)
    lines.push(`  ${environment.excused} more fail here, and ask only in other environments`);
  if (progress) lines.push(`  run ${progress.run} has compiled ${progress.done} of ${progress.total}`);
  if (environment.rollout) lines.push(...formatRollout(environment.rollout));
  if (pin) {
    const what = `${pin.action === "pin" ? "PINNED" : "ROLLED BACK"} by ${pin.actor} at ${pin.at}`;
    lines.push(
      `  ${what}${pin.reason === null ? "" : ` (${pin.reason})`}: pushes wait for "pillarline unpin"`,
    );
  }
  if (stale !== null) lines.push(`  STALE${staleSeconds === null ? "" : ` for ${staleSeconds} s`}: ${stale}`);
  return lines.map(harmless).join("\n");
}

function formatRollout(rollout: RolloutStatus): string[] {
  const {
    run,
    stage,
    commits,
    commitDetails,
    minions,
    waiting,
    secondsLeft,
    waitsForStates,
    unfetched,
    states,
  } = rollout;
  const place = commits.length > 0 ? ` at ${commits.map((commit) => commit.slice(0, 7)).join(", ")}` : "";
  const timed = [
    ...(secondsLeft ? [`in ${secondsLeft} s`] : []),
    ...(waitsForStates ? ["once its minions have run their states"] : []),
  ];
  const next =
    secondsLeft === null
      ? 'It waits for "pillarline promote"'
      : `It moves on ${timed.join(", and ") || "now"}`;
  return [
    `  ROLLING OUT run ${run}${place}, in stage ${stage}: ${minions} of ${minions + waiting} minions have it. ${next}`,
    ...commitDetails.map((commit) => `    ${formatCommit(commit)}`),
    `    ${unfetched} have yet to fetch it. State runs: ${states.passed} passed, ${states.regressed} newly fail, ` +
      `${states.failing + states.failed} fail otherwise, ${states.silent} not heard of`,
  ];
}

export function formatCommit({ id, author, subject }: Commit): string {
  return `${id.slice(0, 7)} by ${author}: ${subject}`;
}
