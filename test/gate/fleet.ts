import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { readRecords } from "../../src/store/read-records.js";
import { readHistory } from "../../src/store/reporting/history.js";
import { readStatus } from "../../src/store/reporting/status.js";
import { Site } from "../pipeline/site.js";
import { storeOf, type TestRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";
import { Adapter } from "./adapter.js";

export const TOP = "base:\n  '*':\n    - common\n";
/** Each minion's pillar reads its grain `n`, so one that asks with another `n` is compiled on demand. */
export const version = (number: number) => `version: ${number}\nnumber: {{ grains.n }}\n`;
export const EMPTY = "{% if grains.n < 0 %}never: true{% endif %}\n";
export const BROKEN = "rack: {{ grains.rack }}\n";

export const minions = (count: number, grainsOf = (n: number): object => ({ n })) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`m${n}`, grainsOf(n)]));

/** A site with the minions m0, m1 and so on, which are read through the real adapter. */
export class Fleet extends Site {
  private adapter: Adapter | undefined;

  constructor(
    private readonly server: Pick<TestRedis, "url" | "client">,
    readonly size: number,
    files = {},
  ) {
    super(server as TestRedis);
    this.list(minions(size));
    this.repo.commit({ "top.sls": TOP, "common.sls": version(1), ...files });
  }

  get store() {
    return storeOf(this.server.client, this.env.PILLARLINE_STORE_KEY);
  }

  /** Replaces the inventory file in one step. */
  list(inventory: object): void {
    writeFileSync(`${this.inventory}.new`, JSON.stringify(inventory));
    renameSync(`${this.inventory}.new`, this.inventory);
  }

  /** Starts the service, and waits until it is healthy. */
  async open() {
    const serving = await this.serve();
    await this.fresh();
    return serving;
  }

  /** Commits and sends the webhook, without waiting for a verdict. */
  async send(common: string): Promise<string> {
    const commit = this.repo.commit({ "common.sls": common });
    await this.webhook();
    return commit;
  }

  /** What the minion m<n> gets from its master. */
  ask(n: number, { grains = { n }, opts = {}, master = {}, ...options } = {}) {
    const service = { redis_url: this.server.url, api_url: this.url, api_token: "admin" };
    return (this.adapter ??= new Adapter()).ask(`m${n}`, grains, { ...service, ...options }, opts, master);
  }

  get calls() {
    return this.adapter?.calls;
  }

  /** Every minion's stored pillar, or its status if it has none. */
  async pillars(env = ":") {
    const { records } = await readRecords(this.store, env, Object.keys(minions(this.size)));
    return records.map((record) => (record?.pillar ? JSON.parse(record.pillar) : record?.status));
  }

  /** What `pillars` gives once this version is out. */
  pillarsAt(number: number) {
    return Array.from({ length: this.size }, (_, n) => ({ version: number, number: n }));
  }

  backup(name: string): string {
    return readFileSync(`${this.folder}/data/backup/${name}.jsonl`, "utf8");
  }

  runs() {
    return readHistory(this.store, ":");
  }

  async status(pillarenv = null, saltenv = null) {
    const { environments } = await readStatus(this.store);
    const isNamed = (name) => name.pillarenv === pillarenv && name.saltenv === saltenv;
    return environments.find(isNamed) ?? environments.find(({ names }) => names.some(isNamed));
  }

  /** Waits for a status that passes the check, and shows the last one if none does. */
  async until(what: string, check, ...env) {
    let last;
    try {
      return await waitFor(what, async () => check((last = await this.status(...env))) && last);
    } catch (cause) {
      throw new Error(`timed out waiting for ${what}: ${JSON.stringify(last)}`, { cause });
    }
  }

  /** Waits until nothing is held, stale or pending, at this commit if one is given. */
  fresh(commit?: string, ...env) {
    const isFresh = ({ stale, pending, commits }) =>
      stale === null && pending === 0 && (!commit || commits.includes(commit));
    return this.until("a fresh release", isFresh, ...env);
  }

  /** Waits for a hold, of this commit if one is given. */
  held(commit?: string, ...env) {
    const isHeld = ({ held, stale }) => stale === held.reason && (!commit || held.commits.includes(commit));
    return this.until("a hold", isHeld, ...env);
  }

  async issue(...flags: string[]) {
    const { code, stdout, stderr } = await this.run("token", "issue", ...flags, "--format", "json");
    if (code !== 0) throw new Error(stderr);
    return JSON.parse(stdout);
  }

  /** Whether the API takes this token. */
  async knows({ token }): Promise<boolean> {
    const { status } = await this.api("status", { token });
    if (![200, 401, 403].includes(status)) throw new Error(`the API answered ${status}`);
    return status !== 401;
  }

  async close() {
    this.adapter?.close();
    await super.close();
  }
}

/** A fleet that goes when the test ends. */
export function fleetOf(...args: ConstructorParameters<typeof Fleet>): Fleet {
  const fleet = new Fleet(...args);
  onTestFinished(() => fleet.close());
  return fleet;
}
