export interface CommitObject {
  readonly tree: string;
  readonly parent: readonly string[];
  /** The time is in seconds. Each part is empty, or zero, where the commit lacks it. */
  readonly author: { readonly name: string; readonly email: string; readonly timestamp: number };
  readonly message: string;
}

/** Parsed here, since isomorphic-git throws on an author or a tagger that git itself lets pass. */
export function parseCommit(id: string, text: string): CommitObject {
  const [head = ""] = text.split("\n\n", 1);
  const headers = (name: string): string[] =>
    head.split("\n").flatMap((line) => (line.startsWith(`${name} `) ? line.slice(name.length + 1) : []));
  const [tree] = headers("tree");
  if (tree === undefined) throw new Error(`the commit ${id} is malformed`);
  const [, name = "", email = "", seconds = 0] =
    /^([^<]*)(?:<([^>]*)> *(\d+)?)?/.exec(headers("author")[0] ?? "") ?? [];
  return {
    tree,
    parent: headers("parent"),
    author: { name: name.trim(), email, timestamp: Number(seconds) },
    message: text.slice(head.length).trimStart(),
  };
}

/** The id of the object that an annotated tag is for. */
export function parseTag(id: string, text: string): string {
  const [, target] = /^object ([0-9a-f]{40})\n/.exec(text) ?? [];
  if (target === undefined) throw new Error(`the tag ${id} is malformed`);
  return target;
}
