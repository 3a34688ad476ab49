import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { prepareDemo } from "../src/cli/demo/repository.js";
import { readInventory } from "../src/sources/inventory.js";
import { requireEqual, requireSameStart, time } from "./measure.js";
import { timeReclass } from "./reclass.js";
import { atLeast, atMost, figure, report } from "./report.js";
import {
  emptyFolder,
  flagsFor,
  fleet,
  ONE_CORE,
  PILLARLINE,
  PROJECT,
  python,
  sample,
  SCRATCH,
  type Settings,
  type Shape,
  TWO_CORES,
  writeInventory,
} from "./setup.js";

const SALT_SAMPLE = 6;
const UNMEMOISED_SAMPLE = 200;
const REAL_TREE_MINIONS = 1000;
const OURS = join(SCRATCH, "ours.jsonl");
const THEIRS = join(SCRATCH, "theirs.jsonl");
const COMPILE = [...PILLARLINE, "compile"];
const SALT_COMPILE = join(PROJECT, "tools/salt-compile.py");

export async function oneCore(shape: Shape, { minions, seed, repeats }: Settings): Promise<void> {
  const folder = fleet(shape, minions, seed);
  const inventory = join(folder, "minions.json");
  const ours = time([...ONE_CORE, ...COMPILE, ...flagsFor(folder)], OURS, { repeats });
  const perMinion = (seconds: number) => `${figure((seconds * 1000) / minions)} ms a minion`;
  report(`\`compile\`, \`${shape}\`, one core`, `${figure(ours.seconds)} s, ${perMinion(ours.seconds)}`);
  report("… its peak memory", `${figure(ours.megabytes)} MB`, atMost(ours.megabytes, 512));

  const floor = time(
    [
      ...ONE_CORE,
      process.execPath,
      join(PROJECT, "dist/bench/floor.js"),
      inventory,
      String(statSync(OURS).size),
    ],
    THEIRS,
  );
  report(
    "… against the floor, to a file",
    `${figure(ours.seconds / floor.seconds)} times its ${figure(floor.seconds)} s`,
  );

  if (shape === "saltclass") {
    await checkUnmemoised(folder, inventory);
    const ratio = timeReclass(folder, OURS) / ours.seconds;
    report(
      "… against reclass-rs",
      `${figure(ratio)} times as fast as its ${perMinion(ratio * ours.seconds)}`,
    );
  } else {
    const peer = time(
      [...ONE_CORE, python("salt-3007"), join(PROJECT, "tools/python-peer.py"), ...flagsFor(folder)],
      THEIRS,
      { repeats },
    );
    await requireEqual("the Python peer's", OURS, THEIRS);
    const ratio = peer.seconds / ours.seconds;
    report(
      "… against the Python peer",
      `${figure(ratio)} times as fast as its ${perMinion(peer.seconds)}`,
      atLeast(ratio, 10),
    );
  }

  // Salt 3008 has no saltclass, and 3007's merges it differently.
  for (const version of shape === "saltclass" ? (["3007"] as const) : (["3007", "3008"] as const)) {
    const flags = [...flagsFor(folder, sample(inventory, SALT_SAMPLE)), "--trust", "--timing"];
    const { stderr } = time([...ONE_CORE, python(`salt-${version}`), SALT_COMPILE, ...flags], THEIRS);
    if (shape !== "saltclass") await requireSameStart(`Salt ${version}'s`, OURS, THEIRS);
    const rate = Number(/"minions_per_second": ([\d.]+)/.exec(stderr)?.[1]);
    const ratio = minions / ours.seconds / rate;
    const result = `${figure(ratio)} times as fast as its ${figure(1000 / rate)} ms a minion`;
    report(`… against Salt ${version}`, result, shape === "saltclass" ? atLeast(ratio, 900) : undefined);
  }
}

async function checkUnmemoised(folder: string, inventory: string): Promise<void> {
  time([...COMPILE, ...flagsFor(folder, sample(inventory, UNMEMOISED_SAMPLE)), "--no-memo"], THEIRS);
  await requireSameStart("our own with no memo", OURS, THEIRS);
}

export async function twoCores({ minions: usual, seed, repeats }: Settings): Promise<void> {
  const minions = usual * 5;
  const folder = fleet("roles", minions, seed);
  const flags = flagsFor(folder);
  const one = time([...ONE_CORE, ...COMPILE, ...flags], THEIRS, { repeats });
  const two = time([...TWO_CORES, ...COMPILE, ...flags, "--jobs", "2"], OURS, { repeats });
  await requireEqual("that of one process", OURS, THEIRS);
  const ratio = one.seconds / two.seconds;
  report(
    `Two cores against one, ${figure(minions)} \`roles\` minions`,
    `${figure(ratio)} times as fast, ${figure(two.seconds)} s`,
    atLeast(ratio, 1.6),
  );
  // No way of sharing the work between two processes can beat one that has half of it and the machine to itself.
  const half = sample(join(folder, "minions.json"), minions / 2);
  const alone = time([...ONE_CORE, ...COMPILE, ...flagsFor(folder, half)], THEIRS, { repeats });
  report("… half the fleet alone, on one core", `${figure(one.seconds / alone.seconds)} times as fast`);
}

export function scaling({ minions, seed }: Settings): void {
  const sizes = [minions / 10, minions, minions * 10];
  const timings = sizes.map((size) =>
    time([...ONE_CORE, ...COMPILE, ...flagsFor(fleet("roles", size, seed))], devNull),
  );
  for (const [index, { seconds, megabytes }] of timings.entries()) {
    const smaller = timings[index - 1];
    if (smaller === undefined) continue;
    const step = `\`compile\`, from ${figure(sizes[index - 1] as number)} to ${figure(sizes[index] as number)} minions`;
    const [slower, larger] = [seconds / smaller.seconds, megabytes / smaller.megabytes];
    report(step, `${figure(slower)} times the time, ${figure(seconds)} s`, atMost(slower, 11));
    report("… its peak memory", `${figure(larger)} times, ${figure(megabytes)} MB`, atMost(larger, 10));
  }
}

export function oneMinion({ repeats }: Settings): void {
  const folder = emptyFolder("demo");
  const flags = flagsFor(folder, sample(prepareDemo(folder).inventory, 1));
  const ours = time([...COMPILE, ...flags], OURS, { repeats: repeats * 3 });
  const salt = time([python("salt-3007"), SALT_COMPILE, ...flags, "--trust", "--as-minion"], THEIRS, {
    repeats,
  });
  const [ourPillar, saltPillar] = [OURS, THEIRS].map((path) =>
    JSON.stringify(JSON.parse(readFileSync(path, "utf8")).pillar),
  );
  if (ourPillar === undefined || ourPillar !== saltPillar)
    throw new Error("our demo pillar differs from Salt's");
  const share = ours.seconds / salt.seconds;
  const result = `${figure(ours.seconds)} s, ${figure(share)} of \`salt-compile.py\`'s ${figure(salt.seconds)} s`;
  report("`compile`, one minion of the demo, with its fetch", result, atMost(share, 1 / 3));
}

/** Each tree's minions are repeated under new ids, which match its globs but not its lists of whole names. */
export async function realTrees(): Promise<void> {
  const trees = join(PROJECT, "../shared/real-trees");
  if (!existsSync(trees)) return report("Real trees", "skipped, as there is no ../shared/real-trees");
  for (const name of readdirSync(trees).filter((entry) => existsSync(join(trees, entry, "master.yml")))) {
    const folder = join(trees, name);
    const originals = readInventory(join(folder, "minions.json"));
    const copies = Array.from({ length: REAL_TREE_MINIONS }, (_, n) => {
      const { id, grains } = originals[n % originals.length] as (typeof originals)[number];
      return { id: n < originals.length ? id : id.replace(/^[^.]*/, `$&-${n}`), grains };
    });
    const inventory = writeInventory("real.json", copies);
    const mayFail = { minionsMayFail: true };
    const { seconds, stderr } = time(
      [...ONE_CORE, ...COMPILE, ...flagsFor(folder, inventory)],
      OURS,
      mayFail,
    );
    if (readFileSync(OURS, "latin1").split("\n").length <= REAL_TREE_MINIONS)
      throw new Error(`compile stopped early on ${name}:\n${stderr}`);
    const failed = /(\d+) of \d+ minions failed/.exec(stderr)?.[1];
    const size = `${figure(statSync(OURS).size / REAL_TREE_MINIONS / 1000)} kB a minion`;
    time(
      [...COMPILE, ...flagsFor(folder, sample(inventory, originals.length * 4)), "--no-memo"],
      THEIRS,
      mayFail,
    );
    await requireSameStart("our own with no memo", OURS, THEIRS);
    report(
      `\`${name}\`, 1,000 minions, one core`,
      `${figure(seconds)} s, ${size}${failed ? `, ${failed} failed` : ""}`,
    );
  }
}
