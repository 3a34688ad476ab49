import { resolve } from "node:path";
import { pruneClones } from "../../sources/git/prune.js";
import { restoreMinionUsers } from "../../store/access/minion-users.js";
import { startKeyChange } from "../../store/encryption/key-change.js";
import { checkStoreKey } from "../../store/encryption/key-in-force.js";
import { checkStoredFormat } from "../../store/format.js";
import { seedInventory } from "../../store/inventory.js";
import { evictionRisk, readServerInfo } from "../../store/redis/server.js";
import { adoptConfig } from "../../store/scopes.js";
import { noteLocation, readEpoch } from "../../store/signals.js";
import { UsageError } from "../../values/usage-error.js";
import { Alarm, NOT_IN_FORCE } from "../alarm.js";
import { LearnedBackup } from "../backup/learned.js";
import { PinBackup } from "../backup/pins.js";
import type { Context } from "../setup.js";
import { Coalescer } from "./coalesce.js";
import type { InventoryFile } from "./inventory-file.js";

/** After a lost connection, the fetchers of the config in force get this long to come back. */
const RECONNECT_GRACE_MS = 10_000;

export interface UpkeepOptions {
  readonly dataDir: string;
  readonly inventory: InventoryFile | undefined;
}

/** Keeps in Redis what a fetcher's runs rest on: its config, the inventory and the pins. */
export class Upkeep {
  private readonly pins: PinBackup;
  private readonly learned: LearnedBackup;
  private readonly saves: Coalescer;
  private readonly alarms: Readonly<Record<"config" | "eviction" | "inventory" | "pins" | "learned", Alarm>>;
  /** The contents of Redis and the inventory file that were last brought together. */
  private primed: { readonly epoch: string; readonly stamp: string | undefined } | undefined;
  private inventoryFault: string | undefined;
  private disconnectedAt = Number.NEGATIVE_INFINITY;
  private isClosing = false;

  constructor(
    private readonly context: Context,
    private readonly options: UpkeepOptions,
    /** Called once Redis is ready for runs, just before they are let through. */
    private readonly onPrimed: () => Promise<unknown>,
  ) {
    this.pins = new PinBackup(context, options.dataDir);
    this.learned = new LearnedBackup(context, options.dataDir);
    const alarm = () => new Alarm(context);
    this.alarms = { config: alarm(), eviction: alarm(), inventory: alarm(), pins: alarm(), learned: alarm() };
    this.saves = new Coalescer((what) => this.save(what));
  }

  /** Starts over whenever Redis is new to us: at first, once it was emptied, and after a lost connection. */
  async round(): Promise<"waiting" | "in force"> {
    const { redis, identity, ahead } = this.context;
    await Promise.all([checkStoredFormat(redis), checkStoreKey(redis)]);
    // Before the config is in force, which lets any other fetcher publish.
    await this.pins.restore();
    const mayReplace = performance.now() - this.disconnectedAt > RECONNECT_GRACE_MS;
    const adoption = await adoptConfig(redis, { identity, ahead, mayReplace });
    if (adoption !== "unchanged") this.primed = undefined;
    const isWaiting = adoption === "waiting";
    await this.alarms.config.set(
      isWaiting ? `${NOT_IN_FORCE}: this fetcher waits for its fetchers to stop` : undefined,
    );
    if (isWaiting) return "waiting";

    const [epoch, stamp] = [await readEpoch(redis), this.options.inventory?.stamp()];
    if (epoch === this.primed?.epoch && stamp === this.primed.stamp) await this.raiseAlarms();
    else await this.prime(epoch, stamp);
    // Only an outage of Redis is thrown, and the next round meets that too.
    void Promise.allSettled([this.saves.run("pins"), this.saves.run("learned")]);
    return "in force";
  }

  /** Until then, a run would publish an empty fleet, or pass over a pin. */
  async isPrimed(): Promise<boolean> {
    return (await readEpoch(this.context.redis)) === this.primed?.epoch;
  }

  savePins(): Promise<void> {
    return this.saves.run("pins");
  }

  noteDisconnect(): void {
    this.disconnectedAt = performance.now();
    this.primed = undefined;
  }

  async close(): Promise<void> {
    this.isClosing = true;
    await Promise.all([this.saves.run("pins"), this.saves.run("learned")]);
    await Promise.all(Object.values(this.alarms).map((alarm) => alarm.set(undefined)));
  }

  private async prime(epoch: string, stamp: string | undefined): Promise<void> {
    const { redis, config, configPath, log } = this.context;
    const { dataDir } = this.options;
    const { disconnectedAt } = this;
    await startKeyChange(redis);
    await this.pins.restore();
    await noteLocation(redis, { config: configPath, dataDir: resolve(dataDir) });
    await restoreMinionUsers(redis);
    await this.seed();
    await this.learned.restore(epoch);
    await this.raiseAlarms();
    await this.onPrimed();
    if (disconnectedAt === this.disconnectedAt) this.primed = { epoch, stamp };
    pruneClones(config, dataDir).catch((error: Error) =>
      log.warn({ reason: error.message }, "an old clone remains"),
    );
  }

  /** A file that has become unreadable changes nothing, and is read again when it next changes. */
  private async seed(): Promise<void> {
    const { inventory } = this.options;
    try {
      if (inventory) await seedInventory(this.context.redis, inventory.read());
      this.inventoryFault = undefined;
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      this.inventoryFault = error.message;
    }
  }

  private async raiseAlarms(): Promise<void> {
    const { redis, identity } = this.context;
    const reason = `the inventory ${this.options.inventory?.path} is broken, so the minions are as they were`;
    await this.alarms.inventory.set(this.inventoryFault, { identity, reason });
    const risk = evictionRisk(await readServerInfo(redis));
    await this.alarms.eviction.set(risk, { identity, reason: risk ?? "" });
  }

  private save(what: string): Promise<void> {
    return what === "pins"
      ? this.alarms.pins.watch("the backup of the pins", this.pins.save())
      : this.alarms.learned.watch(
          "the backup of the learned minions",
          this.learned.save({ atOnce: this.isClosing }),
        );
  }
}
