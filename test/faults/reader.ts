import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { Cipher } from "../../src/store/encryption/cipher.js";
import { openRecord } from "../../src/store/encryption/sealed-record.js";
import { keys } from "../../src/store/keys.js";
import { readRecords } from "../../src/store/read-records.js";
import { connect } from "../../src/store/redis/connection.js";
import { encodeValue } from "../../src/values/json/codec.js";
import { compileTree } from "../support/compile.js";
import { HELD, MINIONS, type Remote } from "./remote.js";

const IDS = Object.keys(MINIONS);
const PAUSE_MS = 100;
const PAUSE_BETWEEN_PROBES_MS = 500;
/** With no word from a fetcher, a label must be due within this time. */
const LONGEST_PROMISE_MS = 30_000;

const placesOf = (errors) => JSON.stringify(errors.map(({ code, file, line }) => [code, file, line]));

/** As docs/record-format.md says. */
function labelsOf(record, environment) {
  const rollout = JSON.parse(environment.rollout ?? "{}");
  return record?.rollout && record.rollout === rollout.run ? { ...environment, ...rollout } : environment;
}

const shownBy = (record) => record && (record.pillar ?? placesOf(JSON.parse(record.errors)));

/** What a reading showed. */
export interface Sight {
  readonly commit: string;
  /** The minions that had a newer commit. */
  readonly ahead: readonly string[];
  readonly label: string | undefined;
  /** Whether every minion had a record, from the newest config. */
  readonly isComplete: boolean;
  readonly checkedAt: number;
}

/** Reads the whole fleet over and over, and notes each reading that breaks the first promise. */
export class Reader {
  readonly violations = new Set<string>();
  records = 0;
  answers = 0;
  /** Undefined while reading gives an explicit error, or nothing is published. */
  latest: Sight | undefined;
  /** Options that records may have been compiled with, the newest last. `members` are added to every pillar. */
  configs: object[] = [{}];
  /** While set, no other commit may be seen. */
  pinned: string | undefined;
  /** Set while Redis may have lost writes, which takes readers back until a fetcher notices. */
  mayGoBack = false;
  /** Set while what templates get from outside is changing. */
  mayMix = false;
  /** While set, a pillar with the key `marker` is only for the minions that `isDue`. */
  turn: { marker: string; isDue: (minion: string) => boolean } | undefined;
  cipher = new Cipher(process.env.PILLARLINE_STORE_KEY ?? "");
  private reign = 0;
  private readonly compiled = new Map<string, string[]>();
  private readonly stopping = new AbortController();
  private loops: Promise<unknown>;
  redis: Redis;

  constructor(
    private readonly remote: Remote,
    private readonly ask: (minion: string, grains: object) => Promise<object | undefined>,
  ) {}

  get store() {
    return { redis: this.redis, cipher: this.cipher };
  }

  async start(url: string): Promise<void> {
    this.redis = await connect(url);
    let asked = 0;
    this.loops = Promise.all([
      this.repeat(PAUSE_MS, async () => {
        const reading = await readRecords(this.store, ":", IDS).catch(() => undefined);
        this.latest = reading && (await this.judge(reading));
      }),
      this.repeat(PAUSE_BETWEEN_PROBES_MS, () => this.probeSlots()),
      this.repeat(PAUSE_BETWEEN_PROBES_MS, () => this.probeService(asked++ % IDS.length)),
    ]);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    this.redis?.disconnect();
    await this.loops;
  }

  private async repeat(pauseMs: number, look: () => Promise<void>): Promise<void> {
    while (!this.stopping.signal.aborted) {
      const began = Date.now();
      await look();
      // On a loaded machine it must leave the service some time.
      await sleep(Math.min(pauseMs + 3 * (Date.now() - began), 1000));
    }
  }

  /** A minion's own user can read both slots, whatever the route says. Neither may hold what the gate has not passed. */
  private async probeSlots(): Promise<void> {
    const slots = IDS.flatMap((id) =>
      [keys.record(id, ":"), keys.nextRecord(id, ":")].map((key) => [id, key]),
    );
    const hashes = await Promise.all(slots.map(([, key]) => this.redis.hgetall(key))).catch(() => []);
    for (const [n, hash] of hashes.entries()) {
      const [id, key] = slots[n];
      const pillar = openRecord(this.cipher, id, ":", hash)?.pillar;
      if (pillar === "{}" || pillar?.includes(HELD)) this.violations.add(`${key} has held data`);
      this.judgeTurn(id, pillar, key);
    }
  }

  private judgeTurn(minion: string, pillar: string | undefined, where: string): void {
    if (this.turn && pillar?.includes(this.turn.marker) && !this.turn.isDue(minion))
      this.violations.add(`${minion} has a release out of turn, in ${where}`);
  }

  /** A compile on demand must be whole, and of a release that has been routed. */
  private async probeService(n: number): Promise<void> {
    const read = (...command) => this.redis.call(...command).catch(() => undefined);
    const [configs, epoch, mayGoBack] = [
      [...this.configs],
      await read("HGET", keys.meta, "epoch"),
      this.mayGoBack,
    ];
    const answer = await this.ask(IDS[n], MINIONS[IDS[n]]);
    if (!answer) return;
    this.answers++;
    this.judgeTurn(IDS[n], answer.record.pillar, "an answer");
    const [commit] = JSON.parse(labelsOf(answer.record, answer.environment).commits);
    const expected = await Promise.all(
      [...configs, ...this.configs].map((config) => this.compile(commit, config)),
    );
    const seen = shownBy(answer.record);
    // A module that raises fails the request, as in Salt.
    const isOutage = configs.some(({ members }) => members) && answer.record.status === "failed";
    if (!isOutage && !expected.some((pillars) => pillars[n] === seen))
      this.violations.add(`under ${commit}, the answer for ${IDS[n]} differs from a fresh compile: ${seen}`);

    const [snapshot, versions] = [
      await read("HGET", keys.of(":", "state"), "snapshot"),
      await read("LRANGE", keys.of(":", "versions"), 0, -1),
    ];
    const isKnown =
      snapshot &&
      versions &&
      !mayGoBack &&
      !this.mayGoBack &&
      epoch === (await read("HGET", keys.meta, "epoch"));
    // A restored release is listed only once it has its records again.
    const wasRestoring = answer.environment.run === undefined;
    if (isKnown && !wasRestoring && !this.turn && !JSON.stringify([snapshot, versions]).includes(commit))
      this.violations.add(`${IDS[n]} was answered from ${commit}, which was not routed`);
  }

  async judge({ records, environment, now }): Promise<Sight | undefined> {
    const [commit] = JSON.parse(environment.commits ?? "[]");
    const seen = records.map(shownBy);
    if (commit === undefined) {
      if (seen.some(Boolean)) this.violations.add("there are records, and no commit");
      return undefined;
    }
    this.records += seen.filter(Boolean).length;
    const configs = [...this.configs];
    const commits = records.map((record) => JSON.parse(labelsOf(record, environment).commits)[0]);
    const ahead = IDS.filter((_, n) => commits[n] !== commit);
    for (const [n, id] of IDS.entries()) this.judgeTurn(id, records[n]?.pillar, "its record");
    const wrong = [];
    for (const config of configs) {
      const expected = [];
      for (const [n, own] of commits.entries()) expected.push((await this.compile(own, config))[n]);
      wrong.push(IDS.filter((_, n) => seen[n] !== undefined && seen[n] !== expected[n]));
    }
    const isMixed = this.mayMix && !IDS.some((id) => wrong.every((ids) => ids.includes(id)));
    if (!isMixed && wrong.every((ids) => ids.length > 0))
      this.violations.add(`under ${commit}, these differ from a fresh compile: ${wrong.at(-1).join(" ")}`);

    const label = environment.stale ?? (now > Number(environment.stale_at) ? "overdue" : undefined);
    // A minion that awaits its stage is not stale.
    if (label === undefined && !this.turn) this.judgeAge(commit, environment, now);
    if (this.pinned && commit !== this.pinned) this.violations.add(`${commit} was published over a pin`);
    const isComplete = seen.every(Boolean) && wrong.at(-1).length === 0;
    return { commit, ahead, label, isComplete, checkedAt: Number(environment.checked_at) };
  }

  private judgeAge(commit: string, { checked_at, stale_at }, now: number): void {
    const { reigns } = this.remote;
    if (!reigns.some((reign) => reign.commit === commit && reign.until >= Number(checked_at)))
      this.violations.add(`${commit} has no label, though a check was made after it was pushed away`);
    if (!(Number(stale_at) <= now + LONGEST_PROMISE_MS))
      this.violations.add("the records would get no label if the service died now");
    const reign = reigns.findIndex((candidate, n) => n >= this.reign && candidate.commit === commit);
    if (reign !== -1) this.reign = reign;
    else if (!this.mayGoBack) this.violations.add(`${commit} came back after a newer commit, with no label`);
  }

  /** From the commit's files in a folder, with no memo: it shares nothing with the service. */
  private async compile(commit: string, { members, ...config }: object): Promise<string[]> {
    const key = JSON.stringify([commit, config, members]);
    const print = (pillar) =>
      members ? `${encodeValue(pillar).slice(0, -1)}, ${members}}` : encodeValue(pillar);
    if (!this.compiled.has(key)) {
      const tree = Object.entries(this.remote.history.trees.get(commit));
      const files = Object.fromEntries(tree.map(([path, text]) => [`pillar/${path}`, text]));
      const results = await compileTree({ files, config, minions: MINIONS, memoise: false });
      this.compiled.set(
        key,
        results.map((result) => (result.ok ? print(result.pillar) : placesOf(result.errors))),
      );
    }
    return this.compiled.get(key);
  }
}
