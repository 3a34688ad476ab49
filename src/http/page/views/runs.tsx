import type { Run, Environment } from "../answers.js";
import { Commits } from "../parts/commits.js";
import { StateNotices } from "../parts/environment-state.js";
import { EnvironmentPicker, Heading } from "../parts/heading.js";
import { OUTCOME_TONES, Outcome } from "../parts/outcome.js";
import { Plot } from "../parts/plot.js";
import { Empty, Loaded } from "../parts/states.js";
import { Ago } from "../parts/time.js";
import { linkTo, type Route } from "../route.js";
import { environmentOf, statusOf } from "../environment.js";
import { useAnswer, useSession } from "../session.js";
import { duration, number } from "../words.js";

const MOST_BARS = 60;

export function RunsView({ query }: Route) {
  const environment = environmentOf(query);
  const status = statusOf(useSession().environments, environment);
  const history = useAnswer("runs", environment);
  return (
    <>
      <Heading title="Runs">
        <EnvironmentPicker />
      </Heading>
      {status && <StateNotices environment={status} />}
      <Loaded resource={history}>
        {({ runs }) =>
          runs.length === 0 ? (
            <Empty title="No runs yet">
              A run starts when a source, the config or the inventory changes.
            </Empty>
          ) : (
            <>
              <Plots runs={runs} environment={environment} />
              <RunTable runs={runs} environment={environment} />
            </>
          )
        }
      </Loaded>
    </>
  );
}

interface Props {
  readonly runs: readonly Run[];
  readonly environment: Environment;
}

function Plots({ runs, environment }: Props) {
  const recent = runs.slice(0, MOST_BARS).reverse();
  const bar = ({ run }: Run) => ({ name: `run ${run}`, link: linkTo("run", { run, ...environment }) });
  const tone = ({ outcome }: Run, usual: "info" | "bad" | "plain") =>
    outcome === "published" ? usual : OUTCOME_TONES[outcome];
  return (
    <div class="columns">
      <Plot
        title="Duration"
        format={duration}
        bars={recent.map((run) => ({ ...bar(run), value: run.durationMs, tone: tone(run, "info") }))}
      />
      <Plot
        title="Failed minions"
        format={number}
        bars={recent.map((run) => ({
          ...bar(run),
          value: run.failed ?? 0,
          tone: tone(run, run.failed ? "bad" : "plain"),
        }))}
      />
    </div>
  );
}

function RunTable({ runs, environment }: Props) {
  const figure = (value: number | undefined) => (value === undefined ? "–" : number(value));
  return (
    <div class="card scrolls">
      <table class="roomy folds">
        <thead>
          <tr>
            <th>Run</th>
            <th>Outcome</th>
            <th>Cause</th>
            <th>Commit</th>
            {["Recompiled", "Changed", "Failed", "Duration", "Started"].map((name) => (
              <th key={name} class="numeric tight">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {runs.map((run) => (
            <tr key={run.run}>
              <td class="tight">
                <a data-item href={linkTo("run", { run: run.run, ...environment })}>
                  Run {run.run}
                </a>
              </td>
              <td class="tight">
                <Outcome run={run} />
              </td>
              <td class="tight">{run.cause ?? "–"}</td>
              <td data-label="Commit">
                <div>
                  <Commits {...run} />
                  {run.reason && <p class="muted">{run.reason}</p>}
                </div>
              </td>
              <td class="numeric" data-label="Recompiled">
                {figure(run.recompiled)}
              </td>
              <td class="numeric" data-label="Changed">
                {figure(run.changed)}
              </td>
              <td class={run.failed ? "numeric bad toned" : "numeric"} data-label="Failed">
                {figure(run.failed)}
              </td>
              <td class="numeric" data-label="Duration">
                {duration(run.durationMs)}
              </td>
              <td class="numeric muted" data-label="Started">
                <Ago time={run.startedAt} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
