// docs/faults.md describes the variables that steer a run.
import { afterAll, expect, it } from "vitest";
import { Dice } from "./dice.js";
import { GATE_FAULTS } from "./kinds/gate.js";
import { OUTSIDE_FAULTS } from "./kinds/outside.js";
import { PROCESS_FAULTS } from "./kinds/processes.js";
import { REDIS_FAULTS } from "./kinds/redis.js";
import { ROLLOUT_FAULTS } from "./kinds/rollouts.js";
import { SETUP_FAULTS } from "./kinds/setup.js";
import { SIZE_FAULTS } from "./kinds/size.js";
import { SOURCE_FAULTS } from "./kinds/sources.js";
import { type Fault, type Stage, World } from "./world.js";

const { FAULTS_SEED: seed = "1", FAULTS_COUNT: count, FAULTS_ONLY: only = "" } = process.env;
/** Faults follow one another in a world, so that what one leaves behind meets the next. */
const FAULTS_IN_A_WORLD = count ? 20 : 10;

const KINDS = [
  ...PROCESS_FAULTS,
  ...REDIS_FAULTS,
  ...SOURCE_FAULTS,
  ...SETUP_FAULTS,
  ...GATE_FAULTS,
  ...ROLLOUT_FAULTS,
  ...OUTSIDE_FAULTS,
  ...SIZE_FAULTS,
].filter(({ name }) => new RegExp(only).test(name));

type Trial = { fault: Fault; stage: Stage | undefined };

/** Each kind once, or else rounds of each kind at each of its stages. */
function chooseTrials(dice: Dice): Trial[] {
  if (!count)
    return dice.shuffle(KINDS).map((fault) => ({ fault, stage: fault.stages && dice.pick(fault.stages) }));
  const round = KINDS.flatMap((fault) => (fault.stages ?? [undefined]).map((stage) => ({ fault, stage })));
  const rounds = Array.from({ length: Math.ceil(Number(count) / round.length) }, () => dice.shuffle(round));
  return rounds.flat().slice(0, Number(count));
}

const worlds: Trial[][] = [];
for (const trial of chooseTrials(new Dice(seed))) {
  const fits = (trials) => trials[0].fault.layout === trial.fault.layout && trials.length < FAULTS_IN_A_WORLD;
  (worlds.find(fits) ?? worlds[worlds.push([]) - 1]).push(trial);
}

const totals = { faults: 0, records: 0, answers: 0 };
afterAll(() =>
  console.log(
    `Seed ${seed}: ${totals.faults} faults survived, ${totals.records} records and ${totals.answers} answers checked.`,
  ),
);

it.concurrent.for(worlds.map((trials, n) => [n, trials[0].fault.layout, trials] as const))(
  "world %i (%s) keeps the promise and reaches the head",
  async ([n, layout, trials]) => {
    const world = new World(layout, new Dice(`${seed} ${n}`));
    let name = "the start";
    try {
      await world.open();
      for (const { fault, stage } of trials) {
        name = stage ? `${fault.name} at ${stage}` : fault.name;
        world.log += `--- ${name}\n`;
        const began = Date.now();
        await fault.inject(world, stage);
        const ended = Date.now();
        await world.settled();
        world.reader.mayGoBack = false;
        expect([...world.reader.violations]).toEqual([]);
        totals.faults++;
        const seconds = [ended - began, Date.now() - ended].map((ms) => (ms / 1000).toFixed(1));
        console.log(`${name}: lasted ${seconds[0]} s, at the head ${seconds[1]} s later`);
      }
    } catch (cause) {
      const log = world.log.split("\n").slice(-40).join("\n");
      console.error(`World ${n} of seed ${seed} failed at ${name}: ${cause.message}\n${log}`);
      throw new Error(`${name}: ${[...world.reader.violations].join("; ") || cause.message}`, { cause });
    } finally {
      totals.records += world.reader.records;
      totals.answers += world.reader.answers;
      await world.close();
    }
  },
);
