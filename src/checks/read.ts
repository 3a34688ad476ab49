// Reads the files of a folder of checks. A check that cannot be read is a fault, and the others still count.
import { hash } from "node:crypto";
import type { z } from "zod";
import { spanInText, TreeFile } from "../compile/files/tree-file.js";
import type { Worktree } from "../compile/files/worktree.js";
import type { Diagnostic } from "../compile/result.js";
import { asRenderError } from "../compile/diagnostics.js";
import type { Predicate } from "../salt/matchers/simple.js";
import { compileSoundTarget } from "../salt/matchers/target.js";
import type { Dict } from "../values/dict.js";
import { DataError, RenderError } from "../values/errors.js";
import { didYouMean } from "../values/suggest.js";
import type { Value } from "../values/value.js";
import { loadStandardYaml, type StandardDocument } from "../yaml/standard.js";
import type { Check, Test } from "./check.js";
import { type CheckFields, checkFields, KINDS, NEEDS } from "./format.js";
import { type ChecksFolder, pathsBelow } from "./places.js";
import { assertTest, onlyTest, uniqueTest } from "./rules.js";
import { compileSchema, SchemaFault } from "./schema/compile.js";
import { toJson } from "./schema/json.js";
import { schemaTest } from "./schema/test.js";

export interface Checks {
  readonly checks: readonly Check[];
  readonly faults: readonly Diagnostic[];
}

/** `file` is a path in the tree. */
class Unreadable extends Error {
  constructor(
    message: string,
    readonly file: string,
    readonly line: number,
  ) {
    super(message);
  }
}

interface Document extends StandardDocument {
  readonly file: string;
  lineOf(path: readonly PropertyKey[]): number;
}

const FIELDS = Object.keys(checkFields.shape);

export class FolderReader {
  private readonly documents = new Map<string, Document>();
  /** Files that some schema refers to, which therefore are no lists of checks. */
  private readonly referred = new Set<string>();

  constructor(
    private readonly folder: ChecksFolder,
    private readonly tree: Worktree,
    private readonly nodegroups: Dict,
  ) {}

  read(): Checks {
    const { prefix } = this.folder;
    const checks: Check[] = [];
    const faults: Unreadable[] = [];
    const attempt = (work: () => unknown) => {
      try {
        work();
      } catch (error) {
        if (!(error instanceof Unreadable)) throw error;
        faults.push(error);
      }
    };
    const others: string[] = [];
    for (const file of pathsBelow(prefix, this.tree.paths())) {
      // A folder that cannot be entered is listed as one file, whose reading says why.
      if (!/^(?:[^/.][^/]*\.ya?ml|\*\.sls)$/.test(file.slice(prefix.length))) continue;
      attempt(() => {
        const document = this.open(file);
        const { value } = document;
        if (Array.isArray(value))
          value.forEach((item, index) => attempt(() => checks.push(this.readCheck(document, index, item))));
        else if (value !== null) others.push(file);
      });
    }
    for (const file of others.filter((other) => !this.referred.has(other)))
      faults.push(new Unreadable('a file of checks must be a list, each starting with "- name:"', file, 1));
    const toDiagnostic = ({ message, file, line }: Unreadable): Diagnostic => ({
      code: "invalid-check",
      message,
      file,
      line,
    });
    return {
      checks,
      faults: [
        ...new Map(faults.map((fault) => [`${fault.file} ${fault.line} ${fault.message}`, fault])).values(),
      ].map(toDiagnostic),
    };
  }

  private open(file: string): Document {
    const known = this.documents.get(file);
    if (known) return known;
    let text = "";
    try {
      text = new TreeFile(file, this.tree, file, this.folder.request).text();
      const parsed = loadStandardYaml(text);
      const lineOf = (path: readonly PropertyKey[]) => spanInText(file, text, parsed.offsetOf(path)).line;
      const document = { ...parsed, file, lineOf };
      this.documents.set(file, document);
      return document;
    } catch (thrown) {
      const error = asRenderError(thrown);
      const span = error instanceof DataError ? spanInText(file, text, error.offset) : error.span;
      throw new Unreadable(error.message, file, span?.line ?? 1);
    }
  }

  private readCheck(document: Document, index: number, item: Value): Check {
    const fault = (message: string, ...path: PropertyKey[]) =>
      new Unreadable(message, document.file, document.lineOf([index, ...path]));
    const given = toJson(item);
    const parsed = checkFields.safeParse(given);
    if (!parsed.success) throw fault(...describeIssue(parsed.error.issues, given));
    const fields = parsed.data;
    for (const [field, needed] of NEEDS)
      if (field in fields && !(needed in fields)) throw fault(`${field} needs ${needed} beside it`, field);
    const kinds = KINDS.filter((kind) => kind in fields);
    if (kinds.length !== 1)
      throw fault(`a check must have just one of ${KINDS.join(", ")}`, ...kinds.slice(1, 2));

    const reading = <T>(field: keyof CheckFields, work: () => T): T => {
      try {
        return work();
      } catch (error) {
        if (error instanceof RenderError) throw fault(`${field}: ${error.message}`, field);
        if (!(error instanceof SchemaFault)) throw error;
        if (error.file === undefined) throw fault(`schema: ${error.message}`, field, ...error.path);
        const other = this.open(this.folder.prefix + error.file);
        throw new Unreadable(error.message, other.file, other.lineOf(error.path));
      }
    };
    const [target, readers] = (["target", "only"] as const).map((field) => {
      const text = fields[field];
      return text === undefined ? undefined : reading(field, () => compileSoundTarget(text, this.nodegroups));
    });
    const documents = new Map<string, Value>();
    const makers: Record<(typeof KINDS)[number], () => Test> = {
      schema: () => this.readSchema((item as Dict).get("schema") as Value, fields.key, documents),
      assert: () => assertTest(fields.assert as string),
      unique: () => uniqueTest(fields.unique as string),
      only: () => onlyTest(fields.file as string, readers as Predicate, fields.only as string),
    };
    const kind = kinds[0] as (typeof KINDS)[number];
    return {
      id: hash(
        "sha256",
        JSON.stringify([fields.name, kind, fields.unique, fields.unique && fields.target]),
      ).slice(0, 8),
      fields,
      place: { file: document.file, line: document.lineOf([index]) },
      documents,
      target,
      test: reading(kind, makers[kind]),
    };
  }

  private readSchema(schema: Value, key: string | undefined, documents: Map<string, Value>): Test {
    documents.set("", schema);
    const validate = compileSchema(schema, (name) => {
      const file = this.folder.prefix + name;
      if (!this.tree.has(file)) return undefined;
      this.referred.add(file);
      const { value } = this.open(file);
      documents.set(name, value);
      return value;
    });
    return schemaTest(validate, key);
  }
}

/** A misspelt field comes first, since it is why another seems to be missing. */
function describeIssue(
  issues: readonly z.core.$ZodIssue[],
  given: unknown,
): [message: string, ...path: PropertyKey[]] {
  const [unknown] = issues.flatMap((issue) => (issue.code === "unrecognized_keys" ? issue.keys : []));
  if (unknown !== undefined)
    return [`a check has no field "${unknown}"${didYouMean(unknown, FIELDS)}`, unknown];
  const field = issues[0]?.path[0] as keyof CheckFields | undefined;
  if (field === undefined) return ["a check must be a mapping"];
  if (!(field in (given as object))) return [`a check needs a ${field}`];
  const wanted = { level: "error or warning", schema: "a mapping" }[field as string] ?? "text";
  return [`${field} must be ${wanted}`, field];
}
