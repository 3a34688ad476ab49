import { fileRead } from "../../compile/files/reads.js";
import { describeEnvironment, environmentName, environmentNamed } from "../../store/keys.js";
import type { Report } from "../../store/reporting/reports.js";
import { commitsOf, isStoredTree } from "../../release/snapshot.js";
import { findReaders } from "../../store/entries.js";
import { resolveName } from "../../store/names.js";
import { readRecords } from "../../store/read-records.js";
import { releaseOf } from "../../store/rollouts.js";
import { viewEnvironment } from "../../store/view.js";
import { withMembers } from "../../values/json/print.js";
import { downloadManifest } from "../manifests.js";
import { noSuchMinion, Refusal, viewRouted } from "../refusal.js";
import { Crash } from "../pool/process.js";
import type { RenderPool } from "../render/pool.js";
import { requestsOf } from "../fetch/sources.js";
import type { Context } from "../setup.js";
import type { DiffPlan } from "./diff-plan.js";
import type { Answers, Question } from "./questions.js";

const MOST_WAITING = 16;
const MOST_FILES = 200;

/** Puts operators' questions to the render processes, where neither a run nor a minion ever waits for one. */
export class Inspector {
  private waiting = 0;

  constructor(
    private readonly context: Context,
    private readonly pool: RenderPool,
  ) {}

  async ask<Q extends Question>(question: Q): Promise<Answers[Q["topic"]]> {
    if (this.waiting >= MOST_WAITING) throw new Refusal("busy", "too many questions are waiting: try again");
    this.waiting++;
    try {
      return (await this.pool.run({ kind: "question", question })) as Answers[Q["topic"]];
    } catch (error) {
      throw error instanceof Crash
        ? new Refusal("unavailable", `compiling ended the process (${error.message})`)
        : error;
    } finally {
      this.waiting--;
    }
  }

  async explain(name: string, about: { minion: string; key: string; reveal: boolean }): Promise<string> {
    const view = await viewRouted(this.context.store, name);
    const { snapshot } = await releaseOf(this.context.store, view, about.minion);
    if (!(await readRecords(this.context.store, name, [about.minion])).records[0])
      throw noSuchMinion(name, about.minion);
    return this.ask({ topic: "explain", env: view.env, name, snapshot, ...about });
  }

  /** As JSON. */
  async diff({ question, fleet, complete, notes }: DiffPlan): Promise<string> {
    const { from, snapshot, changes, minions } = question;
    const answer = await this.ask({ topic: "compare", ...question });
    const head = JSON.stringify({
      from: commitsOf(from),
      to: commitsOf(snapshot),
      files: changes === "all" ? [] : [...new Set(changes.map(({ path }) => path))].slice(0, MOST_FILES),
      coverage: { minions: fleet, compared: minions.length, complete, notes: [...notes, ...answer.notes] },
      counts: answer.counts,
    });
    return withMembers(head, `"groups": [${answer.groups.join(", ")}]`);
  }

  /** Redis holds only masked messages and excerpts, so this compiles a minion of each cause again. */
  async unmask(reports: readonly Report[]): Promise<Report[]> {
    const unmasked: Report[] = [];
    for (const report of reports) {
      const { error, minions } = report;
      const name = environmentName(report);
      const env = await resolveName(this.context.store, name);
      const view = await viewEnvironment(this.context.store, env);
      const snapshot = (
        report.held ? view.holds[0] : await releaseOf(this.context.store, view, minions[0] ?? "")
      )?.snapshot;
      const found =
        snapshot && minions.length > 0
          ? await this.ask({ topic: "diagnose", env, name, snapshot, minions: minions.slice(0, 1) })
          : [];
      const same = found.find(
        ({ code, file, line }) => code === error.code && file === error.file && line === error.line,
      );
      unmasked.push({ ...report, error: same ?? error });
    }
    return unmasked;
  }

  /** From what the published compiles recorded, with no compile. */
  async readersOf(name: string, file: string): Promise<string[]> {
    const { store, config } = this.context;
    const { env, routed } = await viewRouted(store, name);
    const { snapshot } = routed;
    const reads: string[] = [];
    for (const request of requestsOf(config, [env])) {
      const tree = snapshot[request.key];
      const { paths } = isStoredTree(tree) ? await downloadManifest(store, tree) : { paths: [] as string[] };
      const mountpoint = request.kind === "git" ? `${request.remote.mountpoint}/` : "/";
      const names = file.startsWith(mountpoint) ? [file, file.slice(mountpoint.length)] : [file];
      reads.push(...names.filter((path) => paths.includes(path)).map((path) => fileRead(request.key, path)));
    }
    if (reads.length === 0)
      throw new Refusal("missing", `${describeEnvironment(environmentNamed(env))} has no file "${file}"`);
    return [...new Set(await findReaders(store, env, reads))].sort();
  }
}
