import { Compiler, type CompilerInputs } from "../../compile/compiler.js";
import { fileRead } from "../../compile/files/reads.js";
import type { CompileResult, Minion } from "../../compile/result.js";

export interface TreeFile {
  /** The key of the tree's request. */
  readonly tree: string;
  readonly path: string;
}

export interface Readers {
  readonly minions: readonly string[];
  /** Minions that failed without reading it. They might have, had they got further. */
  readonly undecided: readonly string[];
}

/** The minions whose compile reads any of the files, in any way: as an SLS, an import, a top file or code. */
export function readersOf(
  inputs: CompilerInputs,
  minions: Iterable<Minion>,
  files: readonly TreeFile[],
  onResult: (result: CompileResult) => void = () => {},
): Readers {
  const compiler = new Compiler(inputs);
  const wanted = files.map(({ tree, path }) => fileRead(tree, path));
  const readers = { minions: [] as string[], undecided: [] as string[] };
  for (const minion of minions) {
    const result = compiler.compile(minion);
    onResult(result);
    const { ok, reads } = result;
    if ([...reads.files].some((read) => wanted.includes(read))) readers.minions.push(minion.id);
    else if (!ok) readers.undecided.push(minion.id);
  }
  return readers;
}
