// A linked folder outside the tree cannot be listed. Whatever may be in it must fail, and never count as absent.
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { compileFolder, pillarOf, writeTree } from "../support/compile.js";

async function compileWithLink(link, files, ext_pillar = []) {
  const folder = writeTree({ config: { ext_pillar, nodegroups: { web: "web*" } }, files });
  try {
    mkdirSync(join(folder, "outside"));
    mkdirSync(dirname(join(folder, link)), { recursive: true });
    symlinkSync(join(folder, "outside"), join(folder, link));
    return (await compileFolder(folder, {}))[0];
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const fileTree = [{ file_tree: { root_dir: "$CASE/tree" } }];
const saltclass = [{ saltclass: [{ path: "tree" }] }];
const stack = [{ stack: "tree/stack.cfg" }];
const selecting = (name) => ({ "pillar/top.sls": `base: {'*': ['${name}']}`, "pillar/ours/db.sls": "a: 1" });
const finding = (depth) => ({
  ...selecting("a"),
  "pillar/a.sls": `a: {{ salt['file.find'](opts.pillar_roots.base[0], name='db.sls', maxdepth=${depth}) | length }}`,
});

test.each([
  ["an SLS glob", "pillar/theirs", selecting("*.db"), []],
  ["file.find", "pillar/ours/theirs", finding(3), []],
  [
    "pillar.file_exists",
    "pillar/theirs",
    { ...selecting("a"), "pillar/a.sls": "a: {{ salt['pillar.file_exists']('theirs/absent.sls') }}" },
    [],
  ],
  ["a stack glob", "tree/users", { "tree/stack.cfg": "users/*.yml" }, stack],
  ["file_tree's hosts", "tree/hosts", {}, fileTree],
  ["file_tree's nodegroups", "tree/nodegroups", {}, fileTree],
  ["saltclass's nodes", "tree/nodes", {}, saltclass],
  ["a class glob", "tree/classes/roles", { "tree/nodes/web1.yml": "classes: [roles.*]" }, saltclass],
])("fails %s", async (_what, link, files, sources) => {
  expect((await compileWithLink(link, files, sources)).errors).toMatchObject([{ code: "outside-tree" }]);
});

test.each([
  ["an SLS glob", "pillar/theirs", selecting("ours.*"), []],
  ["a search", "pillar/ours/theirs", finding(2), []],
  ["a stack glob", "tree/theirs", { "tree/stack.cfg": "ours/*.yml", "tree/ours/a.yml": "a: 1" }, stack],
  ["a node file", "tree/nodes/theirs", { "tree/nodes/web1.yml": "pillars: {a: 1}" }, saltclass],
])("spares %s that is elsewhere", async (_what, link, files, sources) => {
  expect(pillarOf(await compileWithLink(link, files, sources))).toMatchObject({ a: 1 });
});
