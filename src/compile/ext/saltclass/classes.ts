import type { FileLog } from "../../files/file-reads.js";
import { type Answer, answerOf, type FileSpace } from "../../files/file-space.js";
import type { TreeFile } from "../../files/tree-file.js";

export interface ClassFile {
  readonly name: string;
  readonly file: TreeFile | undefined;
}

/** A template can make up a name for each minion. */
const MOST_PATTERNS = 20_000;

/** Finds the files behind class names such as `roles.web` and `roles.*`. */
export class Classes {
  private readonly byPattern = new Map<string, Answer<readonly ClassFile[]>>();

  constructor(private readonly space: FileSpace) {}

  matching(pattern: string, log: FileLog): readonly ClassFile[] {
    let answer = this.byPattern.get(pattern);
    if (answer === undefined) {
      answer = answerOf((own) => this.search(pattern, own), log);
      if (this.byPattern.size < MOST_PATTERNS) this.byPattern.set(pattern, answer);
    } else log.noteFileReads(answer.reads);
    return answer.value;
  }

  /** For a "did you mean". It logs no read. */
  all(): string[] {
    return this.space.paths().flatMap((path) => (path.startsWith("classes/") ? [nameOf(path)] : []));
  }

  private search(pattern: string, log: FileLog): ClassFile[] {
    const { space } = this;
    const names = pathsOf(pattern).flatMap((path) => space.glob(path, log).map(nameOf));
    return names.map((name) => ({
      name,
      file: pathsOf(name).reduce<TreeFile | undefined>(
        (first, path) => first ?? space.find(path, log),
        undefined,
      ),
    }));
  }
}

function pathsOf(name: string): string[] {
  const nested = name.replaceAll(".", "/");
  return [`classes/${name}.yml`, `classes/${nested}.yml`, `classes/${nested}/init.yml`];
}

function nameOf(path: string): string {
  return path
    .slice("classes/".length, -".yml".length)
    .replaceAll("/", ".")
    .replace(/\.init$/, "");
}
