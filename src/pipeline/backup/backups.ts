import type { Context } from "../setup.js";
import { AccessBackup } from "./access.js";
import { BaselineBackup } from "./baselines.js";
import { FleetBackup } from "./fleet.js";
import { InventoryBackup } from "./inventory.js";
import { LearnedBackup } from "./learned.js";
import { PinBackup } from "./pins.js";
import { RouteBackup } from "./routes.js";

/** What the data folder keeps, so that it outlasts whatever happens to Redis. */
export interface Backups {
  readonly pins: PinBackup;
  readonly access: AccessBackup;
  readonly fleet: FleetBackup;
  readonly inventory: InventoryBackup;
  readonly learned: LearnedBackup;
  readonly routes: RouteBackup;
  readonly baselines: BaselineBackup;
}

export const BACKUP_NAMES: Readonly<Record<keyof Backups, string>> = {
  pins: "the pins",
  access: "the tokens",
  fleet: "where minions ask, and the masters' keys",
  inventory: "the inventory",
  learned: "the learned minions",
  routes: "the releases",
  baselines: "the minions' digests",
};

export function openBackups(context: Context, dataDir: string): Backups {
  const baselines = new BaselineBackup(context, dataDir);
  return {
    pins: new PinBackup(context, dataDir),
    access: new AccessBackup(context, dataDir),
    fleet: new FleetBackup(context, dataDir),
    inventory: new InventoryBackup(context, dataDir),
    learned: new LearnedBackup(context, dataDir),
    routes: new RouteBackup(context, dataDir, baselines),
    baselines,
  };
}
