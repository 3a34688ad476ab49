// A search of a large folder must not make each minion depend on every file in it.
import { expect, test } from "vitest";
import { fileOfRead, readsAffectedBy } from "../../src/compile/files/reads.js";
import { compileTree, pillarOf } from "../support/compile.js";

const SEARCH = "salt['file.find'](opts.pillar_roots.base[0] ~ '/hosts', type='f', name=grains.id ~ '.*')";

test.each([
  ["modified", "hosts/ams/web1.yml", true],
  ["removed", "hosts/ams/web1.yml", true],
  ["added", "hosts/fra/web1.yaml", true],
  ["modified", "hosts/ams/db1.yml", false],
  ["added", "users/web1.yml", false],
])("a minion that finds its own file, when one is %s at %s", async (kind, path, isAffected) => {
  const [result] = await compileTree({
    files: {
      "pillar/top.sls": "base: {'*': [host]}",
      "pillar/host.sls": `{% for path in ${SEARCH} %}{{ salt['file.read'](path) }}{% endfor %}`,
      "pillar/hosts/ams/web1.yml": "rack: 1",
      "pillar/hosts/ams/db1.yml": "rack: 2",
    },
  });
  expect(pillarOf(result)).toEqual({ rack: 1 });
  const reads = [...result.reads.files];
  const { tree } = reads.map(fileOfRead).find((file) => file?.path === "top.sls");
  expect(reads.some(readsAffectedBy([{ tree, path, kind }]))).toBe(isAffected);
});
