import { ambient } from "../../values/ambient.js";
import { globMatcher, hasWildcard, literalPrefix } from "../../values/fnmatch.js";
import type { FileLog } from "../files/file-reads.js";
import { type Answer, answerOf, type FileSpace } from "../files/file-space.js";
import type { TreeFile } from "../files/tree-file.js";
import type { PathTest } from "./ignored-folders.js";

const ENDING = /(\/init)?\.sls$/;

/** Finds the files behind SLS names such as `users.admins` and `users.*`. */
export class SlsNames {
  private readonly files = new Map<string, Answer<TreeFile | undefined>>();
  private readonly expansions = new Map<string, Answer<readonly string[]>>();
  private readonly includes = new Map<string, Map<string, Answer<readonly string[]>>>();
  private everyName: readonly string[] | undefined;
  private ignoredNames: ReadonlySet<string> | undefined;

  constructor(
    readonly space: FileSpace,
    private readonly isInIgnoredFolder?: PathTest,
  ) {}

  file(name: string, log: FileLog): TreeFile | undefined {
    const answer = this.files.get(name) ?? this.findFile(name);
    log.noteFileReads(answer.reads);
    return answer.value;
  }

  /** The names of existing files that a pattern matches, sorted. A name with no wildcard matches itself or nothing. */
  matching(pattern: string, log: FileLog): readonly string[] {
    const answer = this.expansions.get(pattern) ?? this.expand(pattern);
    log.noteFileReads(answer.reads);
    return this.withoutIgnored(answer.value);
  }

  /**
   * What an include entry stands for. Salt tries it both from the root and from the including file, and
   * merges every match of either, so a plain name comes twice. With no match, it is the name to report.
   */
  included(pattern: string, includer: string, log: FileLog): readonly string[] {
    // The answer may then depend on Salt's version.
    if (this.isInIgnoredFolder) return this.resolve(pattern, includer, log);
    let known = this.includes.get(includer);
    if (known === undefined) this.includes.set(includer, (known = new Map()));
    const answer =
      known.get(pattern) ?? remember(known, pattern, (own) => this.resolve(pattern, includer, own));
    log.noteFileReads(answer.reads);
    return answer.value;
  }

  /** For a "did you mean". It logs no read, so that a new file does not recompile every broken minion. */
  all(): readonly string[] {
    this.everyName ??= [
      ...new Set(this.space.paths().flatMap((path) => (path.endsWith(".sls") ? [nameOf(path)] : []))),
    ].sort();
    return this.everyName;
  }

  /** Salt 3008 does not list what is in an ignored folder, though it finds such a file by name. */
  private withoutIgnored(names: readonly string[]): readonly string[] {
    const { isInIgnoredFolder } = this;
    if (isInIgnoredFolder === undefined) return names;
    if (this.ignoredNames === undefined) {
      const paths = this.space.paths().filter((path) => path.endsWith(".sls"));
      const listed = new Set(paths.filter((path) => !isInIgnoredFolder(path)).map(nameOf));
      this.ignoredNames = new Set(this.all().filter((name) => !listed.has(name)));
    }
    const kept = names.filter((name) => !this.ignoredNames?.has(name));
    return kept.length < names.length && ambient.log.readSaltVersion() >= 3008 ? kept : names;
  }

  private resolve(pattern: string, includer: string, log: FileLog): string[] {
    const isInit = this.file(includer, log)?.path.endsWith("/init.sls");
    const folder = includer.split(".").slice(0, isInit ? undefined : -1);
    const fromHere = pattern.startsWith(".") ? [...folder, pattern.slice(1)].join(".") : pattern;
    const fromRoot = pattern.replace(/^\.+/, "").replaceAll("/", ".");
    const matches = [...this.matching(fromRoot, log), ...this.matching(fromHere, log)];
    return matches.length > 0 ? matches : [fromHere];
  }

  private findFile(name: string): Answer<TreeFile | undefined> {
    const stem = name.replace(/[./]+/g, "/").replace(/^\//, "");
    const answer = answerOf((log) => {
      const folder = stem === "" || stem.endsWith("/") ? stem : `${stem}/`;
      return this.space.find(`${stem}.sls`, log) ?? this.space.find(`${folder}init.sls`, log);
    });
    if (answer.value !== undefined) this.files.set(name, answer);
    return answer;
  }

  private expand(pattern: string): Answer<readonly string[]> {
    return remember(this.expansions, pattern, (log) => {
      if (!hasWildcard(pattern)) {
        const file = this.file(pattern, log);
        return file !== undefined && nameOf(file.path) === pattern ? [pattern] : [];
      }
      const start = literalPrefix(pattern);
      log.noteFileReads(this.space.listingReads(start, ".sls"));
      return [...new Set([...this.all().filter(globMatcher(pattern)), ...this.inClosedFolders(start)])];
    });
  }

  /** For each closed folder that may hold a name with this start, a name that fails with the folder's fault. */
  private inClosedFolders(start: string): string[] {
    return this.space
      .closedFolders()
      .filter((folder) => !folder.includes("."))
      .map((folder) => `${folder.replaceAll("/", ".")}.`)
      .filter((stem) => stem.startsWith(start) || start.startsWith(stem))
      .map((stem) => `${stem}*`);
  }
}

function nameOf(path: string): string {
  return path.replace(ENDING, "").replaceAll("/", ".");
}

function remember<T>(answers: Map<string, Answer<T>>, key: string, work: (log: FileLog) => T): Answer<T> {
  const answer = answerOf(work);
  answers.set(key, answer);
  return answer;
}
