export interface TreeItem {
  readonly name: string;
  readonly kind: "file" | "folder" | "link" | "submodule";
  readonly id: string;
}

const ID_BYTES = 20;

/** Parsed here, since isomorphic-git refuses a whole tree for one name that Windows could misread. */
export function parseTree(id: string, bytes: Buffer): TreeItem[] {
  const items: TreeItem[] = [];
  for (let at = 0; at < bytes.length; ) {
    const space = bytes.indexOf(0x20, at);
    const end = bytes.indexOf(0, space);
    if (space === -1 || end === -1) throw new Error(`the tree ${id} is malformed`);
    const kind = kindOf(bytes.toString("latin1", at, space));
    at = end + 1 + ID_BYTES;
    items.push({
      name: bytes.toString("utf8", space + 1, end),
      kind,
      id: bytes.toString("hex", end + 1, at),
    });
  }
  return items;
}

function kindOf(mode: string): TreeItem["kind"] {
  if (mode.startsWith("10")) return "file";
  return mode === "120000" ? "link" : mode === "160000" ? "submodule" : "folder";
}
