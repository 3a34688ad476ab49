import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { decodeCall } from "../compile/outside/outside.js";
import type { Asks } from "../release/asks.js";
import { suspicionOf } from "../release/gate.js";
import { isWary, planRelease } from "../release/plan.js";
import type { Inputs, Rollout, Routed } from "../release/release.js";
import { commitsOf, treeCommitsOf, withTrees } from "../release/snapshot.js";
import { readAsks } from "../store/asks.js";
import { parseEntry, readEntries } from "../store/entries.js";
import type { StoredMinion } from "../store/inventory.js";
import { describeEnvironment, type Environment, environmentName } from "../store/keys.js";
import { readRecords } from "../store/read-records.js";
import { environmentOf, matchesGrains, type StoredEnvironment, type StoredRecord } from "../store/record.js";
import { isLostReason } from "../store/reporting/history.js";
import type { StoredResult } from "../store/results.js";
import { findReached } from "../store/rollouts.js";
import { noteFetched } from "../store/state-runs.js";
import { type EnvironmentView, viewEnvironment } from "../store/view.js";
import type { Dict } from "../values/dict.js";
import { decodeValue } from "../values/json/codec.js";
import { Coalescer } from "./coalesce.js";
import { aliasOf, situationOf } from "./control/situation.js";
import { sourcesOf } from "./fetch/sources.js";
import { environmentFor, withAsk } from "./fleet/asking.js";
import { lease } from "./fleet/reports.js";
import { learn } from "./learning.js";
import type { Answered, Needs, RequestInputs, Resume } from "./render/asked.js";
import { LIMITS, type RenderPool } from "./render/pool.js";
import type { Context } from "./setup.js";
import { SharedWork } from "./shared-work.js";
import { SnapshotChanges } from "./snapshot-changes.js";
import { WaitingLine } from "./waiting-line.js";

export interface CompileRequest extends Environment {
  readonly minion: StoredMinion;
  /** Whether to keep the grains and the record. */
  readonly learn: boolean;
  /** The master that has the minion's key, if the request came through one. */
  readonly master?: string | undefined;
  readonly inputs?: RequestInputs;
}

export type CompileAnswer =
  | { readonly record: StoredRecord; readonly environment: StoredEnvironment; readonly now: number }
  | { readonly needs: string; readonly resume: Resume };

export class TooManyEnvironments extends Error {}
/** Nothing was done for the request, which may well be taken in a moment. */
export class Busy extends Error {}
/** No release can answer. The message is fit for the minion that asked. */
export class Unavailable extends Error {}
/** The request must fail, even where a stored record could stand in. */
export class Refused extends Error {}

const WAIT_MS = 25_000;
const POLL_MS = { first: 15, last: 500 };

/** Some calls write, so one whose arguments differ in each round must not be run over and over. */
function checkIsRepeatable({ answers }: RequestInputs, { needs, made }: Needs): void {
  const last = answers?.at(-1);
  if (last && last.result !== null && !made.includes(last.call))
    throw new Refused(
      `its call to ${decodeCall(needs)[0]} differs from one compile to the next, so the master cannot answer it`,
    );
}

/** A config that has gone out to everyone since the rollout began is its minions' too. */
function inputsOf({ configDigest, snapshot }: Rollout, routed: Routed, inForce: string): Inputs {
  return routed.configDigest === inForce
    ? { configDigest: inForce, snapshot: withTrees(routed.snapshot, snapshot) }
    : { configDigest, snapshot };
}

/** The release that one minion reads. */
interface Reading {
  readonly view: EnvironmentView;
  readonly routed: Routed;
  /** It is that of a rollout. */
  readonly isAhead: boolean;
}

interface Rendering extends Reading {
  readonly asks: Asks | undefined;
  readonly resume: Resume;
  readonly rendered: Answered | Needs;
}

/** Compiles one minion for a reader who is waiting: always from the routed release, and never behind a run. */
export class OnDemand {
  /** Compiles so far. Equal requests that overlap count once. */
  compiles = 0;
  private requests = 0;
  private readonly attempts = new SharedWork<CompileAnswer | undefined>();
  /** Twice the render processes, so that each has its next minion ready. */
  private readonly line = new WaitingLine(2 * LIMITS.single);
  private readonly views: Coalescer<string, EnvironmentView>;
  private readonly changes: SnapshotChanges;

  constructor(
    private readonly context: Context,
    private readonly pool: RenderPool,
    private readonly requestFetches: (sources: readonly string[]) => Promise<void>,
  ) {
    this.views = new Coalescer((env) => viewEnvironment(context.store, env));
    this.changes = new SnapshotChanges(context);
  }

  /** `signal` tells that the caller has gone. A compile that has begun is finished and kept even so. */
  async compile(
    request: CompileRequest,
    signal: AbortSignal = new AbortController().signal,
  ): Promise<CompileAnswer> {
    const limit = this.context.config.settings.on_demand_requests;
    if (this.requests >= limit)
      throw new Busy(`${limit} requests are already waiting for a compile (pillarline.on_demand_requests)`);
    this.requests++;
    try {
      return await this.awaitRelease(request, signal);
    } finally {
      this.requests--;
    }
  }

  private async awaitRelease(request: CompileRequest, signal: AbortSignal): Promise<CompileAnswer> {
    const { config, configDigest, ahead } = this.context;
    const env = await environmentFor(this.context, environmentName(request));
    const started = performance.now();
    let isLeased = ahead.includes(env);
    for (let waited = 0; waited < WAIT_MS; waited = performance.now() - started) {
      signal.throwIfAborted();
      const view = await this.views.run(env);
      const { configInForce, leader } = view;
      // None is in force for a moment after Redis has been emptied, which is when every minion asks.
      if (configInForce !== null) {
        if (configInForce !== configDigest) throw new Unavailable("this server's config is not in force");
        if (isLeased && view.kind !== undefined) {
          const reading = await this.readingOf(view, request.minion);
          const answer = reading ? await this.shared(request, reading, signal) : this.checkIsComing(view);
          if (answer) return answer;
        } else if (leader?.routed && leader.routed.configDigest !== configDigest) this.checkIsComing(leader);
        else {
          if ((await this.lease(env)) === "new") await this.requestFetches(sourcesOf(config, [env]));
          isLeased = true;
          continue;
        }
      }
      await sleep(Math.min(POLL_MS.first + waited / 10, POLL_MS.last));
    }
    throw new Unavailable(
      `${describeEnvironment(request)} has no release with this config yet: its run is under way`,
    );
  }

  /** Undefined if this process cannot compile it. */
  private async readingOf(view: EnvironmentView, { id }: StoredMinion): Promise<Reading | undefined> {
    const { store, configDigest } = this.context;
    const { configInForce, kind, routed, rollout } = view;
    if (configInForce !== configDigest || kind === undefined || !routed) return undefined;
    const isAhead = (await findReached(store, rollout, [id])).size > 0;
    const own = rollout && isAhead ? { ...routed, ...inputsOf(rollout, routed, configDigest) } : routed;
    return own.configDigest === configDigest && own.lacks !== "files"
      ? { view, routed: own, isAhead }
      : undefined;
  }

  /** Equal requests share a compile, but only of one release: the later may be the refresh that follows an abort. */
  private shared(
    request: CompileRequest,
    reading: Reading,
    signal: AbortSignal,
  ): Promise<CompileAnswer | undefined> {
    return this.attempts.run(JSON.stringify([request, reading.routed.run]), signal, async (unwanted) => {
      const rendering = await this.line.run(unwanted, async (hasWaited) => {
        // The release is the one of its turn, so a publish during the wait costs no second compile.
        const current = hasWaited
          ? await this.readingOf(await this.views.run(reading.view.env), request.minion)
          : reading;
        return current && this.render(request, current);
      });
      return rendering && this.answer(request, rendering);
    });
  }

  private async lease(env: string): Promise<string> {
    const leased = await lease(this.context, env);
    if (leased !== "full") return leased;
    const limit = this.context.config.settings.on_demand_environments;
    throw new TooManyEnvironments(
      `${limit} environments are already compiled on demand (pillarline.on_demand_environments)`,
    );
  }

  /** Throws if waiting is of no use. The routed config is not kept, since it holds credentials. */
  private checkIsComing(view: EnvironmentView): undefined {
    const { next, label } = planRelease(situationOf(this.context, view));
    const { stale } = view.environment;
    if (view.rollout?.stage && !next && view.rollout.configDigest === this.context.configDigest)
      throw new Unavailable(
        `run ${view.rollout.run} takes a new config through its stages, and has yet to reach this minion`,
      );
    if (next && stale && isLostReason(stale)) throw new Unavailable(stale);
    if (
      label?.stale &&
      (!next || (next.hold && !next.isReleased && next.lane === "change" && next.cause !== "push"))
    )
      throw new Unavailable(label.stale);
    return undefined;
  }

  private async answer(request: CompileRequest, rendering: Rendering): Promise<CompileAnswer> {
    const { minion, inputs = {} } = request;
    const { view, routed, isAhead, asks, resume, rendered } = rendering;
    const { now } = view;
    if (rendered.needs !== undefined) {
      if (inputs.resume?.run === routed.run) checkIsRepeatable(inputs, rendered);
      return { needs: rendered.needs, resume: { ...resume, run: routed.run, own: rendered.own } };
    }
    const result = rendered.stored;
    const wary = isWary(situationOf(this.context, view));
    await this.checkResult(view, routed, minion, result, wary);
    if (request.learn)
      await learn(this.context, this.changes, view, {
        ...rendered,
        minion,
        name: environmentName(request),
        asks,
        snapshot: routed.snapshot,
        master: request.master,
        isOneOff: inputs.override === true,
        isWary: wary,
      });
    if (request.learn && isAhead && view.rollout)
      await noteFetched(this.context.store, view.rollout, [minion.id]);
    const environment = environmentOf(
      { rollout: isAhead ? String(view.rollout?.run) : undefined },
      view.environment,
    );
    // An environment that is being restored has no commits yet.
    const commits = JSON.stringify(commitsOf(routed.snapshot));
    const trees = JSON.stringify(treeCommitsOf(routed.snapshot));
    return { record: result.record, environment: { ...environment, commits, tree_commits: trees }, now };
  }

  private async checkResult(
    view: EnvironmentView,
    { snapshot }: Routed,
    { id, grains }: StoredMinion,
    { entry, entryBefore }: StoredResult,
    wary: boolean,
  ): Promise<void> {
    const { store, config } = this.context;
    const after = parseEntry(entry);
    if (!after?.volatile) return;
    const leader = aliasOf(view, Object.keys(snapshot));
    const [inLeader] = leader === undefined ? [] : await readEntries(store, leader, [id]);
    const [record] = (await readRecords(store, entryBefore === null ? (leader ?? view.env) : view.env, [id]))
      .records;
    const change = {
      minion: id,
      before: parseEntry(entryBefore),
      after,
      hasNewGrains: !record || !matchesGrains(record, decodeValue(grains) as Dict),
      inLeader: parseEntry(inLeader),
    };
    const fleet = Math.max(view.fleet, view.leader?.fleet ?? 0);
    const suspicion = suspicionOf(change, { isWary: wary, fleet }, config.settings.brake);
    if (!suspicion) return;
    const hold = [...view.holds, ...(view.leader?.holds ?? [])].find(
      ({ lane, retry }) => lane === "refresh" || retry,
    );
    const harm = suspicion === "empty" ? "become empty" : "lose most of its keys";
    throw new (suspicion === "empty" ? Refused : Unavailable)(
      wary && hold
        ? `what its templates get from outside cannot be relied on: ${hold.reason}`
        : `its pillar would ${harm}, and what its templates get from outside may be at fault`,
    );
  }

  /** Gives undefined if a release came between. */
  private async render(request: CompileRequest, reading: Reading): Promise<Rendering | undefined> {
    const { store } = this.context;
    const { minion, inputs = {} } = request;
    const { view, routed, isAhead } = reading;
    const { env, now } = view;
    const name = environmentName(request);
    const resume = inputs.resume ?? {
      run: routed.run,
      chance: { now: Date.now(), seed: randomBytes(32).toString("hex") },
      own: [],
    };
    const asks = (await readAsks(store, [minion.id])).get(minion.id);
    this.compiles++;
    try {
      const rendered = await this.pool.runAlone({
        kind: "single",
        env,
        snapshot: routed.snapshot,
        isAhead,
        minion,
        name,
        asks: withAsk(asks, name, now),
        inputs: { ...inputs, resume },
      });
      return { ...reading, asks, resume, rendered };
    } catch (error) {
      // The files of a snapshot are collected once another has been routed in its place.
      if ((await viewEnvironment(store, env)).routed?.run === routed.run) throw error;
      return undefined;
    }
  }
}
