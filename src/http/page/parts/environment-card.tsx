import type { ComponentChildren } from "preact";
import type { EnvironmentStatus } from "../answers.js";
import { environmentTitle } from "../environment.js";
import { StateBadges, StateNotices } from "./environment-state.js";
import { Orders } from "./orders.js";

interface Props {
  readonly environment: EnvironmentStatus;
  readonly summary?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function EnvironmentCard({ environment, summary, children }: Props) {
  const aliases = [
    ...new Set(
      environment.names.flatMap(({ pillarenv }) =>
        pillarenv === null || pillarenv === environment.pillarenv ? [] : pillarenv,
      ),
    ),
  ];
  return (
    <section class="card" aria-label={environmentTitle(environment)}>
      <div class="padded stack close" data-item tabindex={-1}>
        <div class="row heading">
          <h2>{environmentTitle(environment)}</h2>
          {aliases.length > 0 && <span class="muted">and {aliases.join(", ")}</span>}
          <StateBadges environment={environment} />
          <div class="row end">
            <Orders environment={environment} />
          </div>
        </div>
        {summary}
        <StateNotices environment={environment} />
      </div>
      {children}
    </section>
  );
}
