import type { Redis } from "ioredis";
import { describeScope, scopeNamed } from "../store/keys.js";
import { type ScopeView, viewScope } from "../store/scopes.js";
import { UsageError } from "../values/usage-error.js";

/** An operator asked for something that cannot be done. The message is for them. */
export class Refusal extends UsageError {
  constructor(
    readonly kind: "missing" | "conflict" | "busy" | "unavailable",
    message: string,
  ) {
    super(message);
  }
}

export type PublishedView = ScopeView & { readonly published: NonNullable<ScopeView["published"]> };

export async function viewPublished(redis: Redis, scope: string): Promise<PublishedView> {
  const view = await viewScope(redis, scope);
  const { published } = view;
  if (published) return { ...view, published };
  throw new Refusal("missing", `nothing is published for ${describeScope(scopeNamed(scope))}`);
}

export function noSuchMinion(scope: string, minion: string): Refusal {
  return new Refusal(
    "missing",
    `${describeScope(scopeNamed(scope))} has no minion ${JSON.stringify(minion)}`,
  );
}
