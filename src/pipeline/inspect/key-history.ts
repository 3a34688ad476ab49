// `history`: the runs that set or changed one key of a minion.
import { resolveName } from "../../store/names.js";
import { type Commit, readCommits } from "../../store/reporting/commits.js";
import { readHistory } from "../../store/reporting/history.js";
import { readChanges } from "../../store/reporting/run-changes.js";
import type { Store } from "../../store/store.js";
import { readMinions } from "../../store/inventory.js";
import { withMembers } from "../../values/json/print.js";
import { Archive, type Clones } from "../archive.js";
import { noSuchMinion } from "../refusal.js";
import { sidesOf } from "./diff-plan.js";
import type { KeyChange, Questions } from "./questions.js";

export async function planKeyHistory(
  store: Store,
  name: string,
  about: Pick<Questions["history"], "minion" | "key" | "reveal">,
  clones: () => Clones,
): Promise<Questions["history"]> {
  const env = await resolveName(store, name);
  if ((await readMinions(store, [about.minion])).length === 0) throw noSuchMinion(name, about.minion);
  const archive = new Archive(store, env, clones);
  const steps: Questions["history"]["steps"][number][] = [];
  for (const { run, outcome, cause, startedAt, commits } of (await readHistory(store, env)).reverse()) {
    const recorded = outcome === "published" ? await readChanges(store, env, run, about.minion) : undefined;
    const [change] = recorded?.changes ?? [];
    if (recorded && change)
      steps.push({ run, cause, startedAt, commits, change, ...(await sidesOf(archive, recorded)) });
  }
  return { ...about, env, name, steps };
}

type Described = KeyChange & { readonly commitDetails: readonly Commit[] };

export function describeKeyChanges(store: Store, changes: readonly KeyChange[]): Promise<Described[]> {
  return Promise.all(
    changes.map(async (change) => ({ ...change, commitDetails: await readCommits(store, change.commits) })),
  );
}

/** As JSON. With `withText`, each value is there for people too. */
export function printKeyChange({ values, ...facts }: Described, withText = false): string {
  const members = values.flatMap(({ name, json, text }) => [
    `"${name}": ${json}`,
    ...(withText ? [`"${name}Text": ${JSON.stringify(text)}`] : []),
  ]);
  return members.length > 0 ? withMembers(JSON.stringify(facts), members.join(", ")) : JSON.stringify(facts);
}
