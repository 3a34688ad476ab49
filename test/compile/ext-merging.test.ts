import { join } from "node:path";
import { expect, test } from "vitest";
import { pillarOf, Site } from "../bridges/site.js";
import { GitRepo } from "../support/git.js";

test("git remotes merge by recursion under the smart strategy, even when the renderer is yamlex", async () => {
  const git = ["master file://$SITE/one", "master file://$SITE/two"];
  const site = new Site({ "pillar/a.sls": "" }, { renderer: "jinja|yamlex", ext_pillar: [{ git }] });
  for (const name of ["one", "two"]) {
    new GitRepo(join(site.folder, name)).commit({
      "top.sls": "base: {'*': [a]}",
      "a.sls": `db: {${name}: 1}`,
    });
  }
  expect(pillarOf(await site.compile())).toEqual({ db: { one: 1, two: 1 } });
});

test("a later source that merges into a mapping leaves a saltclass reference to it alone", async () => {
  const site = new Site(
    {
      "pillar/a.sls": "",
      "class/nodes/web1.yml": "classes: [db]\npillars: {db: {user: u}, copy: '${db}'}",
      "class/classes/db.yml": "pillars: {db: {port: 1}}",
      "stack/stack.cfg": "db.yml",
      "stack/db.yml": "db: {port: 2}",
    },
    { ext_pillar: [{ saltclass: [{ path: "class" }] }, { stack: "stack/stack.cfg" }] },
  );
  expect(pillarOf(await site.compile())).toMatchObject({ db: { port: 2 }, copy: { port: 1 } });
});
