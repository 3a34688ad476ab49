import { Dict } from "../../values/dict.js";
import type { GitRemote } from "../config.js";
import { decryptPillar } from "../decrypt/decrypt-pillar.js";
import { rootOf } from "../files/file-space.js";
import { type GitCompile, planGitBlock } from "../files/git-plan.js";
import { type Fault, isFault } from "../files/worktree.js";
import { Merger } from "../merge.js";
import type { Compilation } from "../compilation.js";
import { SlsRoots } from "../sls/roots.js";
import type { ExtPillarInputs, ExtPillarStep } from "./ext-pillar.js";

interface Remote {
  readonly sls: SlsRoots;
  /** Of its own tree, and of those that lend it files. */
  readonly faults: readonly Fault[];
  /** It is there, and has no fault that is not tolerated. */
  readonly isRead: boolean;
}

/** Makes a step of each `git` block. They are made together, since a top file in any block is enough. */
export function gitSteps(inputs: ExtPillarInputs): (remotes: readonly GitRemote[]) => ExtPillarStep {
  const { selection, bridges, decryptFaults } = inputs;
  const { options } = selection;
  // Between remotes, Salt's `smart` ignores the renderer, so it never means `aggregate`.
  const merger = new Merger(options.mergeStrategy, "yaml", options.flag("pillar_merge_lists"));
  const everyRemote: Remote[] = [];
  return (remotes) => {
    const block = planGitBlock(remotes, selection.gitOptions).map((plan) => openRemote(plan, inputs));
    everyRemote.push(...block);
    return (pillar, { compilation, python, incoming }) => {
      if (block[0] !== undefined && block[0] === everyRemote[0]) requireSomeTop(everyRemote, compilation);
      let data = new Dict();
      for (const { sls, faults, isRead } of block) {
        for (const { code, message } of faults)
          compilation.failUnlessTolerated({ code, message, file: null, line: null });
        if (!isRead) continue;
        const minion = sls.freshContext({ compilation, python });
        const own = sls.compile(sls.readTops(minion), minion, new Dict());
        // Each remote is a whole compile in Salt, so later steps see its secrets decrypted.
        const decrypted = decryptPillar(own, options.opts, bridges, decryptFaults.reporterFor(compilation));
        data = merger.merge(data, decrypted);
      }
      return incoming.merge(pillar, data);
    };
  };
}

function openRemote(
  { env, roots }: GitCompile,
  { selection, snapshot, reader, targets, onRemote }: ExtPillarInputs,
): Remote {
  const trees = roots.map(({ request }) => snapshot.get(request.key) ?? NOT_FETCHED);
  const opened = roots.map(({ request, mountpoint }) => rootOf(snapshot, request, mountpoint));
  const sls = new SlsRoots(selection, reader, targets, new Map([[env, opened]]), env);
  const faults = trees.filter(isFault);
  const isRead = !!opened[0]?.tree && faults.every(({ code }) => selection.config.tolerate.has(code));
  if (isRead) onRemote(sls);
  return { sls, faults, isRead };
}

const NOT_FETCHED: Fault = { code: "fetch-failed", message: "a git remote has not been fetched" };

function requireSomeTop(remotes: readonly Remote[], compilation: Compilation): void {
  if (remotes.some(({ sls, faults }) => faults.length > 0 || sls.hasTop(compilation))) return;
  const message = "none of the git remotes has a top file; check each remote's root and branch";
  compilation.failUnlessTolerated({ code: "top-not-found", message, file: null, line: null });
}
