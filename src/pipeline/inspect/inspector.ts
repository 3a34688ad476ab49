import { fileRead } from "../../compile/files/reads.js";
import { describeTree } from "../../compile/files/worktree.js";
import { isStoredTree } from "../../release/snapshot.js";
import { Fetcher } from "../../sources/fetcher.js";
import { findReaders } from "../../store/entries.js";
import { describeEnvironment, environmentName, environmentNamed } from "../../store/keys.js";
import { resolveName } from "../../store/names.js";
import { readRecords } from "../../store/read-records.js";
import type { Report } from "../../store/reporting/reports.js";
import { releaseOf } from "../../store/rollouts.js";
import { viewEnvironment } from "../../store/view.js";
import { withMembers } from "../../values/json/print.js";
import { requestsOf } from "../fetch/sources.js";
import { downloadManifest } from "../manifests.js";
import { Crash } from "../pool/process.js";
import { noSuchMinion, Refusal, viewRouted } from "../refusal.js";
import type { RenderPool } from "../render/pool.js";
import type { Context } from "../setup.js";
import type { DiffPlan } from "./diff-plan.js";
import type { Answers, Question } from "./questions.js";

const MOST_WAITING = 16;
const MOST_FILES = 200;

export interface Readers {
  readonly tree: string;
  readonly treeId: string;
  readonly minions: readonly string[];
}

/**
 * Puts operators' questions to the render processes, where neither a run nor a minion ever waits for one. A
 * question ends when its `signal` says that the caller has gone.
 */
export class Inspector {
  private waiting = 0;
  private readonly fetcher: Fetcher;

  constructor(
    private readonly context: Context,
    private readonly pool: RenderPool,
    dataDir: string,
  ) {
    this.fetcher = new Fetcher(context.config, dataDir);
  }

  async ask<Q extends Question>(question: Q, signal: AbortSignal): Promise<Answers[Q["topic"]]> {
    if (this.waiting >= MOST_WAITING) throw new Refusal("busy", "too many questions are waiting: try again");
    this.waiting++;
    try {
      const kind = question.topic === "explain" || question.topic === "diagnose" ? "question" : "survey";
      return (await this.pool.run({ kind, question }, signal)) as Answers[Q["topic"]];
    } catch (error) {
      if (signal.aborted) throw new Refusal("conflict", "the caller has gone");
      throw error instanceof Crash
        ? new Refusal("unavailable", `compiling ended the process (${error.message})`)
        : error;
    } finally {
      this.waiting--;
    }
  }

  /** As JSON. */
  async explain(
    name: string,
    about: { minion: string; key: string; reveal: boolean },
    signal: AbortSignal,
  ): Promise<string> {
    const { store } = this.context;
    const view = await viewRouted(store, name);
    const { snapshot } = await releaseOf(store, view, about.minion);
    const [record] = (await readRecords(store, name, [about.minion])).records;
    if (!record) throw noSuchMinion(name, about.minion);
    const question = {
      topic: "explain",
      env: view.env,
      name,
      snapshot,
      published: record.pillar,
      ...about,
    } as const;
    const { json, lines } = await this.ask(question, signal);
    const authors = [];
    const requests = requestsOf(this.context.config, [view.env]);
    for (const line of lines) authors.push(await this.fetcher.authorOf(requests, line));
    return withMembers(json, `"writtenIn": ${JSON.stringify(authors)}`);
  }

  /** As JSON. */
  async diff(
    { question, from, to, files, fleet, compared, complete, notes }: DiffPlan,
    signal: AbortSignal,
  ): Promise<string> {
    const answer = await this.ask(question, signal);
    const head = JSON.stringify({
      from,
      to,
      files: files === "all" ? [] : [...new Set(files.map(({ path }) => path))].slice(0, MOST_FILES),
      coverage: {
        minions: fleet,
        compared,
        complete: complete && answer.lacking === 0,
        notes: [...notes, ...answer.notes],
      },
      counts: answer.counts,
    });
    return withMembers(head, `"groups": [${answer.groups.join(", ")}]`);
  }

  /** Redis holds only masked messages and excerpts, so this compiles a minion of each cause again. */
  async unmask(reports: readonly Report[], signal: AbortSignal): Promise<Report[]> {
    const { store } = this.context;
    const unmasked: Report[] = [];
    for (const report of reports) {
      const { error, minions } = report;
      const name = environmentName(report);
      const env = await resolveName(store, name);
      const view = await viewEnvironment(store, env);
      const snapshot = (report.held ? view.holds[0] : await releaseOf(store, view, minions[0] ?? ""))
        ?.snapshot;
      const found =
        snapshot && minions.length > 0
          ? await this.ask({ topic: "diagnose", env, name, snapshot, minions: minions.slice(0, 1) }, signal)
          : [];
      const same = found.find(
        ({ code, file, line, check }) =>
          code === error.code &&
          file === error.file &&
          line === error.line &&
          check?.name === error.check?.name,
      );
      unmasked.push({ ...report, error: same ?? error });
    }
    return unmasked;
  }

  /** For each tree that has a file of this name. It is from what the published compiles recorded, with no compile. */
  async readersOf(name: string, file: string, only: string | undefined): Promise<Readers[]> {
    const { store, config } = this.context;
    const { env, routed } = await viewRouted(store, name);
    const found: Readers[] = [];
    for (const request of requestsOf(config, [env]).filter(({ key }) => key === (only ?? key))) {
      const tree = routed.snapshot[request.key];
      const { paths } = isStoredTree(tree) ? await downloadManifest(store, tree) : { paths: [] as string[] };
      const mountpoint = request.kind === "git" ? `${request.remote.mountpoint}/` : "/";
      const names = file.startsWith(mountpoint) ? [file, file.slice(mountpoint.length)] : [file];
      const reads = names.filter((path) => paths.includes(path)).map((path) => fileRead(request.key, path));
      if (reads.length > 0)
        found.push({
          tree: describeTree(request),
          treeId: request.key,
          minions: (await findReaders(store, env, reads)).sort(),
        });
    }
    if (found.length === 0)
      throw new Refusal("missing", `${describeEnvironment(environmentNamed(env))} has no file "${file}"`);
    return found;
  }
}
