import { createBridges } from "../../bridges/index.js";
import { Compiler } from "../../compile/compiler.js";
import { commitsAmong } from "../../compile/files/worktree.js";
import { type PrintableResult, printInParts } from "../../compile/print.js";
import { type EnvironmentRequest, treesNeeded } from "../../compile/selection.js";
import { tuneForCompiling } from "../../pipeline/pool/runtime-flags.js";
import type { Config } from "../../config/load.js";
import type { ConfigSources } from "../../config/master-file.js";
import { type Loss, Losses, lossOf } from "../../release/losses.js";
import { outsideFor, type WrittenAnswer } from "../../sources/answers-file.js";
import type { InventoryEntry } from "../../sources/inventory.js";
import { type GitTrees, openSnapshot } from "../../sources/snapshot.js";
import type { Dict } from "../../values/dict.js";
import { decodeValue } from "../../values/json/codec.js";
import { decodeLazily } from "../../values/json/lazy-dict.js";
import { printFindings } from "../terminal/annotations.js";
import { COLOURED, PLAIN } from "../terminal/colour.js";
import { formatResult } from "../terminal/report.js";

/** What every process of one `compile` shares. It survives a structured clone. */
export interface CompileJob extends EnvironmentRequest {
  readonly configFile: string;
  /** As the parent read them, since what is on disk may change during the compile. */
  readonly configSources: ConfigSources;
  readonly format: "text" | "jsonl" | "github";
  readonly colour: boolean;
  readonly git: GitTrees;
  readonly memoise: boolean;
  readonly keepGoing: boolean;
  /** JSON text of `--pillar` and `--extra-minion-data`. */
  readonly pillarOverride: string | undefined;
  readonly extraMinionData: string | undefined;
  readonly answers: readonly WrittenAnswer[];
}

export interface Printed {
  readonly output: Uint8Array;
  /** Fewer than the batch has, if too much time was lost. */
  readonly compiled: number;
  readonly failed: number;
  readonly losses: readonly Loss[];
}

const MOST_BYTES_PER_UNIT = 3;

export interface BatchCompiler {
  /**
   * The next call writes over the output.
   * @param lost The losses to add to and stop by. A child process knows only those of the batch.
   */
  compile(minions: readonly InventoryEntry[], lost?: Losses): Printed;
  close(): void;
}

export async function openBatchCompiler(
  config: Config,
  job: CompileJob,
  onAlive?: () => void,
): Promise<BatchCompiler> {
  tuneForCompiling();
  const snapshot = await openSnapshot(config, treesNeeded(config, job), { git: job.git });
  const bridges = createBridges(config, onAlive);
  const compiler = new Compiler({
    config,
    snapshot,
    bridges,
    memoise: job.memoise,
    pillarenv: job.pillarenv,
    saltenv: job.saltenv,
  });
  const [pillarOverride, extraMinionData] = [job.pillarOverride, job.extraMinionData].map((json) =>
    json === undefined ? undefined : (decodeValue(json) as Dict),
  );
  const print = printerFor(job);
  // A new buffer for each batch would set off one full garbage collection after another.
  let buffer = Buffer.alloc(0);
  return {
    compile(minions, lost = new Losses(config.limits, job.keepGoing)) {
      let [compiled, failed, length] = [0, 0, 0];
      const losses: Loss[] = [];
      for (const { id, grains } of minions) {
        if (lost.mustStop) break;
        const result = compiler.compile({
          id,
          grains: decodeLazily(grains),
          pillarOverride,
          extraMinionData,
          outside: job.answers.length > 0 ? outsideFor(job.answers, id, "salt") : undefined,
        });
        compiled++;
        onAlive?.();
        if (!result.ok) failed++;
        const loss = lossOf(result);
        if (loss) losses.push(loss);
        lost.add(loss);
        // Such a line is ASCII, which latin1 copies far faster than UTF-8 encodes.
        const isAscii = job.format === "jsonl" && result.ok && result.warnings.length === 0;
        for (const text of print(result)) {
          const most = length + text.length * MOST_BYTES_PER_UNIT;
          if (most > buffer.length) buffer = Buffer.concat([buffer], most * 2);
          length += buffer.write(text, length, isAscii ? "latin1" : "utf8");
        }
      }
      return { output: buffer.subarray(0, length), compiled, failed, losses };
    },
    close: () => bridges.close(),
  };
}

export function printerFor({ format, colour, git }: CompileJob): (result: PrintableResult) => string[] {
  const commits = commitsAmong([...git.manifests.values()].flatMap((manifest) => manifest ?? []));
  if (format === "text") return (result) => [formatResult(result, colour ? COLOURED : PLAIN)];
  return (result) =>
    format === "jsonl" ? [...printInParts(result, commits), "\n"] : [printFindings(result)];
}
