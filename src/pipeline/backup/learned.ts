import { readMinions, type StoredMinion, storeMinions } from "../../store/inventory.js";
import { keys } from "../../store/keys.js";
import type { Context } from "../setup.js";
import { BackupFile } from "./backup-file.js";

/** After each save it rests for this many times as long, since a large fleet is always teaching it something. */
const REST_FACTOR = 20;

/** A copy in the data folder of the minions whose grains no inventory file has. */
export class LearnedBackup {
  private readonly file: BackupFile<{ epoch: string }, StoredMinion>;
  /** The contents of Redis that the file has been restored to. It is saved from no other. */
  private epoch: string | undefined;
  private savedAt: string | null | undefined;
  private restsUntil = 0;

  constructor(
    private readonly context: Context,
    dataDir: string,
  ) {
    this.file = new BackupFile(dataDir, "minions", context.log);
  }

  /** Call it once the inventory file has been applied. Does nothing unless Redis has been emptied. */
  async restore(epoch: string): Promise<void> {
    if (epoch === this.epoch) return;
    const { redis, log } = this.context;
    const heading = await this.file.readHeading();
    if (heading && heading.epoch !== epoch) {
      const known = new Set(await redis.smembers(keys.learned));
      const lost = ((await this.file.readEntries()) ?? []).filter(({ id }) => !known.has(id));
      const minions = await storeMinions(redis, lost);
      if (minions > 0) log.warn({ minions }, "minions restored from the data folder");
    }
    this.epoch = epoch;
    // A file of another epoch is written again even if nothing was learned, so that it is restored only once.
    this.savedAt = heading && heading.epoch !== epoch ? undefined : null;
  }

  async save({ atOnce }: { atOnce: boolean }): Promise<void> {
    const { redis } = this.context;
    const started = performance.now();
    if (!atOnce && started < this.restsUntil) return;
    const [epoch, learnedAt] = await redis.hmget(keys.meta, "epoch", "learned-at");
    if (!epoch || epoch !== this.epoch || learnedAt === this.savedAt) return this.file.checkSound();
    const minions = await readMinions(redis, await redis.smembers(keys.learned));
    if ((await redis.hget(keys.meta, "epoch")) !== epoch) return;
    await this.file.write({ epoch }, minions);
    this.savedAt = learnedAt;
    this.restsUntil = performance.now() + (performance.now() - started) * REST_FACTOR;
  }
}
