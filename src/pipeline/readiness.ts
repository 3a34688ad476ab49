import { FORMAT, keys } from "../store/keys.js";
import type { Context } from "./setup.js";

/** Why this process would get no work, if it would not. It throws when Redis cannot be reached. */
export async function whyUnready({ redis, identity }: Context): Promise<string | undefined> {
  const [format, inForce] = await redis.hmget(keys.meta, "format", "identity");
  if (format && Number(format) !== FORMAT) return `Redis holds data in format ${format}: upgrade pillarline`;
  return inForce === identity ? undefined : "this process's config is not in force";
}
