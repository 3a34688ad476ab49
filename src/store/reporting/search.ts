import { globMatcher, hasWildcard } from "../../values/fnmatch.js";
import { listPublished, readFolding } from "../fleet.js";
import { readErrorIds } from "./failures.js";
import { keys } from "../keys.js";
import { resolveName } from "../names.js";
import { scanSet } from "../scan.js";
import type { Store } from "../store.js";

type Status = "ok" | "failed" | "pending";

export interface Search {
  /** Part of an id, or a glob, in any case. */
  readonly search: string;
  readonly status?: Status | undefined;
  readonly offset: number;
  readonly limit: number;
}

/** It reads only ids, which takes a few milliseconds for 10,000. */
export async function searchMinions(
  store: Store,
  name: string,
  { search, status, offset, limit }: Search,
): Promise<{ total: number; minions: { id: string; status: Status }[] }> {
  const env = await resolveName(store, name);
  const ids = await listPublished(store, env);
  const failed = await readErrorIds(store, env, await readFolding(store, env), "errors");
  const awaiting = new Set(await scanSet(store, keys.of(env, "awaiting")));
  const excused = new Set(await scanSet(store, keys.of(env, "excused")));
  const statusOf = (id: string): Status =>
    failed.has(id) || excused.has(id) ? "failed" : awaiting.has(id) ? "pending" : "ok";
  const part = search.trim().toLowerCase();
  const isMatch = hasWildcard(part) ? globMatcher(part) : (id: string) => id.includes(part);
  const matches = (id: string) => isMatch(id.toLowerCase());
  const found = ids.filter((id) => matches(id) && (status === undefined || statusOf(id) === status)).sort();
  return {
    total: found.length,
    minions: found.slice(offset, offset + limit).map((id) => ({ id, status: statusOf(id) })),
  };
}
