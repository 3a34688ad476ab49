import { fileRead } from "../../compile/files/reads.js";
import { describeScope, keys, scopeName, scopeNamed } from "../../store/keys.js";
import type { Report } from "../../store/reporting/reports.js";
import { commitsOf, findReaders } from "../../store/runs.js";
import { viewScope } from "../../store/scopes.js";
import { isStoredTree } from "../../store/trees.js";
import { withMembers } from "../../values/json/print.js";
import { downloadManifest } from "../manifests.js";
import { noSuchMinion, Refusal, viewPublished } from "../refusal.js";
import { RenderCrash, RenderPool } from "../render/pool.js";
import { requestsOf } from "../run/target.js";
import type { Context } from "../setup.js";
import type { DiffPlan } from "./diff-plan.js";
import type { Answers, Question } from "./questions.js";

/** They start on first use. With two, a long diff does not hold up an explanation. */
const PROCESSES = 2;
const MOST_WAITING = 16;
const MOST_FILES = 200;

/** Puts operators' questions to processes of its own, so that neither a run nor a minion ever waits for one. */
export class Inspector {
  private readonly pool: RenderPool;
  private waiting = 0;

  constructor(private readonly context: Context) {
    this.pool = new RenderPool(context, PROCESSES);
  }

  async ask<Q extends Question>(question: Q): Promise<Answers[Q["topic"]]> {
    if (this.waiting >= MOST_WAITING) throw new Refusal("busy", "too many questions are waiting: try again");
    this.waiting++;
    try {
      return (await this.pool.run({ kind: "question", question })) as Answers[Q["topic"]];
    } catch (error) {
      throw error instanceof RenderCrash
        ? new Refusal("unavailable", `compiling ended the process (${error.message})`)
        : error;
    } finally {
      this.waiting--;
    }
  }

  async explain(scope: string, about: { minion: string; key: string; reveal: boolean }): Promise<string> {
    const { snapshot } = (await viewPublished(this.context.redis, scope)).published;
    if (!(await this.context.redis.hexists(keys.of(scope, "index"), about.minion)))
      throw noSuchMinion(scope, about.minion);
    return this.ask({ topic: "explain", scope, snapshot, ...about });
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
      const scope = scopeName(report);
      const view = await viewScope(this.context.redis, scope);
      const snapshot = (report.held ? view.hold : view.published)?.snapshot;
      const found =
        snapshot && minions.length > 0
          ? await this.ask({ topic: "diagnose", scope, snapshot, minions: minions.slice(0, 1) })
          : [];
      const same = found.find(
        ({ code, file, line }) => code === error.code && file === error.file && line === error.line,
      );
      unmasked.push({ ...report, error: same ?? error });
    }
    return unmasked;
  }

  /** From what the published compiles recorded, with no compile. */
  async readersOf(scope: string, file: string): Promise<string[]> {
    const { redis, config } = this.context;
    const { snapshot } = (await viewPublished(redis, scope)).published;
    const reads: string[] = [];
    for (const request of requestsOf(config, [scope])) {
      const tree = snapshot[request.key];
      const { paths } = isStoredTree(tree) ? await downloadManifest(redis, tree) : { paths: [] as string[] };
      const mountpoint = request.kind === "git" ? `${request.remote.mountpoint}/` : "/";
      const names = file.startsWith(mountpoint) ? [file, file.slice(mountpoint.length)] : [file];
      reads.push(...names.filter((name) => paths.includes(name)).map((path) => fileRead(request.key, path)));
    }
    if (reads.length === 0)
      throw new Refusal("missing", `${describeScope(scopeNamed(scope))} has no file "${file}"`);
    return [...new Set(await findReaders(redis, scope, reads))].sort();
  }

  close(): void {
    this.pool.close();
  }
}
