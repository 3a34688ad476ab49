import { useState } from "preact/hooks";
import type { DiffGroup, Environment } from "../answers.js";
import { DiagnosticBody, DiagnosticTitle } from "../parts/diagnostic.js";
import { MinionList } from "../parts/minion-list.js";
import { Badge, Empty, Loaded, Notice, type Tone } from "../parts/states.js";
import { Value } from "../parts/value.js";
import { amendRoute } from "../route.js";
import { useAnswer, useSession } from "../session.js";
import { count, number, short } from "../words.js";

type Difference = DiffGroup["changes"][number];

const STATUS_TONES: Readonly<Record<DiffGroup["status"], Tone>> = {
  "newly-failed": "bad",
  "fails-differently": "bad",
  "not-compared": "warn",
  changed: "info",
  fixed: "good",
};
const KIND_TONES: Readonly<Record<Difference["kind"], Tone>> = {
  added: "good",
  removed: "bad",
  changed: "warn",
  reordered: "plain",
};
const GROUPS_AT_ONCE = 20;
const KEYS_AT_ONCE = 50;

interface Props {
  readonly run: number;
  readonly environment: Environment;
  /** The most minions to compare. */
  readonly limit: number;
}

export function RunDiff({ run, environment, limit }: Props) {
  const { reveal } = useSession();
  // The server compiles both sides, which is too costly to repeat at each change of the status.
  const diff = useAnswer("runs/{run}/diff", { run, ...environment, limit, reveal }, "once");
  const [most, setMost] = useState(GROUPS_AT_ONCE);
  return (
    <>
      <h2>Diff</h2>
      <Loaded resource={diff} waiting={`Compiling up to ${count(limit, "minion")}, before and after…`}>
        {({ from, to, files, coverage, groups }) => (
          <>
            <p class="muted">
              {from.length > 0 && `From ${from.map(short).join(", ")} to ${to.map(short).join(", ")}. `}
              {files.length > 0 && `Files that differ: ${files.join(", ")}`}
            </p>
            {coverage.notes.length > 0 && (
              <Notice tone={coverage.complete ? "plain" : "warn"}>
                <span>{coverage.notes.join(" ")}</span>
                {!coverage.complete && coverage.compared === limit && (
                  <button type="button" onClick={() => amendRoute({ limit: limit * 5 })}>
                    Compare more
                  </button>
                )}
              </Notice>
            )}
            {groups.length === 0 && coverage.complete && coverage.notes.length === 0 && (
              <Empty title="No changes">This run changes no minion's pillar.</Empty>
            )}
            {groups.slice(0, most).map((group) => (
              <Group key={group.minions[0]} group={group} environment={environment} />
            ))}
            {groups.length > most && (
              <button type="button" onClick={() => setMost(most + GROUPS_AT_ONCE)}>
                Show more of the {count(groups.length, "group")}
              </button>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Group({ group, environment }: { readonly group: DiffGroup; readonly environment: Environment }) {
  const { status, minions, variants, changes, errors = [], warnings = [] } = group;
  return (
    <article class="card" data-item tabindex={-1}>
      <div class="padded stack close">
        <div class="row">
          <h3>{count(minions.length, "minion")}</h3>
          <Badge tone={STATUS_TONES[status]}>{status.replace("-", " ")}</Badge>
          {variants > 1 && <span class="muted">with {number(variants)} different sets of values</span>}
        </div>
        <MinionList minions={minions} environment={environment} />
      </div>
      {[...errors, ...warnings].map((diagnostic, index) => (
        <div
          key={index}
          class={`padded stack close ${index >= errors.length ? "warn" : status === "fixed" ? "plain" : "bad"}`}
        >
          <DiagnosticTitle diagnostic={diagnostic} />
          <DiagnosticBody diagnostic={diagnostic} />
        </div>
      ))}
      {changes.length > 0 && <Differences changes={changes} />}
    </article>
  );
}

function Differences({ changes }: { readonly changes: readonly Difference[] }) {
  const [most, setMost] = useState(KEYS_AT_ONCE);
  return (
    <div>
      <table class="differences folds">
        <thead>
          <tr>
            <th>Change</th>
            <th>Key</th>
            <th>Before</th>
            <th>After</th>
          </tr>
        </thead>
        <tbody>
          {changes.slice(0, most).map(({ kind, key, beforeText, afterText }, index) => (
            <tr key={index}>
              <td class={`toned ${KIND_TONES[kind]}`}>{kind}</td>
              <td>
                <code>{key}</code>
              </td>
              <td data-label="Before">{beforeText !== undefined && <Value text={beforeText} />}</td>
              <td data-label="After">{afterText !== undefined && <Value text={afterText} />}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {changes.length > most && (
        <p class="padded">
          <button type="button" onClick={() => setMost(most * 4)}>
            Show more of the {count(changes.length, "change")}
          </button>
        </p>
      )}
    </div>
  );
}
