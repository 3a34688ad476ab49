import { createBridges } from "../../bridges/index.js";
import type { CheckedCompiler } from "../../checks/checked-compiler.js";
import { outlineOf } from "../../checks/violation.js";
import type { Bridges } from "../../compile/bridges.js";
import type { CompileResult } from "../../compile/result.js";
import type { Asks } from "../../release/asks.js";
import { mustStop } from "../../release/gate.js";
import { type Loss, lossOf } from "../../release/losses.js";
import { readAsks } from "../../store/asks.js";
import { hasSelection, parseEntry, readEntries } from "../../store/entries.js";
import { inputsUnder, type KnownInputs, noteConfirmed, readKnownInputs } from "../../store/inputs.js";
import { decodeMinion, readMinions, type StoredMinion } from "../../store/inventory.js";
import type { StoredRecord } from "../../store/record.js";
import { parseInputs } from "../../store/record-inputs.js";
import { connect } from "../../store/redis/connection.js";
import { type StoredResult, stageResults } from "../../store/results.js";
import {
  isRunLive,
  noteChecks,
  noteLostTime,
  noteSecretsWithheld,
  type Run,
  readProgress,
} from "../../store/runs.js";
import type { Store } from "../../store/store.js";
import type { Answerer } from "../inspect/answerer.js";
import type { Answers, Question } from "../inspect/questions.js";
import { loadSetup, type Setup } from "../setup.js";
import { cipherFromEnvironment } from "../store-key.js";
import { awaitsMaster, compileAhead, withKnownInputs } from "./ahead.js";
import { type Answered, inputsToRemember, type Needs, needsOf, withRequestInputs } from "./asked.js";
import { Compilers, type ReleaseCompilers } from "./compilers.js";
import { toPendingOutcome } from "./pending-result.js";
import { ANY_CHANGE, type Compiled, findLastGood, type Outcome, toOutcome } from "./stored-result.js";
import type { BatchTask, EarlierCrash, SingleTask, Start, Task } from "./task.js";
import { type Placing, toStoredResult, type Variant } from "./variants.js";

/** Results are sent on once they hold this much, which bounds memory and each command's size. */
const STAGE_BYTES = 1024 * 1024;
const STAGE_RESULTS = 250;

/** What Redis has of a minion before it is compiled. */
interface Subject {
  readonly minion: StoredMinion;
  readonly entryBefore: string | null;
  readonly known: KnownInputs | undefined;
  readonly asks: Asks | undefined;
}

interface Rendered {
  readonly result: StoredResult;
  readonly loss: Loss | undefined;
  /** The id of its inputs, if the outside has just confirmed them. */
  readonly confirmed: string | undefined;
}

export async function openRenderer(
  { configPath, configSources, configDigest, redisUrl }: Start,
  onAlive: () => void,
): Promise<Renderer> {
  const cipher = cipherFromEnvironment();
  const setup = loadSetup(configPath, cipher, configSources);
  if (setup.configDigest !== configDigest)
    throw new Error("another version of pillarline is on disk: restart this process");
  return new Renderer({ redis: await connect(redisUrl), cipher }, setup, onAlive);
}

/** The work of one render process. It takes one task at a time. */
export class Renderer {
  private readonly bridges: Bridges;
  private readonly compilers: Compilers;
  private answerer: Answerer | undefined;

  constructor(
    private readonly store: Store,
    private readonly setup: Setup,
    private readonly onAlive: () => void,
  ) {
    this.bridges = createBridges(setup.config, onAlive);
    this.compilers = new Compilers(store, setup.config, this.bridges);
  }

  handle(task: Task): Promise<unknown> {
    if (task.kind === "batch") return this.renderBatch(task);
    return task.kind === "single" ? this.renderSingle(task) : this.answer(task.question);
  }

  private async renderBatch(task: BatchTask): Promise<number | undefined> {
    const { store } = this;
    const { run, name, minions: ids } = task;
    const [goesOn, minions, entries, known, asks] = await Promise.all([
      this.goesOn(run),
      readMinions(store, ids),
      readEntries(store, run.env, ids),
      readKnownInputs(store, run.env, ids),
      readAsks(store, ids),
    ]);
    if (!goesOn) return undefined;
    const {
      checks: { checks, faults },
      compilerFor,
    } = await this.compilers.open(run.env, run.snapshot, task.isAhead);
    if (checks.length + faults.length > 0 && !task.isAhead)
      await noteChecks(store, run.id, { checks: checks.map(outlineOf), faults });
    const entriesBefore = new Map(ids.map((id, n) => [id, entries[n]]));
    const confirmed: [minion: string, id: string][] = [];
    let results: StoredResult[] = [];
    let bytes = 0;
    let passedOver = 0;
    for (const minion of minions) {
      const { id } = minion;
      const subject = {
        minion,
        entryBefore: entriesBefore.get(id) ?? null,
        known: known.get(id),
        asks: asks.get(id),
      };
      if (task.mayPassOver && !task.crash && this.hasSameSelection(compilerFor(run.env), subject)) {
        passedOver++;
        continue;
      }
      const { result, loss, confirmed: inputsId } = await this.renderAhead(task, compilerFor, subject);
      if (inputsId) confirmed.push([id, inputsId]);
      if (result.hasSecrets && !run.mayStoreSecrets)
        return noteSecretsWithheld(store, run.id).then(() => undefined);
      results.push(result);
      bytes += result.record.pillar?.length ?? 0;
      const isNewLoss = loss && !run.isReleased && !parseEntry(result.entryBefore)?.limited;
      if (!isNewLoss && bytes < STAGE_BYTES && results.length < STAGE_RESULTS) continue;
      // Before the loss is told, so that a run which stops for it has the error to show.
      if (!(await stageResults(store, { run, name }, results))) return undefined;
      results = [];
      bytes = 0;
      if (!isNewLoss) continue;
      await noteLostTime(store, run.id, { minion: minion.id, seconds: loss.seconds, place: loss.places[0] });
      if (!(await this.goesOn(run))) return undefined;
    }
    if (results.length > 0 && !(await stageResults(store, { run, name }, results))) return undefined;
    await noteConfirmed(store, run.env, confirmed);
    return passedOver;
  }

  private hasSameSelection({ compiler }: CheckedCompiler, { minion, entryBefore }: Subject): boolean {
    const selection = compiler.describeSelection(withKnownInputs(decodeMinion(minion), undefined));
    this.onAlive();
    return hasSelection(this.store.cipher, entryBefore ?? "", selection);
  }

  /** Compiles the minion once, and again for each of the environment's names that it could tell from the others. */
  private async renderAhead(
    { run, crash }: BatchTask,
    compilerFor: ReleaseCompilers["compilerFor"],
    subject: Subject,
  ): Promise<Rendered> {
    const { store, bridges } = this;
    const { config, names } = this.setup;
    const { minion, entryBefore, asks } = subject;
    const variants: Variant[] = [];
    let loss: Loss | undefined;
    let confirmed: string | undefined;
    for (let left = names.wantedIn(run.env, asks); left.length > 0; ) {
      const name = left[0] as string;
      const known = inputsUnder(subject.known, name);
      const decoded = withKnownInputs(decodeMinion(minion), known);
      const result = crash
        ? crashResult(minion.id, crash)
        : compileAhead(compilerFor(name), decoded, { known, config, bridges });
      this.onAlive();
      const { answered, requestNames, calls } = result.reads;
      const compiled = {
        minion,
        name,
        decoded,
        result,
        entryBefore,
        hidesCalls: answered && !run.mayStoreSecrets,
      };
      const isPending = (result.ok && compiled.hidesCalls) || (!crash && awaitsMaster(result, known, config));
      const outcome = isPending
        ? toPendingOutcome(
            store.cipher,
            compiled,
            run.snapshot,
            run.mayStoreSecrets,
            await this.lastGoodOf(compiled),
          )
        : await this.outcomeOf(run, compiled);
      const agreeing = left.filter((other) => names.agree(name, other, requestNames));
      const isForAny = variants.length === 0 && requestNames.length === 0;
      variants.push({ ...outcome, names: isForAny ? undefined : agreeing });
      left = left.filter((other) => !agreeing.includes(other));
      loss ??= lossOf(result);
      // Remembered answers confirm nothing.
      if (result.ok && calls.made.length === calls.bySalt.length)
        confirmed ??= parseInputs(outcome.record)?.id;
    }
    return {
      result: toStoredResult(store.cipher, variants, this.placingOf(run.env, subject)),
      loss,
      confirmed,
    };
  }

  private placingOf(env: string, { minion, entryBefore, asks }: Omit<Subject, "known">): Placing {
    const { names } = this.setup;
    return {
      env,
      minion: minion.id,
      entryBefore,
      asked: names.askedIn(env, asks),
      isElsewhere: names.isElsewhere(env, asks),
    };
  }

  private async goesOn(run: Run): Promise<boolean> {
    const [isLive, progress] = await Promise.all([
      isRunLive(this.store, run),
      readProgress(this.store, run.id),
    ]);
    return isLive && !mustStop(run, progress, this.setup.config.limits);
  }

  private async renderSingle(task: SingleTask): Promise<Answered | Needs> {
    const { store } = this;
    const { env, snapshot, minion, name, asks, inputs, crash } = task;
    const [{ compilerFor }, [entryBefore = null]] = await Promise.all([
      this.compilers.open(env, snapshot, task.isAhead),
      readEntries(store, env, [minion.id]),
    ]);
    const decoded = withRequestInputs(decodeMinion(minion), inputs);
    const result = crash ? crashResult(minion.id, crash) : compilerFor(name).compile(decoded);
    const needs = needsOf(result, inputs);
    if (needs) return needs;

    const { opaque, outsideFault, answered, requestNames } = result.reads;
    const { names } = this.setup;
    const wanted = names.wantedIn(env, asks);
    const agreeing = wanted.filter((other) => names.agree(name, other, requestNames));
    const outcome = await this.outcomeOf(task, { minion, name, decoded, result, entryBefore });
    const variant = { ...outcome, names: requestNames.length > 0 ? agreeing : undefined };
    return {
      stored: toStoredResult(store.cipher, [variant], this.placingOf(env, { minion, entryBefore, asks })),
      isForEveryName: agreeing.length === wanted.length,
      inputs: inputsToRemember(result, decoded, inputs),
      files: outcome.files,
      reads: { opaque, outsideFault, answered },
    };
  }

  /** Its code is loaded on first use, since most render processes are never asked. */
  private async answer(question: Question): Promise<Answers[keyof Answers]> {
    const [{ Answerer }, { Desk }] = await Promise.all([
      import("../inspect/answerer.js"),
      import("../inspect/desk.js"),
    ]);
    this.answerer ??= new Answerer(new Desk(this.store, this.setup.config, this.onAlive, this.onAlive));
    return this.answerer.answer(question);
  }

  close(): void {
    this.bridges.close();
  }

  private async outcomeOf({ snapshot }: Pick<Run, "snapshot">, compiled: Compiled): Promise<Outcome> {
    const { ok, assessment } = compiled.result;
    // A check may be what keeps a secret from this minion.
    const earlier = ok || assessment?.violations.length ? undefined : await this.lastGoodOf(compiled);
    return toOutcome(this.store.cipher, compiled, snapshot, earlier);
  }

  private async lastGoodOf(compiled: Compiled): Promise<StoredRecord | undefined> {
    return this.setup.config.settings.serve_last_good ? findLastGood(this.store, compiled) : undefined;
  }
}

function crashResult(minion: string, { how, seconds }: EarlierCrash): CompileResult {
  const message = `compiling this minion ended the render process twice (${how}): it may use too much memory`;
  return {
    minion,
    ok: false,
    errors: [{ code: "limit-exceeded", message, file: null, line: null }],
    warnings: [],
    reads: {
      files: new Set([ANY_CHANGE]),
      grains: "all",
      volatile: true,
      extraMinionData: true,
      decrypted: false,
      incoming: [],
      requestNames: [],
      calls: { made: [], bySalt: [], needed: undefined },
      opaque: false,
      outsideFault: false,
      answered: false,
    },
    lostSeconds: seconds,
  };
}
