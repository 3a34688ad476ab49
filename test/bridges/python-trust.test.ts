import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { type Files, GitRepo } from "../support/git.js";
import { lacks } from "../support/programs.js";
import { errorOf, pillarOf, Site } from "./site.js";

const LEAVE_MARK = "open('ran', 'w')\n";
const MODULE = `${LEAVE_MARK}def f():\n    return 1\n`;
const PY_FILE = `#!py\n${LEAVE_MARK}def run():\n    return {'x': 1}\n`;

function siteWithRemote(files: Files, { trusted = false, local = {}, extPillar = [] as object[] }) {
  const repo = new GitRepo(new Site({}).folder);
  repo.commit({ "top.sls": "base: {'*': [r]}", ...files });
  return new Site(
    { "pillar/a.sls": "a: 1", ...local },
    {
      ext_pillar: [{ git: [`master ${repo.url}`] }, ...extPillar],
      pillarline: { trusted_remotes: trusted ? [repo.url] : [] },
    },
  );
}

describe.skipIf(lacks("python3", "git"))("code from a git remote", () => {
  it.each<[string, Files, object?]>([
    ["a module", { "r.sls": "x: {{ salt.mod.f() }}", "_modules/mod.py": MODULE }],
    [
      "a module under a virtual name",
      { "r.sls": "x: {{ salt['v.f']() }}", "_modules/mod.py": `${MODULE}def __virtual__():\n    return 'v'` },
    ],
    [
      "a module that replaces a built-in",
      { "r.sls": "x: {{ salt['grains.get']() }}", "_modules/grains.py": `${MODULE}get = f` },
    ],
    ["a #!py file", { "r.sls": PY_FILE }],
    [
      "an ext_pillar",
      { "r.sls": "{}", "_pillar/own.py": `${LEAVE_MARK}def ext_pillar(*args):\n    return {'x': 1}` },
      { extPillar: [{ own: [] }] },
    ],
    [
      "a helper that a local module imports",
      { "r.sls": "x: {{ salt.mod.f() }}", "_utils/helper.py": MODULE },
      { local: { "ext/modules/mod.py": "import helper\ndef f():\n    return helper.f()" } },
    ],
  ])("runs as %s only when it is trusted", async (_name, files, options) => {
    const untrusted = siteWithRemote(files, { ...options });
    expect(errorOf(await untrusted.compile())).toMatchObject({
      code: "untrusted-code",
      message: expect.stringContaining("pillarline.trusted_remotes"),
    });
    expect(existsSync(join(untrusted.folder, "ran"))).toBe(false);

    const trusted = siteWithRemote(files, { ...options, trusted: true });
    expect(pillarOf(await trusted.compile())).toEqual({ a: 1, x: 1 });
    expect(existsSync(join(trusted.folder, "ran"))).toBe(true);
  });

  it.each([
    `string=${JSON.stringify(PY_FILE)}`,
    `string=${JSON.stringify(PY_FILE.slice(5))}, default_renderer='py'`,
  ])("never runs from a string: %s", async (argument) => {
    const site = siteWithRemote({ "r.sls": `{{ salt['slsutil.renderer'](${argument}) | json }}` }, {});
    expect(errorOf(await site.compile()).message).toContain("needs a file");
    expect(existsSync(join(site.folder, "ran"))).toBe(false);
  });

  it.each<Files>([
    { "r.sls": "#!py\ndef run():\n    return {'roots': __opts__['pillar_roots']}" },
    {
      "r.sls": "x: {{ salt.mod.f(tplpath) }}",
      "_modules/mod.py": "from os.path import isfile\nf = lambda path: isfile(path)",
    },
    { "r.sls": "#!py\ndef run():\n    return {'roots': __salt__['config.get']('pillar_roots')}" },
    {
      "r.sls": "x: {{ salt.mod.f(roots=opts.pillar_roots.base) }}",
      "_modules/mod.py": "from os.path import isdir\nf = lambda roots: any(map(isdir, roots))",
    },
  ])("is never given a path into the remote, where it would find nothing: %j", async (files) => {
    const site = siteWithRemote(files, { trusted: true });
    expect(errorOf(await site.compile())).toMatchObject({ code: "outside-tree", file: "r.sls" });
  });

  it("does no harm while nothing calls it", async () => {
    const site = siteWithRemote(
      { "r.sls": "x: {{ salt['grains.get']('id') }}", "_modules/mod.py": MODULE },
      {},
    );
    expect(pillarOf(await site.compile())).toEqual({ a: 1, x: "web1" });
  });
});
