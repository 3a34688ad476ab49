// Faults of a whole compile that Salt passes over: a pillarenv with no files, and data that is doubtful as a whole.
import { Dict } from "../values/dict.js";
import { RenderError } from "../values/errors.js";
import { isTruthy } from "../values/inspect.js";
import { withSuggestion } from "../values/suggest.js";
import { toText } from "../values/text.js";
import type { Value } from "../values/value.js";
import { PGP_BEGIN } from "./decrypt/messages.js";
import { diagnose } from "./diagnostics.js";
import { folderRequest, isFault, type Snapshot } from "./files/worktree.js";
import type { Compilation } from "./compilation.js";
import { namedEnvironments, type Selection } from "./selection.js";

/** Says whether to go on. */
export function checkEnvironment(
  selection: Selection,
  snapshot: Snapshot,
  compilation: Compilation,
): boolean {
  const hasFolder = (path: string) => snapshot.has(folderRequest(path).key);
  // Only a request with a pillarenv needs its folder.
  if (selection.roots.has(selection.name) && !selection.isSupplied(hasFolder, selection.name))
    compilation.reads.noteRequestNameRead("pillarenv");
  if (selection.isSupplied(hasFolder)) return true;
  const known = namedEnvironments(selection.config);
  const advice = known.length > 0 ? `; the config has ${known.join(", ")}` : "";
  const error = new RenderError(
    "unknown-pillarenv",
    `no folder or git remote supplies the environment '${selection.name}'${advice}`,
  );
  compilation.failUnlessTolerated(diagnose(withSuggestion(error, selection.name, known)));
  return compilation.errors.length === 0;
}

export function warnOfAbsentRoots(selection: Selection, snapshot: Snapshot, compilation: Compilation): void {
  if (!selection.config.compilesRoots) return;
  for (const [env, paths] of selection.roots) {
    for (const path of env === (selection.pillarenv ?? env) ? paths : []) {
      const tree = snapshot.get(folderRequest(path).key);
      const place = { file: null, line: null };
      if (tree === undefined)
        compilation.warn({
          code: "root-without-top",
          message: `the pillar_roots folder ${path} does not exist`,
          ...place,
        });
      else if (isFault(tree)) compilation.fail({ code: tree.code, message: tree.message, ...place });
    }
  }
}

export function checkPillar(pillar: Dict, encoded: string, compilation: Compilation): void {
  const place = { file: null, line: null };
  const errors = pillar.get("_errors");
  if (errors !== undefined && isTruthy(errors)) {
    const message = "the data has a top-level _errors key, which Salt takes as a failed compile";
    const detail = Array.isArray(errors) ? errors.map((error) => toText(error)).join("\n") : toText(errors);
    compilation.fail({ code: "pillar-errors", message, ...place, detail });
  }
  if (pillar.size === 0)
    compilation.warn({ code: "empty-pillar", message: "no source gives this minion any data", ...place });
  if (encoded.includes(PGP_BEGIN)) {
    const path = pathToMessage(pillar)?.join(":");
    const message = `${path === undefined ? "a key" : `'${path}'`} holds a PGP message that nothing decrypts; add gpg to its file's renderers`;
    compilation.warn({ code: "undecrypted-block", message, ...place });
  }
}

function pathToMessage(value: Value): string[] | undefined {
  if (typeof value === "string") return value.includes(PGP_BEGIN) ? [] : undefined;
  const children = value instanceof Dict || Array.isArray(value) ? value.entries() : [];
  for (const [key, child] of children) {
    const path = pathToMessage(child);
    if (path !== undefined) return [toText(key), ...path];
  }
  return undefined;
}
