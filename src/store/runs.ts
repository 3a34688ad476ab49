import { randomUUID } from "node:crypto";
import type { CheckList } from "../release/checks.js";
import type { Evidence } from "../release/gate.js";
import type { StoredSnapshot } from "../release/snapshot.js";
import { keys } from "./keys.js";
import { readLineage } from "./redis/server.js";
import { type Command, compareAndSet, fieldIs, type Guard, runScript, setFields } from "./script.js";
import { configIs, isRegistered, NOTE_NEW_ROOT, stateIs } from "./state.js";
import type { Store } from "./store.js";
import type { EnvironmentView } from "./view.js";

export interface RunTerms {
  readonly configDigest: string;
  readonly snapshot: StoredSnapshot;
  /** An operator has let it out, so it does not stop for lost time. */
  readonly isReleased: boolean;
  readonly mayStoreSecrets: boolean;
}

/** One attempt at a release. No reader can reach what it stages. */
export interface Run extends RunTerms {
  readonly id: string;
  readonly number: number;
  readonly env: string;
  /** It can go out only while these hold. */
  readonly guards: readonly Guard[];
}

/** A run whose owner has not renewed it for this long is dead, and what it staged is collected. */
export const RUN_LEASE_MS = 60_000;

/**
 * Opens a run, unless one was claimed or settled since the view. So a higher number always stands for a later
 * look at the sources. Of the runs that are open together, the first to settle ends the others.
 */
export async function claimRun(
  store: Store,
  view: EnvironmentView,
  terms: RunTerms,
): Promise<Run | undefined> {
  const { env, state, now } = view;
  const [id, number] = [randomUUID(), Number(state.claimed ?? 0) + 1];
  const guards = [
    configIs(terms.configDigest),
    isRegistered(env),
    ...stateIs(env, state, "generation"),
    fieldIs(keys.meta, "edits", view.inventoryEdits),
    // A restart or a failover can lose a batch's results, and keep the later word that it is done.
    ["INFO", "replication", await readLineage(store)],
  ];
  const isClaimed = await compareAndSet(
    store,
    [...guards, ...stateIs(env, state, "claimed"), fieldIs(keys.of(env, "state"), "switch", null)],
    [
      ["HSET", keys.of(env, "state"), "claimed", number, "latest", id],
      ...setFields(keys.of(env, "state"), {
        open_snapshot: state.latest ? null : JSON.stringify(terms.snapshot),
      }),
      ["HSET", keys.run(id), "started_at", now],
      ["PEXPIRE", keys.run(id), RUN_LEASE_MS],
      ["HSET", keys.runs, id, JSON.stringify(terms.snapshot)],
      NOTE_NEW_ROOT,
    ],
  );
  return isClaimed ? { ...terms, id, number, env, guards: [...guards, isOpen(id)] } : undefined;
}

export function isOpen(id: string): Guard {
  return ["EXISTS", keys.run(id), "1"];
}

export async function renewRun(store: Store, id: string): Promise<void> {
  await store.redis.pexpire(keys.run(id), RUN_LEASE_MS, "XX");
}

/** Does nothing to a run whose switch has begun. */
export async function discardRun(store: Store, id: string): Promise<void> {
  while ((await runScript<number>(store, "discard-run", [id])) > 0);
}

/** Whether work for this run could still go out. */
export function isRunLive(store: Store, run: Run): Promise<boolean> {
  return compareAndSet(store, run.guards, []);
}

/** Throws if Redis is full. The queue would only fall silent. */
export async function checkRoom(store: Store): Promise<void> {
  await runScript(store, "check-room", []);
}

export interface Progress extends Pick<Evidence, "lostTime" | "withheldSecrets"> {
  /** The number of minions in each finished batch, by the batch's name. */
  readonly batches: ReadonlyMap<string, number>;
  /** How many of those needed no compile. */
  readonly passedOver: number;
  readonly failure: string | undefined;
  /** How many minions the run has to compile. Undefined until it is planned, and once it is closed. */
  readonly total: number | undefined;
  readonly startedAt: number;
  /** Undefined if it has no checks, or no batch has begun. */
  readonly checkList: CheckList | undefined;
}

const BATCH_FIELD = "batch:";

/** It never brings a closed run back. */
async function note(store: Store, id: string, field: string, value: string | number): Promise<void> {
  await compareAndSet(store, [isOpen(id)], [["HSET", keys.run(id), field, value]]);
}

export function noteBatchDone(
  store: Store,
  id: string,
  batch: string,
  minions: number,
  passedOver = 0,
): Promise<void> {
  return note(store, id, BATCH_FIELD + batch, `${minions} ${passedOver}`);
}

export function isBatchOpen(id: string, batch: string): Guard {
  return fieldIs(keys.run(id), BATCH_FIELD + batch, null);
}

export function noteTotal(store: Store, id: string, minions: number): Promise<void> {
  return note(store, id, "total", minions);
}

export function noteBatchLost(store: Store, id: string, reason: string): Promise<void> {
  return note(store, id, "failure", reason);
}

export function noteChecks(store: Store, id: string, list: CheckList): Promise<void> {
  return note(store, id, "checks", JSON.stringify(list));
}

export function noteSecretsWithheld(store: Store, id: string): Promise<void> {
  return note(store, id, "withheld", 1);
}

/** Each minion counts once, however often its batch is tried. */
export async function noteLostTime(
  store: Store,
  id: string,
  { minion, seconds, place }: { minion: string; seconds: number; place: string | undefined },
): Promise<void> {
  const [run, limited] = [keys.run(id), keys.staged(id, "limited")];
  const writes: Command[] = [
    ["SADD", limited, minion],
    ["HINCRBY", run, "lost_minions", 1],
    ["HINCRBY", run, "lost_ms", Math.round(seconds * 1000)],
    ...(place === undefined ? [] : [["HSETNX", run, "lost_at", store.cipher.seal("place", place)]]),
  ];
  await compareAndSet(store, [isOpen(id), ["SISMEMBER", limited, minion, "0"]], writes);
}

export async function readProgress(store: Store, id: string): Promise<Progress> {
  const fields = await store.redis.hgetall(keys.run(id));
  const done = Object.entries(fields)
    .filter(([field]) => field.startsWith(BATCH_FIELD))
    .map(([field, counts]) => [field.slice(BATCH_FIELD.length), counts.split(" ").map(Number)] as const);
  return {
    batches: new Map(done.map(([name, [minions = 0]]) => [name, minions])),
    passedOver: done.reduce((sum, [, [, passedOver = 0]]) => sum + passedOver, 0),
    failure: fields.failure,
    total: fields.total === undefined ? undefined : Number(fields.total),
    startedAt: Number(fields.started_at),
    checkList: fields.checks === undefined ? undefined : (JSON.parse(fields.checks) as CheckList),
    withheldSecrets: fields.withheld !== undefined,
    lostTime: {
      minions: Number(fields.lost_minions ?? 0),
      seconds: Number(fields.lost_ms ?? 0) / 1000,
      place: fields.lost_at && store.cipher.open("place", fields.lost_at),
    },
  };
}
