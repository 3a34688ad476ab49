// Which of the service's minions a compound target matches.
import type { MatchSubject } from "../salt/context.js";
import { compileTarget } from "../salt/matchers/target.js";
import { readMinions } from "../store/inventory.js";
import { readRecords } from "../store/read-records.js";
import { chunks } from "../store/redis/commands.js";
import type { Store } from "../store/store.js";
import { withEntries } from "../values/copy.js";
import { Dict } from "../values/dict.js";
import { RenderError } from "../values/errors.js";
import { decodeLazily } from "../values/json/lazy-dict.js";
import { DEFAULT_LIMITS, meter } from "../values/meter.js";
import { Refusal } from "./refusal.js";

export interface Search {
  /** Whose pillars the target may ask about. */
  readonly env: string;
  readonly target: string;
  readonly nodegroups: Dict;
  readonly hidesPillar?: boolean;
}

const MINIONS_AT_ONCE = 200;

/** Throws a `RenderError` for a target that cannot be used. */
export async function findMatching(
  store: Store,
  { env, target, nodegroups, hidesPillar }: Search,
  among: readonly string[],
): Promise<string[]> {
  const matches = meter.run(DEFAULT_LIMITS, () => compileTarget(target, "compound", nodegroups));
  const warn: MatchSubject["warn"] = (code, message) => {
    throw new RenderError(code, message);
  };
  const mayRead = (engines: RegExp) =>
    engines.test(target) || (target.includes("N@") && engines.test(JSON.stringify(nodegroups.entries())));
  const [needsGrains, needsPillar] = [mayRead(/[GPS].?@/), mayRead(/[IJ].?@/)];
  if (needsPillar && hidesPillar)
    throw new RenderError("invalid-target", "it asks about the pillar, which takes a reveal");
  const found: string[] = [];
  for (const ids of chunks(among, MINIONS_AT_ONCE)) {
    const known = new Map(
      (await readMinions(store, needsGrains ? ids : [])).map(({ id, grains }) => [id, grains]),
    );
    const records = needsPillar ? (await readRecords(store, env, ids)).records : [];
    for (const [n, id] of ids.entries()) {
      const grains = needsGrains ? withEntries(decodeLazily(known.get(id) ?? "{}"), { id }) : new Dict();
      const subject = { minionId: () => id, grains, pillar: decodeLazily(records[n]?.pillar ?? "{}"), warn };
      if (meter.run(DEFAULT_LIMITS, () => matches(subject))) found.push(id);
    }
  }
  return found;
}

/** The same, for an operator's target. */
export function matchesOf(store: Store, search: Search, among: readonly string[]): Promise<string[]> {
  return findMatching(store, search, among).catch((error: unknown) => {
    if (!(error instanceof RenderError)) throw error;
    const isUnknown = error.code === "unknown-nodegroup" && search.nodegroups.size === 0;
    throw new Refusal(
      "conflict",
      `the target cannot be used: ${isUnknown ? "it knows no nodegroups" : error.message}`,
    );
  });
}
