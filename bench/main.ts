// Measures pillarline against Salt, tuned Python and the floor, and checks that their outputs are equal.
//     npm run bench -- [--minions 10000] [--seed 1] [--repeats 3] [part…]
import { mkdirSync } from "node:fs";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { redisBlocks, rolloutBlocks } from "./blocks.js";
import { withChecks } from "./checks.js";
import { oneCore, oneMinion, realTrees, scaling, twoCores } from "./compile.js";
import { SCRATCH, type Settings } from "./setup.js";
import { endless } from "./endless.js";
import { fetching } from "./fetch.js";
import { secrets } from "./secrets.js";
import { pipeline } from "./service.js";
import { storm } from "./storm.js";
import { vaultReads } from "./vault.js";

const PARTS = new Map<string, (settings: Settings) => Promise<void> | void>([
  ["roles", (settings) => oneCore("roles", settings)],
  ["unique", (settings) => oneCore("unique", settings)],
  ["saltclass", (settings) => oneCore("saltclass", settings)],
  ["cores", twoCores],
  ["service", pipeline],
  ["fetch", fetching],
  ["checks", withChecks],
  ["endless", endless],
  ["blocks", redisBlocks],
  ["rollout", rolloutBlocks],
  ["vault", vaultReads],
  ["storm", storm],
  ["secrets", secrets],
  ["scale", scaling],
  ["start", oneMinion],
  ["trees", realTrees],
]);

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    minions: { type: "string", default: "10000" },
    seed: { type: "string", default: "1" },
    repeats: { type: "string", default: "3" },
  },
});
const settings = {
  minions: Number(values.minions),
  seed: Number(values.seed),
  repeats: Number(values.repeats),
};
if (positionals.some((name) => !PARTS.has(name)) || !(settings.minions % 10 === 0 && settings.repeats >= 1)) {
  console.error(`The parts are ${[...PARTS.keys()].join(", ")}. --minions takes a multiple of 10.`);
  process.exit(2);
}

mkdirSync(SCRATCH, { recursive: true });
process.env.PYTHONHASHSEED = "0";
console.log(
  `${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.versions.node}, ${settings.minions} minions, seed ${settings.seed}\n`,
);
console.log("| Measure | Result | Target |\n| --- | --- | --- |");
for (const [name, part] of PARTS)
  if (positionals.length === 0 || positionals.includes(name)) await part(settings);
