import { environmentName } from "../../store/keys.js";
import type { EnvironmentStatus, Environment } from "./answers.js";
import type { Query, Route } from "./route.js";

/** Only the two names, for a link or a request. */
export function environmentOf({ pillarenv, saltenv }: Environment | Route["query"]): Environment & Query {
  return { pillarenv: pillarenv || null, saltenv: saltenv || null };
}

export function isSameEnvironment(left: Environment, right: Environment): boolean {
  return environmentName(left) === environmentName(right);
}

export function isDefault({ pillarenv, saltenv }: Environment): boolean {
  return pillarenv === null && saltenv === null;
}

export function environmentTitle({ pillarenv, saltenv }: Environment): string {
  return (pillarenv ?? "Default pillarenv") + (saltenv ? `, saltenv ${saltenv}` : "");
}

export function worstFirst(environments: readonly EnvironmentStatus[]): EnvironmentStatus[] {
  return environments.toSorted((a, b) => trouble(b) - trouble(a));
}

/** In minions. A stale environment affects all of them, though less than a failure does. */
function trouble({ failed, compiled, stale }: EnvironmentStatus): number {
  return failed + (stale === null ? 0 : (compiled + 1) / 2);
}

/** Of the environment that serves this name. */
export function statusOf(
  environments: readonly EnvironmentStatus[],
  name: Environment,
): EnvironmentStatus | undefined {
  return environments.find((status) =>
    [status, ...status.names].some((some) => isSameEnvironment(some, name)),
  );
}
