import type { Packs } from "./packs.js";

/** A clone at one moment. */
export interface View {
  readonly refs: ReadonlyMap<string, string>;
  readonly packs: Packs;
  /** Whether the remote may have earlier commits that the packs lack. */
  readonly mayHaveMoreHistory: boolean;
}

export class HistoryNeeded extends Error {}

/** For a question that the view cannot answer. Unless it has all there is, the question is put again with the history. */
export function askForHistory(view: View): undefined {
  if (view.mayHaveMoreHistory) throw new HistoryNeeded();
  return undefined;
}
