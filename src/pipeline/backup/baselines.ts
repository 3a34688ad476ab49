import { type Baselines, readBaselines } from "../../store/route-copy.js";
import type { Context } from "../setup.js";
import { ByEnvironment } from "./by-environment.js";
import { EpochFile, type SaveOptions } from "./epoch-file.js";

/** What the gate compares with, so that it can judge a restore. It is as large as the fleet, so it may lag. */
export class BaselineBackup {
  private readonly file: EpochFile<[env: string, baselines: Baselines]>;
  private readonly baselines: ByEnvironment<Baselines>;

  constructor(context: Context, dataDir: string) {
    this.file = new EpochFile(context, dataDir, "baselines");
    this.baselines = new ByEnvironment(context.store, readBaselines);
  }

  /** `putBack` gets them by environment, or none if Redis has not been emptied since they were saved. */
  async restore(
    epoch: string,
    putBack: (baselines: ReadonlyMap<string, Baselines>) => Promise<void>,
  ): Promise<void> {
    let isPutBack = false;
    await this.file.restore(epoch, async (saved) => {
      await putBack(new Map(saved));
      isPutBack = true;
    });
    if (!isPutBack) await putBack(new Map());
  }

  save(options: SaveOptions): Promise<void> {
    return this.file.save(
      options,
      ({ releases, learned }) => releases && `${releases} ${learned}`,
      () => this.baselines.read(),
    );
  }
}
