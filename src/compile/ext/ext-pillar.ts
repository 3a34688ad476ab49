import type { Dict } from "../../values/dict.js";
import type { Value } from "../../values/value.js";
import type { Bridges } from "../bridges.js";
import type { Compilation } from "../compilation.js";
import type { DecryptFaults } from "../decrypt/faults.js";
import type { Folders } from "../files/folders.js";
import type { Snapshot } from "../files/worktree.js";
import type { Incoming } from "../incoming.js";
import type { Override } from "../override.js";
import type { PythonConversation } from "../python/conversation.js";
import type { RenderContext } from "../render-context.js";
import type { Functions } from "../render/functions.js";
import type { DocumentReader } from "../render/reader.js";
import type { Renderers } from "../render/renderers.js";
import type { Selection } from "../selection.js";
import type { SlsRoots } from "../sls/roots.js";
import type { Targets } from "../sls/targets.js";

export interface ExtCall {
  readonly compilation: Compilation;
  readonly python: PythonConversation;
  /** To be told when the module, in Salt, writes into the pillar that it was given. */
  readonly override: Override;
  /** Every module merges its data through this. */
  readonly incoming: Incoming;
  /** Set for the one module whose writes into its `pillar` argument reach what Salt 3008 keeps of the roots. */
  readonly noteWritten?: ((pillar: Dict) => void) | undefined;
  /** In the pillar roots, with a fresh view of the minion. */
  context(): RenderContext;
}

/** One entry of `ext_pillar`. It takes over the pillar so far, and returns it with its own data merged in. */
export type ExtPillarStep = (pillar: Dict, call: ExtCall) => Dict;

/** What an ext_pillar may be opened with. Each takes the few that it needs. */
export interface ExtPillarInputs {
  readonly selection: Selection;
  readonly snapshot: Snapshot;
  readonly folders: Folders;
  readonly reader: DocumentReader;
  readonly renderers: Renderers;
  readonly functions: Functions;
  readonly targets: Targets;
  readonly bridges: Bridges;
  readonly decryptFaults: DecryptFaults;
  /** To be told of each git remote whose top file is read, in order. */
  readonly onRemote: (remote: SlsRoots) => void;
}

export type ExtPillarModule = (config: Value, inputs: ExtPillarInputs) => ExtPillarStep;
