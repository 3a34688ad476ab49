import { Dict } from "../../values/dict.js";
import type { GitRemote } from "../config.js";
import { decryptPillar } from "../decrypt/decrypt-pillar.js";
import { rootOf } from "../files/file-space.js";
import { type GitCompile, planGitBlock } from "../files/git-plan.js";
import { type Fault, isFault } from "../files/worktree.js";
import { Merger } from "../merge.js";
import type { MinionRun } from "../minion-run.js";
import { SlsSource } from "../sls/source.js";
import type { Workshop } from "../workshop.js";
import type { ExtSource } from "./ext-source.js";

interface Remote {
  readonly source: SlsSource;
  /** Of its own tree, and of those that lend it files. */
  readonly faults: readonly Fault[];
  readonly isAbsent: boolean;
}

/** Makes a source of each `git` block. They are made together, since a top file in any block is enough. */
export function gitSources(workshop: Workshop): (remotes: readonly GitRemote[]) => ExtSource {
  const { options } = workshop.selection;
  // Between remotes, Salt's `smart` ignores the renderer, so it never means `aggregate`.
  const merger = new Merger(options.mergeStrategy, "yaml", options.flag("pillar_merge_lists"));
  const everyRemote: Remote[] = [];
  return (remotes) => {
    const block = planGitBlock(remotes, workshop.selection.gitOptions).map((plan) =>
      openRemote(plan, workshop),
    );
    everyRemote.push(...block);
    return (pillar, { run, python }) => {
      if (block[0] !== undefined && block[0] === everyRemote[0]) requireSomeTop(everyRemote, run);
      let data = new Dict();
      for (const { source, faults, isAbsent } of block) {
        for (const { code, message } of faults)
          run.failUnlessTolerated({ code, message, file: null, line: null });
        if (isAbsent || faults.some(({ code }) => !run.tolerates(code))) continue;
        const scope = source.newScope(run);
        const own = source.compile(source.readTops(scope, python), scope, python, new Dict());
        // Each remote is a whole compile in Salt, so later sources see its secrets decrypted.
        const decrypted = decryptPillar(
          own,
          options.opts,
          workshop.bridges,
          workshop.decryptFaults.reporterFor(run),
        );
        data = merger.merge(data, decrypted);
      }
      return workshop.mergeExternal(pillar, data);
    };
  };
}

function openRemote({ env, roots }: GitCompile, workshop: Workshop): Remote {
  const { snapshot } = workshop;
  const trees = roots.map(({ request }) => snapshot.get(request.key) ?? NOT_FETCHED);
  const opened = roots.map(({ request, mountpoint }) => rootOf(snapshot, request, mountpoint));
  return {
    source: new SlsSource(workshop, new Map([[env, opened]]), env),
    faults: trees.filter(isFault),
    isAbsent: opened[0]?.tree === undefined,
  };
}

const NOT_FETCHED: Fault = { code: "fetch-failed", message: "a git remote has not been fetched" };

function requireSomeTop(remotes: readonly Remote[], run: MinionRun): void {
  if (remotes.some(({ source, faults }) => faults.length > 0 || source.hasTop(run))) return;
  const message = "none of the git remotes has a top file; check each remote's root and branch";
  run.failUnlessTolerated({ code: "top-not-found", message, file: null, line: null });
}
