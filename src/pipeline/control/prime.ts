import { startKeyChange } from "../../store/encryption/key-change.js";
import { listEnvironments } from "../../store/environments.js";
import { completeSwitch } from "../../store/switch.js";
import type { Backups } from "../backup/backups.js";
import type { Context } from "../setup.js";

/**
 * Puts in Redis what runs rest on, once the config is in force. Before this a run would publish an empty fleet,
 * pass over a pin, or find nothing to compare a push with. `seed` applies the inventory file.
 */
export async function prime(
  { store, config }: Context,
  epoch: string,
  backups: Backups | undefined,
  seed: () => Promise<unknown>,
): Promise<void> {
  for (const env of await listEnvironments(store)) await completeSwitch(store, env, config.settings);
  await startKeyChange(store);
  await backups?.pins.restore();
  await backups?.access.restore();
  await backups?.fleet.restore(epoch);
  await seed();
  await backups?.learned.restore(epoch);
  await backups?.routes.restore(epoch);
}
