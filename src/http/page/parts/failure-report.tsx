import type { Failure } from "../answers.js";
import { linkTo } from "../route.js";
import { environmentOf } from "../environment.js";
import { count } from "../words.js";
import { Command } from "./command.js";
import { CommitLine } from "./commits.js";
import { DiagnosticBody, DiagnosticTitle } from "./diagnostic.js";
import { MinionList } from "./minion-list.js";
import { Badge } from "./states.js";
import { Ago } from "./time.js";

export function causeKey({
  error: { code, file, line, column, message, check },
  severity,
  held,
}: Failure): string {
  return JSON.stringify([code, file, line, column, message, check?.name, severity, held]);
}

export function FailureReports({ failures }: { readonly failures: readonly Failure[] }) {
  return (
    <>
      {failures.map((failure) => (
        <FailureReport key={`${causeKey(failure)} ${failure.since.at}`} failure={failure} />
      ))}
    </>
  );
}

function FailureReport({ failure }: { readonly failure: Failure }) {
  const { error, minions, severity, held, since, otherMessages = [], reproduce } = failure;
  const tone = severity === "warning" ? "warn" : "bad";
  return (
    <article class={`padded stack close ${tone}`} data-item tabindex={-1}>
      <div class="row">
        <DiagnosticTitle diagnostic={error} />
        <div class="row end">
          {severity === "warning" && <Badge tone="warn">warning</Badge>}
          {held && <Badge tone="warn">held, not published</Badge>}
          {failure.count > 0 && <Badge tone={tone}>{count(failure.count, "minion")}</Badge>}
        </div>
      </div>
      <DiagnosticBody diagnostic={error} />
      {otherMessages.map((message) => (
        <p key={message} class="muted">
          for other minions: {message}
        </p>
      ))}
      <dl class="facts">
        {since.commit && (
          <>
            <dt>Brought by</dt>
            <dd>
              <CommitLine {...since.commit} />
            </dd>
          </>
        )}
        {minions.length > 0 && (
          <>
            <dt>Minions</dt>
            <dd>
              <MinionList minions={minions} total={failure.count} environment={failure} />
            </dd>
          </>
        )}
        <dt>Since</dt>
        <dd>
          {minions.length > 0 && (
            <>
              <a href={linkTo("run", { run: since.run, ...environmentOf(failure) })}>run {since.run}</a>,{" "}
            </>
          )}
          <Ago time={since.at} />
        </dd>
        {reproduce && (
          <>
            <dt>Reproduce</dt>
            <dd>
              <Command text={reproduce} />
            </dd>
          </>
        )}
      </dl>
    </article>
  );
}
