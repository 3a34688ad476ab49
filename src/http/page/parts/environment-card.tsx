import type { ComponentChildren } from "preact";
import { describeEnvironment } from "../../../store/keys.js";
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
  return (
    <section class="card" aria-label={environmentTitle(environment)}>
      <div class="padded stack close" data-item tabindex={-1}>
        <div class="row heading">
          <h2>{environmentTitle(environment)}</h2>
          <StateBadges environment={environment} />
          <div class="row end">
            <Orders environment={environment} />
          </div>
        </div>
        {environment.names.length > 0 && (
          <p class="muted">Also serves {environment.names.map(describeEnvironment).join("; ")}</p>
        )}
        {summary}
        <StateNotices environment={environment} />
      </div>
      {children}
    </section>
  );
}
