import type { Routed } from "../release/release.js";
import { describeEnvironment, environmentNamed } from "../store/keys.js";
import { resolveName } from "../store/names.js";
import { type EnvironmentView, viewEnvironment } from "../store/view.js";
import { UsageError } from "../values/usage-error.js";
import type { Store } from "../store/store.js";

/** An operator asked for something that cannot be done. The message is for them. */
export class Refusal extends UsageError {
  constructor(
    readonly kind: "missing" | "conflict" | "busy" | "unavailable",
    message: string,
  ) {
    super(message);
  }
}

export type RoutedView = EnvironmentView & { readonly routed: Routed };

export function requireRouted(view: EnvironmentView): RoutedView {
  const { env, routed, environment } = view;
  if (routed) return { ...view, routed };
  const why = environment.stale === undefined ? "" : `: ${environment.stale}`;
  throw new Refusal(
    "missing",
    `nothing is published for ${describeEnvironment(environmentNamed(env))}${why}`,
  );
}

/** Of the environment that serves this name. */
export async function viewRouted(store: Store, name: string): Promise<RoutedView> {
  return requireRouted(await viewEnvironment(store, await resolveName(store, name)));
}

export function noSuchMinion(env: string, minion: string): Refusal {
  return new Refusal(
    "missing",
    `${describeEnvironment(environmentNamed(env))} has no minion ${JSON.stringify(minion)}`,
  );
}
