// Answers about the past: what a run changed, and when a key did.
import type { CompilerInputs } from "../../compile/compiler.js";
import type { Minion } from "../../compile/result.js";
import { changeBetween } from "../../inspect/diff/change.js";
import { ChangeGroups } from "../../inspect/diff/groups.js";
import { type Contributor, Explainer } from "../../inspect/explain/explain.js";
import { maskValue } from "../../inspect/mask/mask.js";
import type { StoredSnapshot } from "../../release/snapshot.js";
import { readFormerGrains } from "../../store/reporting/run-changes.js";
import { encodeValue } from "../../values/json/codec.js";
import { printValue } from "../../values/json/print.js";
import { showValue } from "../../values/json/show.js";
import { lookUpKey } from "../../values/key-path.js";
import type { Value } from "../../values/value.js";
import type { Desk, Findings } from "./desk.js";
import type { KeyChange, PastSide, Questions, Subject } from "./questions.js";
import { formerSelves, type Past, type Recalled, recall } from "./recall.js";

const MOST_NAMED = 5;

/** What a key was: `value` is undefined where it was not set. */
interface KeyState {
  readonly value: Value | undefined;
  readonly isInexact?: boolean;
  readonly source?: Contributor | undefined;
}

export class Historian {
  constructor(private readonly desk: Desk) {}

  async recount(question: Questions["recount"]): Promise<Findings> {
    const { desk } = this;
    const { changes, reveal } = question;
    const groups = new ChangeGroups(reveal);
    const ids = changes.map(([minion]) => minion);
    const selves = await this.selvesOf(question, ids);
    const lost: string[] = [];
    let inexact = 0;
    await this.withPast(question, question.from, ids, (from) =>
      this.withPast(question, question.to, ids, async (to) => {
        for (const [minion, before, after] of changes) {
          const [older, newer] = [
            { ...from, digest: before },
            { ...to, digest: after },
          ].map(({ digest, ...past }) =>
            recall(desk.store.cipher, selves.get(minion) ?? [], { ...past, digest: digest ?? "" }),
          );
          const change = older && newer && changeBetween(older.result, newer.result);
          if (change) groups.add(minion, change);
          else if (!older || !newer || older.isInexact || newer.isInexact) lost.push(minion);
          if (change && (older.isInexact || newer.isInexact)) inexact++;
          desk.onProgress();
        }
      }),
    );
    const named = `${lost.slice(0, MOST_NAMED).join(", ")}${lost.length > MOST_NAMED ? ` and ${lost.length - MOST_NAMED} more` : ""}`;
    const notes = [
      ...(lost.length > 0
        ? [
            `No diff can be had for ${named}: the config, the files, the grains or the outside answers of that time are gone.`,
          ]
        : []),
      ...(inexact > 0
        ? [
            `Minions whose values may differ from those of that time, by the clock, randomness, DNS or Python: ${inexact}.`,
          ]
        : []),
    ];
    return { counts: groups.counts, groups: groups.list(), notes, lacking: lost.length };
  }

  /** Newest first. A run in which the minion failed sets nothing, so the next is compared with the one before it. */
  async history(question: Questions["history"]): Promise<KeyChange[]> {
    const { minion, key, steps, reveal } = question;
    const selves = (await this.selvesOf(question, [minion])).get(minion) ?? [];
    const states = new Map<string, KeyState | undefined>();
    const stateOf = async (side: PastSide, digest: string, isCited: boolean) => {
      if (isCited || !states.has(digest))
        states.set(
          digest,
          await this.withPast(question, side, [minion], async (past, inputs) => {
            const found = recall(this.desk.store.cipher, selves, { ...past, digest });
            // With no digest to go by, nothing tells which of its grains it had then.
            return found && !(found.isInexact && selves.length > 1)
              ? keyIn(found, inputs[found.by] as CompilerInputs, key)
              : undefined;
          }),
        );
      this.desk.onProgress();
      return states.get(digest);
    };

    const lines: KeyChange[] = [];
    let last: KeyState | undefined;
    for (const {
      from,
      to,
      change: [, before, after, hasNewGrains],
      ...run
    } of steps) {
      if (before !== "") last = before === null ? { value: undefined } : await stateOf(from, before, false);
      if (!after) continue;
      const [older, newer] = [last, await stateOf(to, after, true)];
      last = newer;
      const text = (state: KeyState | undefined) =>
        state?.value === undefined ? undefined : encodeValue(state.value);
      if (older && newer && text(older) === text(newer)) continue;
      const shown = (state: KeyState | undefined) =>
        state?.value === undefined ? undefined : reveal ? state.value : maskValue(state.value);
      const [was, is] = [shown(older), shown(newer)];
      const { file = null, line = null, treeId, commit } = newer?.source ?? {};
      lines.unshift({
        ...run,
        change:
          !older || !newer ? "unknown" : is === undefined ? "removed" : was === undefined ? "set" : "changed",
        newGrains: hasNewGrains === 1 && before !== null,
        inexact: !!(older?.isInexact || newer?.isInexact),
        origin: { treeId, commit },
        file,
        line,
        values: Object.entries({ before: was, after: is }).flatMap(([name, value]) =>
          value === undefined ? [] : [{ name, json: printValue(value), text: showValue(value) }],
        ),
      });
    }
    return lines;
  }

  private async selvesOf(
    subject: Omit<Subject, "snapshot">,
    ids: readonly string[],
  ): Promise<Map<string, Minion[]>> {
    const [minions, former] = await Promise.all([
      this.desk.minions(subject, ids),
      readFormerGrains(this.desk.store, subject.env, ids),
    ]);
    return new Map(minions.map((minion) => [minion.id, formerSelves(minion, former.get(minion.id))]));
  }

  private async withPast<T>(
    subject: Omit<Subject, "snapshot">,
    { snapshots, configDigest }: PastSide,
    ids: readonly string[],
    work: (past: Omit<Past, "digest">, inputs: readonly CompilerInputs[]) => Promise<T>,
  ): Promise<T> {
    const { desk } = this;
    const known = await desk.knownInputs(subject, ids);
    const [opened, compilers]: [CompilerInputs[], Past["compilers"][number][]] = [[], []];
    const open = async ([snapshot, ...rest]: readonly StoredSnapshot[]): Promise<T> =>
      snapshot === undefined
        ? work({ compilers, hasSameConfig: configDigest === desk.configDigest }, opened)
        : desk.withInputs({ ...subject, snapshot }, async (inputs) => {
            opened.push(inputs);
            compilers.push(await desk.compilerOf(inputs, known));
            return open(rest);
          });
    return open(snapshots);
  }
}

/** Undefined if a second compile gives the key another value. */
function keyIn(
  { result, minion, isInexact }: Recalled,
  inputs: CompilerInputs,
  key: string,
): KeyState | undefined {
  const value = result.pillar && lookUpKey(result.pillar, key);
  const again = new Explainer(inputs, minion).explain(key, { reveal: true });
  const [one, other] = [value, again.value].map((some) =>
    some === undefined ? undefined : encodeValue(some),
  );
  return result.reads.volatile && one !== other
    ? undefined
    : { value, isInexact, source: again.sources.findLast(({ effect }) => effect === "wins") };
}
