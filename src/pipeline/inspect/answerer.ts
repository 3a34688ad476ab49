import { type CheckedResult, warningsOf } from "../../checks/checked-compiler.js";
import { printChange } from "../../inspect/diff/change.js";
import { Comparison } from "../../inspect/diff/comparison.js";
import { type ChangeGroup, ChangeGroups } from "../../inspect/diff/groups.js";
import { Explainer, printExplanation } from "../../inspect/explain/explain.js";
import { maskValue } from "../../inspect/mask/mask.js";
import { environmentNamed } from "../../store/keys.js";
import type { Dict } from "../../values/dict.js";
import { decodeValue } from "../../values/json/codec.js";
import { printValue, withMembers } from "../../values/json/print.js";
import { showValue } from "../../values/json/show.js";
import { Refusal } from "../refusal.js";
import type { Desk, Findings } from "./desk.js";
import { Historian } from "./historian.js";
import type { Answers, Question, Questions } from "./questions.js";
import { findValues } from "./values.js";

const MOST_GROUPS = 200;

/** It runs templates, so it never lives in the HTTP process. */
export class Answerer {
  constructor(private readonly desk: Desk) {}

  async answer(question: Question): Promise<Answers[keyof Answers]> {
    switch (question.topic) {
      case "explain":
        return this.explain(question);
      case "compare":
        return printFindings(await this.compare(question), question.reveal);
      case "recount":
        return printFindings(await new Historian(this.desk).recount(question), question.reveal);
      case "history":
        return new Historian(this.desk).history(question);
      case "values":
        return this.values(question);
      case "diagnose":
        return (await this.compile(question)).flatMap((result) => [
          ...(result.errors ?? []),
          ...warningsOf(result),
        ]);
    }
  }

  async compile(question: Questions["diagnose"]): Promise<CheckedResult[]> {
    const { desk } = this;
    const known = await desk.knownInputs(question, question.minions);
    const minions = await desk.minions(question, question.minions, known);
    return desk.withInputs(question, async (inputs) => {
      const compile = await desk.compilerOf(inputs, known);
      return minions.map((minion) => {
        desk.onProgress();
        return compile(minion);
      });
    });
  }

  private async explain(question: Questions["explain"]): Promise<Answers["explain"]> {
    const { key, reveal, published } = question;
    const [minion] = await this.desk.minions(question, [question.minion]);
    if (!minion) throw new Error("the minion has left the inventory");
    return this.desk.withInputs(question, (inputs) => {
      const actual = published === undefined ? undefined : (decodeValue(published) as Dict);
      const explanation = new Explainer(inputs, minion).explain(key, { reveal, actual });
      const lines = explanation.sources.map(({ treeId, commit, file, line }) => ({
        treeId,
        commit,
        file,
        line,
      }));
      return { json: printExplanation(explanation, { forPage: true }), lines };
    });
  }

  private async values(question: Questions["values"]): Promise<Answers["values"]> {
    const { store, config } = this.desk;
    try {
      const { groups, ...rest } = await findValues(store, config.nodegroups, question);
      const printed = groups.slice(0, MOST_GROUPS).map(({ value, minions }) => {
        const shown = question.reveal ? value : maskValue(value);
        return withMembers(
          JSON.stringify({ minions, valueText: showValue(shown) }),
          `"value": ${printValue(shown)}`,
        );
      });
      return {
        json: withMembers(
          JSON.stringify({ ...rest, total: groups.length }),
          `"groups": [${printed.join(", ")}]`,
        ),
      };
    } catch (error) {
      if (error instanceof Refusal) return { refusal: error.message };
      throw error;
    }
  }

  private async compare(question: Questions["compare"]): Promise<Findings> {
    const { desk } = this;
    const groups = new ChangeGroups(question.reveal);
    const { env, name = env, changes, reveal } = question;
    const minions = await desk.minions(question, question.minions);
    const { undecrypted, stillFailing, volatile } = await desk.withInputs(
      { env, name, snapshot: question.from },
      (from) =>
        desk.withInputs(question, (to) => {
          const terms = { from, to, changes, runCode: false, decrypt: reveal };
          const comparison = new Comparison({ config: desk.config, ...environmentNamed(name), ...terms });
          for (const minion of minions) {
            const change = comparison.compare(minion);
            if (change) groups.add(minion.id, change);
            desk.onProgress();
          }
          return comparison;
        }),
    );

    const notes: [about: string, count: number][] = [
      [
        "Minions not compared, since that needs decryption, code that has changed or outside answers",
        groups.counts["not-compared"],
      ],
      ["PGP messages not decrypted, whose ciphertext was compared", undecrypted],
      ["Minions failing on both sides, with no new error", stillFailing],
      ["Minions whose changes may come from the time, randomness, DNS or Python", volatile],
    ];
    return {
      counts: groups.counts,
      groups: groups.list(),
      notes: notes.flatMap(([about, count]) => (count > 0 ? `${about}: ${count}.` : [])),
    };
  }
}

function printFindings(
  { counts, groups, notes, lacking = 0 }: Findings,
  reveal: boolean,
): Answers["compare"] {
  const print = ({ change, ...group }: ChangeGroup) =>
    withMembers(JSON.stringify(group), printChange(change, reveal, { forPage: true }));
  const more = groups.length - MOST_GROUPS;
  return {
    counts,
    groups: groups.slice(0, MOST_GROUPS).map(print),
    notes: more > 0 ? [...notes, `Groups left out for length: ${more}.`] : notes,
    lacking,
  };
}
