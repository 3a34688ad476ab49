import { join } from "node:path";
import { pino } from "pino";
import { loadSetup } from "../../src/pipeline/setup.js";
import { syncOnce } from "../../src/pipeline/sync.js";
import { readRecords } from "../../src/store/read-records.js";

export const contextOf = (redis, folder) => ({
  ...loadSetup(join(folder, "master.yml"), redis.store.cipher),
  store: redis.store,
  redisUrl: redis.url,
  log: pino({ enabled: false }),
  mayStoreSecrets: true,
});

/** Syncs the folder's `master.yml`, and gives each minion's record. */
export async function publish(redis, folder, minions) {
  await syncOnce(contextOf(redis, folder), {
    dataDir: join(folder, "data"),
    isScratch: true,
    minions: Object.entries(minions).map(([id, grains]) => ({ id, grains: JSON.stringify(grains) })),
    processes: 1,
    signal: new AbortController().signal,
  });
  return (await readRecords(redis.store, ":", Object.keys(minions))).records;
}
