import type { TreeFile } from "../../compile/files/tree-file.js";
import type { Span } from "../../values/errors.js";
import type { Notice } from "../check.js";
import type { WarningName } from "./names.js";

const OFF = /#\s*pillarline:\s*ignore\b([^#}]*)/;

/** Undefined if a comment turns it off: one at the end of the line, or alone on the line before. */
export function warningAt(
  name: WarningName,
  message: string,
  { file: path, line }: Span,
  file: TreeFile | undefined,
): Notice | undefined {
  const [before = "", source] = [file?.line(line - 1), file?.line(line)];
  const turnsOff = (text: string) => {
    const names = OFF.exec(text)?.[1]?.match(/[\w-]{2,}/g);
    return names === null || names?.includes(name);
  };
  if (turnsOff(source ?? "") || (/^\s*\{?#/.test(before) && turnsOff(before))) return undefined;
  const commit = file?.tree.commit;
  const diagnostic = {
    code: "doubtful" as const,
    message,
    file: path,
    line,
    ...file?.quote(line),
    ...(commit !== undefined && { commit }),
  };
  return { check: name, level: "warning", diagnostic };
}

/** Works a warning out once, however many minions have it. */
export class Remembered {
  private readonly known = new Map<TreeFile | undefined, Map<string, Notice | undefined>>();

  get(file: TreeFile | undefined, key: string, work: () => Notice | undefined): Notice | undefined {
    let ofFile = this.known.get(file);
    if (!ofFile) this.known.set(file, (ofFile = new Map()));
    if (!ofFile.has(key)) ofFile.set(key, work());
    return ofFile.get(key);
  }
}
