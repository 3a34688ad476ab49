// Minions that the inventory does not have, all asking at once.
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { readInventory } from "../src/sources/inventory.js";
import { printInventory, type StoredMinion } from "../src/store/inventory.js";
import { DEFAULT_ENVIRONMENT, keys } from "../src/store/keys.js";
import { readRecords } from "../src/store/read-records.js";
import { connect } from "../src/store/redis/connection.js";
import { readHistory } from "../src/store/reporting/history.js";
import type { Store } from "../src/store/store.js";
import { cipherFromEnvironment } from "../src/pipeline/store-key.js";
import { ask } from "./ask.js";
import { requireEqual, time } from "./measure.js";
import { atMost, figure, report } from "./report.js";
import { type Service, withServiceOn } from "./served-fleet.js";
import { ONE_HOST } from "./service.js";
import { emptyFolder, flagsFor, fleet, PILLARLINE, type Settings } from "./setup.js";

const MOST_ASKING = 2000;
const KNOWN = 200;
const BETWEEN_PUSHES_MILLISECONDS = 250;

export async function storm({ minions, seed }: Settings): Promise<void> {
  const whole = fleet("roles", KNOWN + Math.min(minions, MOST_ASKING), seed);
  const inventory = join(whole, "minions.json");
  const everyone = readInventory(inventory);
  const source = emptyFolder("storm");
  cpSync(join(whole, "pillar"), join(source, "pillar"), { recursive: true });
  writeFileSync(join(source, "minions.json"), printInventory(everyone.slice(0, KNOWN)));

  for (const isPushing of [false, true]) {
    await withServiceOn(source, KNOWN, async (service) => {
      service.configure({ run_history: 10_000 });
      await service.start();
      const store = { redis: await connect(service.redisUrl), cipher: cipherFromEnvironment() };
      try {
        await measure(service, store, everyone.slice(KNOWN), isPushing, inventory);
      } finally {
        store.redis.disconnect();
      }
    });
  }
}

async function measure(
  service: Service,
  store: Store,
  unknown: readonly StoredMinion[],
  isPushing: boolean,
  inventory: string,
): Promise<void> {
  const started = performance.now();
  const asking = askAll(service, unknown).then((pillars) => ({ pillars, ended: performance.now() }));
  const pushes = isPushing ? await pushUntil(service, asking) : 0;
  const { pillars, ended } = await asking;
  const served = pillars.filter((pillar) => pillar !== undefined).length;
  report(
    isPushing
      ? `… during ${pushes} pushes of another host's file`
      : `${figure(unknown.length)} unknown minions ask at once`,
    `${figure(served)} get a pillar in ${figure((ended - started) / 1000)} s`,
    { text: "all", met: served === unknown.length },
  );

  while ((await store.redis.zcard(keys.of(DEFAULT_ENVIRONMENT, "pending"))) > 0) await sleep(100);
  const runs = await readHistory(store, DEFAULT_ENVIRONMENT, 10_000);
  // Each push compiles the one known minion that reads the file.
  const byRuns = runs.reduce((sum, { recompiled = 0 }) => sum + recompiled, 0) - KNOWN - pushes;
  const compiles = (await countOnDemand(service)) + byRuns;
  report("… and are compiled", `${figure(compiles)} times`, atMost(compiles, unknown.length));
  if (served === unknown.length) await checkPillars(service, store, unknown, pillars, inventory);
}

/** This process must see each connection open in time, so it does not start them all in one turn. */
async function askAll(service: Service, minions: readonly StoredMinion[]): Promise<(string | undefined)[]> {
  const answers = [];
  for (const minion of minions) {
    if (answers.push(ask(service, minion)) % 100 === 0) await nextTurn();
  }
  return Promise.all(answers);
}

async function pushUntil(service: Service, end: Promise<unknown>): Promise<number> {
  let pushes = 0;
  do {
    await service.push(ONE_HOST, 1);
    pushes++;
  } while (!(await Promise.race([end, sleep(BETWEEN_PUSHES_MILLISECONDS)])));
  return pushes;
}

async function countOnDemand({ adapterOptions }: Service): Promise<number> {
  const metrics = await (await fetch(`${adapterOptions.api_url}/metrics`)).text();
  return Number(/^pillarline_on_demand_compiles_total (\d+)/m.exec(metrics)?.[1]);
}

/** What was answered is what is stored, and that is what a fresh compile gives. */
async function checkPillars(
  { folder, redisUrl }: Service,
  store: Store,
  minions: readonly StoredMinion[],
  answered: readonly (string | undefined)[],
  inventory: string,
): Promise<void> {
  const ids = minions.map(({ id }) => id);
  const { records } = await readRecords(store, DEFAULT_ENVIRONMENT, ids);
  const differing = ids.find((_id, n) => records[n]?.pillar !== answered[n]);
  if (differing) throw new Error(`the answer to ${differing} differs from its record`);
  const [fresh, sorted] = [join(folder, "fresh.jsonl"), join(folder, "sorted.jsonl")];
  const published = join(folder, "published.jsonl");
  time([...PILLARLINE, "compile", ...flagsFor(folder, inventory), "--jobs", "2"], fresh);
  time(["env", "LC_ALL=C", "sort", fresh], sorted);
  time(["env", `REDIS_URL=${redisUrl}`, ...PILLARLINE, "get", "*", "--format", "jsonl"], published);
  await requireEqual("a fresh compile, after the storm", published, sorted);
}
