import { identityInForce } from "../store/signals.js";
import type { Context } from "./setup.js";

/** Why this process would get no work, if it would not. It throws when Redis cannot be reached. */
export async function whyUnready({ redis, identity }: Context): Promise<string | undefined> {
  return (await identityInForce(redis)) === identity ? undefined : "this process's config is not in force";
}
