import { createBridges } from "../../bridges/index.js";
import { CheckedCompiler, type CheckedResult, warningsOf } from "../../checks/checked-compiler.js";
import { loadChecks } from "../../checks/load.js";
import { Compiler, type CompilerInputs } from "../../compile/compiler.js";
import { printChange, type Status } from "../../inspect/diff/change.js";
import { Comparison } from "../../inspect/diff/comparison.js";
import { type ChangeGroup, ChangeGroups } from "../../inspect/diff/groups.js";
import { Explainer, printExplanation } from "../../inspect/explain/explain.js";
import type { Minion } from "../../compile/result.js";
import { Selection } from "../../compile/selection.js";
import type { Config } from "../../config/load.js";
import { WorktreeCache } from "../../sources/worktree-cache.js";
import { inputsUnder, type KnownInputs, readKnownInputs } from "../../store/inputs.js";
import { decodeMinion, readMinions } from "../../store/inventory.js";
import { environmentNamed } from "../../store/keys.js";
import { readBlobs } from "../../store/trees.js";
import { withMembers } from "../../values/json/print.js";
import { downloadManifests } from "../manifests.js";
import { compileAhead, withKnownInputs } from "../render/ahead.js";
import type { Answers, Question, Questions, Subject } from "./questions.js";
import type { Store } from "../../store/store.js";

const MOST_GROUPS = 200;

type KnownByMinion = Map<string, KnownInputs | undefined>;

export interface Findings {
  readonly counts: Readonly<Record<Status, number>>;
  /** They hold values, which whoever prints them masks. */
  readonly groups: readonly ChangeGroup[];
  readonly notes: readonly string[];
}

/** Answers from the files and grains in Redis. It runs templates, so it never lives in the HTTP process. */
export class Answerer {
  private readonly worktrees = new WorktreeCache();

  constructor(
    private readonly store: Store,
    private readonly config: Config,
    /** Called after each minion. */
    private readonly onProgress: () => void = () => {},
    private readonly onAlive?: () => void,
  ) {}

  async answer(question: Question): Promise<Answers[keyof Answers]> {
    if (question.topic === "explain") return this.explain(question);
    if (question.topic === "compare") return printFindings(await this.compare(question), question.reveal);
    return (await this.compile(question)).flatMap((result) => [
      ...(result.errors ?? []),
      ...warningsOf(result),
    ]);
  }

  async compile(question: Questions["diagnose"]): Promise<CheckedResult[]> {
    const known = await this.knownInputs(question, question.minions);
    const minions = await this.minions(question, question.minions, known);
    return this.withInputs(question, async (inputs) => {
      const checks = await loadChecks(new Selection(this.config, inputs), inputs.snapshot);
      const compiler = new CheckedCompiler(new Compiler(inputs), checks, inputs);
      return minions.map((minion) => {
        this.onProgress();
        return compileAhead(compiler, minion, {
          known: known.get(minion.id),
          config: this.config,
          bridges: inputs.bridges,
        });
      });
    });
  }

  private async explain(question: Questions["explain"]): Promise<string> {
    const [minion] = await this.minions(question, [question.minion]);
    if (!minion) throw new Error("the minion has left the inventory");
    return this.withInputs(question, (inputs) =>
      printExplanation(new Explainer(inputs, minion).explain(question.key, question)),
    );
  }

  async compare(question: Questions["compare"]): Promise<Findings> {
    const groups = new ChangeGroups(question.reveal);
    // With nobody to compare, the files may not be in Redis any more.
    if (question.minions.length === 0) return { counts: groups.counts, groups: [], notes: [] };
    const { env, name = env, changes, reveal, runCode } = question;
    const minions = await this.minions(question, question.minions);
    const { undecrypted, stillFailing, volatile } = await this.withInputs(
      { env, name, snapshot: question.from },
      (from) =>
        this.withInputs(question, (to) => {
          const comparison = new Comparison({
            config: this.config,
            ...environmentNamed(name),
            from,
            to,
            changes,
            runCode,
            decrypt: reveal,
          });
          for (const minion of minions) {
            const change = comparison.compare(minion);
            if (change) groups.add(minion.id, change);
            this.onProgress();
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

  private async knownInputs({ env, name = env }: Subject, ids: readonly string[]): Promise<KnownByMinion> {
    const known = [...(await readKnownInputs(this.store, env, ids))];
    return new Map(known.map(([minion, inputs]) => [minion, inputsUnder(inputs, name)]));
  }

  private async minions(subject: Subject, ids: readonly string[], known?: KnownByMinion): Promise<Minion[]> {
    known ??= await this.knownInputs(subject, ids);
    return (await readMinions(this.store, ids)).map((minion) =>
      withKnownInputs(decodeMinion(minion), known.get(minion.id)),
    );
  }

  private async withInputs<T>(
    { env, name = env, snapshot }: Subject,
    work: (inputs: CompilerInputs) => T | Promise<T>,
  ): Promise<T> {
    const { store, config } = this;
    const lease = await this.worktrees.open(await downloadManifests(store, snapshot), (ids) =>
      readBlobs(store, ids),
    );
    const bridges = createBridges(config, this.onAlive);
    try {
      return await work({ config, snapshot: lease.snapshot, bridges, ...environmentNamed(name) });
    } finally {
      bridges.close();
      lease.release();
    }
  }
}

function printFindings({ counts, groups, notes }: Findings, reveal: boolean): Answers["compare"] {
  const print = ({ change, ...group }: ChangeGroup) =>
    withMembers(JSON.stringify(group), printChange(change, reveal));
  const more = groups.length - MOST_GROUPS;
  return {
    counts,
    groups: groups.slice(0, MOST_GROUPS).map(print),
    notes: more > 0 ? [...notes, `Groups left out for length: ${more}.`] : notes,
  };
}
