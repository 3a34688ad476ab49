import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { type EnvironmentRequest, treesNeeded } from "../../compile/selection.js";
import { type Config, loadConfig } from "../../config/load.js";
import { Losses, NOT_COMPILED } from "../../release/losses.js";
import { readAnswers } from "../../sources/answers-file.js";
import type { InventoryEntry } from "../../sources/inventory.js";
import { openSnapshot } from "../../sources/snapshot.js";
import { type ChosenFlags, fetchChosenTrees } from "../chosen-trees.js";
import { chosenMinions, mappingFlag } from "../inputs.js";
import { Annotations } from "../terminal/annotations.js";
import { wantsColour } from "../terminal/colour.js";
import { write } from "../terminal/output.js";
import { Progress } from "../terminal/progress.js";
import { describeMinions, harmless } from "../terminal/report.js";
import { stopNotice } from "../terminal/stop-notice.js";
import { type CompileJob, openBatchCompiler, type Printed, printerFor } from "./batch.js";
import { CompileChildren } from "./children.js";

export interface CompileFlags extends EnvironmentRequest, ChosenFlags {
  readonly config: string;
  readonly inventory: string;
  readonly minion?: string;
  readonly jobs: number;
  readonly memo: boolean;
  readonly format: CompileJob["format"];
  readonly pillar?: string;
  readonly answers?: string;
  readonly extraMinionData?: string;
  readonly keepGoing?: boolean;
}

const LARGEST_BATCH = 50;
const BATCHES_AHEAD = 4;

export async function compile(flags: CompileFlags): Promise<void> {
  const config = loadConfig(flags.config);
  const job: CompileJob = {
    configFile: resolve(flags.config),
    configSources: config.sources,
    pillarenv: flags.pillarenv,
    saltenv: flags.saltenv,
    format: flags.format,
    colour: wantsColour(process.stdout),
    memoise: flags.memo,
    keepGoing: flags.keepGoing ?? false,
    pillarOverride: mappingFlag("--pillar", flags.pillar),
    extraMinionData: mappingFlag("--extra-minion-data", flags.extraMinionData),
    answers: await readAnswers(flags.answers),
    git: await fetchChosenTrees(config, treesNeeded(config, flags), flags),
  };
  // The children load while the inventory is read. More of them than cores would only take turns.
  const processes = Math.min(flags.jobs, Math.max(availableParallelism(), 2));
  const pool = processes > 1 ? new CompileChildren(job, config.limits, processes) : undefined;
  const minions = chosenMinions(flags);
  const batchSize = Math.min(LARGEST_BATCH, Math.ceil(minions.length / processes));
  const batches = inBatches(minions, batchSize);
  const progress = new Progress("Compiling", minions.length);
  const annotations = job.format === "github" ? new Annotations() : undefined;
  const emit = async (output: Uint8Array) => (annotations ? annotations.addPrinted(output) : write(output));
  const lost = new Losses(config.limits, job.keepGoing);
  const results = pool ? inChildren(pool, batches, processes, lost) : inProcess(config, job, batches, lost);
  let [compiled, failed] = [0, 0];
  for await (const printed of results) {
    progress.makeWayFor(process.stdout);
    await emit(printed.output);
    compiled += printed.compiled;
    failed += printed.failed;
    progress.advance(printed.compiled);
    if (lost.mustStop) break;
  }
  progress.clear();
  const notCompiled = minions.slice(compiled).map(({ id }) => id);
  if (notCompiled.length > 0) await emit(Buffer.from(printNotCompiled(notCompiled, job)));
  if (annotations) {
    const requests = treesNeeded(config, flags);
    await write(annotations.print(requests, await openSnapshot(config, requests, { git: job.git })));
  }
  if (failed === 0) return;
  process.exitCode = 1;
  console.error(`pillarline: ${failed} of ${minions.length} minions failed`);
  if (notCompiled.length > 0) console.error(stopNotice(lost, notCompiled.length));
}

/** A program gets an error for each minion. For a person, those would bury the error at fault. */
function printNotCompiled(ids: readonly string[], job: CompileJob): string {
  if (job.format === "text") return `Not compiled: ${harmless(describeMinions(ids))}\n`;
  const print = printerFor(job);
  return ids.flatMap((minion) => print({ minion, ok: false, errors: [NOT_COMPILED], warnings: [] })).join("");
}

type Batches = Iterable<readonly InventoryEntry[]>;

async function* inProcess(
  config: Config,
  job: CompileJob,
  batches: Batches,
  lost: Losses,
): AsyncGenerator<Printed> {
  const compiler = await openBatchCompiler(config, job);
  try {
    for (const batch of batches) yield compiler.compile(batch, lost);
  } finally {
    compiler.close();
  }
}

async function* inChildren(
  pool: CompileChildren,
  batches: Batches,
  processes: number,
  lost: Losses,
): AsyncGenerator<Printed> {
  const pending: Promise<Printed>[] = [];
  const next = async (): Promise<Printed> => {
    const printed = await (pending.shift() as Promise<Printed>);
    for (const loss of printed.losses) lost.add(loss);
    return printed;
  };
  try {
    for (const batch of batches) {
      const compiling = pool.compile(batch);
      // Those that closing the pool cuts short are never waited for.
      compiling.catch(() => {});
      // Results wait here until those before them are printed, so only so many may be under way.
      if (pending.push(compiling) > processes * BATCHES_AHEAD) yield next();
    }
    while (pending.length > 0) yield next();
  } finally {
    pool.close();
  }
}

function* inBatches(minions: readonly InventoryEntry[], size: number): Batches {
  for (let start = 0; start < minions.length; start += size) yield minions.slice(start, start + size);
}
