import { posix, relative, resolve } from "node:path";
import { createBridges } from "../../bridges/index.js";
import type { CompilerInputs } from "../../compile/compiler.js";
import { Explainer, printExplanation } from "../../inspect/explain/explain.js";
import { readersOf, type TreeFile } from "../../inspect/explain/readers.js";
import { isFault } from "../../compile/files/worktree.js";
import type { Minion } from "../../compile/result.js";
import { treesNeeded } from "../../compile/selection.js";
import { loadConfig } from "../../config/load.js";
import { Losses, lossOf } from "../../release/losses.js";
import { outsideFor, readAnswers } from "../../sources/answers-file.js";
import { Fetcher } from "../../sources/fetcher.js";
import { type InventoryEntry, readInventory } from "../../sources/inventory.js";
import { openSnapshot, withDataDir } from "../../sources/snapshot.js";
import type { Dict } from "../../values/dict.js";
import { decodeValue } from "../../values/json/codec.js";
import { withMembers } from "../../values/json/print.js";
import { didYouMean } from "../../values/suggest.js";
import { UsageError } from "../../values/usage-error.js";
import { fetchChosenTrees } from "../chosen-trees.js";
import type { CompileFlags } from "../compile/run.js";
import { mappingFlag } from "../inputs.js";
import { paintFor } from "../terminal/colour.js";
import { write } from "../terminal/output.js";
import { Progress } from "../terminal/progress.js";
import { counted, describeMinions, harmless } from "../terminal/report.js";
import { stopNotice } from "../terminal/stop-notice.js";
import { filesCalled, rootInRepository } from "../tree-files.js";
import { formatExplanation } from "./report.js";

export interface ExplainFlags extends Omit<CompileFlags, "minion" | "jobs" | "format"> {
  readonly file?: string;
  readonly reveal?: boolean;
  readonly format: "text" | "json";
}

export async function explain(
  id: string | undefined,
  key: string | undefined,
  flags: ExplainFlags,
): Promise<void> {
  const { file, pillarenv, saltenv } = flags;
  if (file === undefined ? key === undefined : id !== undefined)
    throw new UsageError("explain needs a minion and a key, or else --file alone");
  const config = loadConfig(flags.config);
  const inventory = readInventory(flags.inventory);
  const entry = id === undefined ? undefined : entryOf(id, inventory, flags);
  const minionOf = await minionMaker(flags);
  const requests = treesNeeded(config, flags);
  await withDataDir(flags.dataDir, async (dataDir) => {
    const git = await fetchChosenTrees(config, requests, { ...flags, dataDir });
    const snapshot = await openSnapshot(config, requests, { git, dataDir: flags.dataDir });
    const inputs = { config, snapshot, pillarenv, saltenv, bridges: createBridges(config) };
    // A checkout's commits need not be in the clone.
    const fetcher = flags.checkout === undefined ? new Fetcher(config, dataDir) : undefined;
    try {
      if (entry === undefined) await explainFile(inputs, inventory, minionOf, file as string, flags);
      else await explainKey(inputs, minionOf(entry), key as string, flags, fetcher);
    } finally {
      inputs.bridges.close();
    }
  });
}

async function explainKey(
  inputs: CompilerInputs,
  minion: Minion,
  key: string,
  flags: ExplainFlags,
  fetcher: Fetcher | undefined,
): Promise<void> {
  const { format, reveal = false } = flags;
  const explanation = new Explainer(inputs, minion).explain(key, { reveal });
  const requests = treesNeeded(inputs.config, inputs);
  const authors = [];
  for (const source of explanation.sources) authors.push((await fetcher?.authorOf(requests, source)) ?? null);
  await write(
    format === "json"
      ? `${withMembers(printExplanation(explanation), `"writtenIn": ${JSON.stringify(authors)}`)}\n`
      : formatExplanation(explanation, authors, reveal, paintFor(process.stdout)),
  );
  if (!explanation.found) process.exitCode = 1;
}

async function explainFile(
  inputs: CompilerInputs,
  inventory: readonly InventoryEntry[],
  minionOf: (entry: InventoryEntry) => Minion,
  file: string,
  flags: ExplainFlags,
): Promise<void> {
  const progress = new Progress("Compiling", inventory.length);
  const lost = new Losses(inputs.config.limits, flags.keepGoing);
  const notCompiled: string[] = [];
  function* everyMinion(): Generator<Minion> {
    for (const entry of inventory) {
      if (lost.mustStop) notCompiled.push(entry.id);
      else yield minionOf(entry);
      progress.advance();
    }
  }
  const { minions, undecided } = readersOf(inputs, everyMinion(), filesAt(file, inputs), (result) =>
    lost.add(lossOf(result)),
  );
  progress.clear();
  if (undecided.length + notCompiled.length > 0) process.exitCode = 1;
  if (notCompiled.length > 0) console.error(stopNotice(lost, notCompiled.length));
  if (flags.format === "json")
    return write(`${JSON.stringify({ file, minions, undecided: [...undecided, ...notCompiled] })}\n`);
  await write(minions.map((id) => `${harmless(id)}\n`).join(""));
  const among = counted(
    inventory.length - notCompiled.length,
    notCompiled.length > 0 ? "compiled minion" : "minion",
  );
  console.error(harmless(`${file} is read by ${minions.length} of ${among}.`));
  if (undecided.length > 0)
    console.error(harmless(`Failed, perhaps before reaching it: ${describeMinions(undecided)}.`));
}

/** Every file that the name could mean, as a path on disk, in a repository or in a tree. */
function filesAt(name: string, inputs: CompilerInputs): TreeFile[] {
  const { snapshot } = inputs;
  const requests = treesNeeded(inputs.config, inputs);
  const trees = requests.flatMap((request) => {
    const tree = snapshot.get(request.key);
    return tree === undefined || isFault(tree) ? [] : [{ request, tree }];
  });
  const placed = trees.flatMap(({ request, tree }) => {
    const onDisk = request.kind === "folder" ? [relative(request.path, resolve(name))] : [];
    const paths = [...onDisk, posix.relative(rootInRepository(request), name)];
    return paths.filter((path) => tree.has(path)).map((path) => ({ tree: request.key, path }));
  });
  const called = filesCalled(name, requests, snapshot).map((found) => ({
    tree: found.request.key,
    path: found.pathInTree,
  }));
  if (placed.length + called.length > 0) return [...placed, ...called];
  const fault = [...snapshot.values()].find(isFault);
  if (fault !== undefined)
    throw new UsageError(`${name} is in no source that could be read: ${fault.message}`);
  const paths = trees.flatMap(({ tree }) => tree.paths());
  throw new UsageError(`no source has the file ${name}${didYouMean(name, paths)}`);
}

function entryOf(id: string, inventory: readonly InventoryEntry[], flags: ExplainFlags): InventoryEntry {
  const entry = inventory.find((candidate) => candidate.id === id);
  if (entry !== undefined) return entry;
  const ids = inventory.map((other) => other.id);
  throw new UsageError(`there is no minion ${id} in ${flags.inventory}${didYouMean(id, ids)}`);
}

async function minionMaker(flags: ExplainFlags): Promise<(entry: InventoryEntry) => Minion> {
  const decoded = (json: string | undefined) =>
    json === undefined ? undefined : (decodeValue(json) as Dict);
  const pillarOverride = decoded(mappingFlag("--pillar", flags.pillar));
  const extraMinionData = decoded(mappingFlag("--extra-minion-data", flags.extraMinionData));
  const answers = await readAnswers(flags.answers);
  return ({ id, grains }) => ({
    id,
    grains: decodeValue(grains) as Dict,
    pillarOverride,
    extraMinionData,
    outside: outsideFor(answers, id, "salt"),
  });
}
