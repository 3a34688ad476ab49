import { setTimeout as sleep } from "node:timers/promises";
import { type StoredMinion, storeMinions } from "../store/inventory.js";
import { describeScope, FORMAT, type Scope, scopeName } from "../store/keys.js";
import {
  parseList,
  type StoredDiagnostic,
  type StoredEnvironment,
  type StoredRecord,
} from "../store/record.js";
import { writeResult } from "../store/results.js";
import { commitsOf } from "../store/runs.js";
import { leaseScope, type ScopeView, viewScope } from "../store/scopes.js";
import { identityInForce, wakeFetchers } from "../store/signals.js";
import type { StoredSnapshot } from "../store/trees.js";
import { RenderPool } from "./render/pool.js";
import { renderAlone } from "./run/batches.js";
import { sourcesOf, targetOf } from "./run/target.js";
import type { Context } from "./setup.js";

export interface CompileRequest extends Scope {
  readonly minion: StoredMinion;
  /** Whether to keep the grains and the record. */
  readonly learn: boolean;
}

export interface CompileAnswer {
  readonly record: StoredRecord;
  readonly environment: StoredEnvironment;
  readonly now: number;
}

export class TooManyScopes extends Error {}
/** There is nothing to compile from. The message is fit for the minion that asked. */
export class Unavailable extends Error {}

/** The second starts only under load, so that one slow minion does not hold the others up. */
const PROCESSES = 2;
const WAIT_MS = 25_000;
const POLL_MS = 20;
const ADOPTION_POLL_MS = 250;
/** How long a pillarenv that does not exist is kept, so that a typo is not a failure and a used slot for a day. */
const MISTAKE_SECONDS = 30;

function namesNothing(record: StoredRecord): boolean {
  const errors = parseList<StoredDiagnostic>(record.errors);
  return errors.some(({ code }) => code === "unknown-pillarenv" || code === "git-ref-not-found");
}

/** Compiles one minion for a reader who is waiting. It has its own processes, so no run is ever ahead of it. */
export class OnDemand {
  /** Compiles so far. Equal requests that overlap count once. */
  compiles = 0;
  private readonly pool: RenderPool;
  private readonly running = new Map<string, Promise<CompileAnswer>>();

  constructor(
    private readonly context: Context,
    private readonly requestFetches: (sources: readonly string[]) => Promise<void>,
  ) {
    this.pool = new RenderPool(context, PROCESSES);
  }

  compile(request: CompileRequest): Promise<CompileAnswer> {
    const key = JSON.stringify([scopeName(request), request.minion, request.learn]);
    let answer = this.running.get(key);
    if (!answer) {
      answer = this.answer(request).finally(() => this.running.delete(key));
      this.running.set(key, answer);
    }
    return answer;
  }

  close(): void {
    this.pool.close();
  }

  private async answer(request: CompileRequest): Promise<CompileAnswer> {
    const { redis, config, identity } = this.context;
    const { minion, learn } = request;
    const scope = scopeName(request);
    const deadline = performance.now() + WAIT_MS;
    // None is in force for a moment after Redis has been emptied, which is when every minion asks.
    for (let inForce; (inForce = await identityInForce(redis)) !== identity; await sleep(ADOPTION_POLL_MS)) {
      if (inForce !== null || performance.now() > deadline)
        throw new Unavailable("this server's config is not in force");
    }
    this.pool.warmUp(1);

    const { idle_environment_seconds: seconds, on_demand_environments: limit } = config.settings;
    const lease = await leaseScope(redis, scope, { seconds, limit, minion: learn ? minion.id : undefined });
    if (lease === "full") {
      throw new TooManyScopes(
        `${limit} environments are already compiled on demand (pillarline.on_demand_environments)`,
      );
    }
    if (learn) await storeMinions(redis, [minion]);
    if (lease === "new") await this.requestFetches(sourcesOf(config, [scope]));
    try {
      for (; performance.now() < deadline; await sleep(POLL_MS)) {
        const answer = await this.attempt(request, await viewScope(redis, scope));
        if (!answer) continue;
        if (lease !== "ahead" && namesNothing(answer.record)) {
          await leaseScope(redis, scope, {
            seconds: Math.min(seconds, MISTAKE_SECONDS),
            limit,
            minion: undefined,
          });
        }
        return answer;
      }
      throw new Unavailable(`${describeScope(request)} has not been fetched yet`);
    } finally {
      // The minion may now be pending in other scopes.
      if (learn) await wakeFetchers(redis);
    }
  }

  /** Gives undefined when it is worth looking again: nothing is fetched yet, or a publish came between. */
  private async attempt(
    { minion, learn }: CompileRequest,
    view: ScopeView,
  ): Promise<CompileAnswer | undefined> {
    const { redis, config, identity } = this.context;
    const { scope, published, environment, now } = view;
    if (published?.identity === identity) {
      const result = await this.render(view, published.snapshot, minion);
      if (!result) return undefined;
      const written =
        learn && (await writeResult(redis, { identity, scope, run: published.run, minion }, result));
      return written === "moved" ? undefined : { record: result.record, environment, now };
    }

    const target = targetOf(config, view);
    if (target.state === "failed") throw new Unavailable(target.reason);
    // A new scope's first run has only this minion in it, so it is worth waiting for.
    const isImminent = view.kind === "on-demand" && !published && !environment.stale;
    if (target.state === "unfetched" || isImminent) return undefined;
    // A run over the whole fleet is under way. It will store this minion, who need not wait for it.
    const result = await this.render(view, target.snapshot, minion);
    const commits = JSON.stringify(commitsOf(target.snapshot));
    const unpublished = { format: String(FORMAT), commits, checked_at: String(target.checkedAt) };
    return result && { record: result.record, environment: unpublished, now };
  }

  private async render({ scope, published }: ScopeView, snapshot: StoredSnapshot, minion: StoredMinion) {
    this.compiles++;
    try {
      return await renderAlone(this.pool, { kind: "single", scope, snapshot, minion });
    } catch (error) {
      // The files of a snapshot are collected once another has been published in its place.
      if ((await viewScope(this.context.redis, scope)).published?.run === published?.run) throw error;
      return undefined;
    }
  }
}
