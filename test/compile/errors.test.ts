import { describe, expect, test } from "vitest";
import { compileTree, pillarOf } from "../support/compile.js";

const top = (...names) => `base:\n  '*':\n${names.map((name) => `    - ${name}\n`).join("")}`;
const codes = (diagnostics) => diagnostics.map(({ code }) => code);

describe("an error", () => {
  test("gives the line that the user wrote, its text, the way there and a near name", async () => {
    const [result] = await compileTree({
      minions: { db1: { rack: 7 } },
      files: {
        "pillar/top.sls": top("db"),
        "pillar/db/init.sls": "include:\n  - .replica\n",
        "pillar/db/replica.sls": "a: 1\n{% from 'lib/site.jinja' import rack %}\n",
        "pillar/lib/site.jinja": "\n\n{% set rack = grains.rock + 1 %}\n",
      },
    });
    expect(result.pillar).toBeUndefined();
    expect(result.errors).toMatchObject([
      {
        code: "undefined-value",
        file: "lib/site.jinja",
        line: 3,
        source: "{% set rack = grains.rock + 1 %}",
        didYouMean: "rack",
        includedFrom: [
          { file: "db/replica.sls", line: 2 },
          { file: "db/init.sls", line: 2 },
          { file: "top.sls", line: 3 },
        ],
      },
    ]);
  });

  test("in rendered YAML points into the template", async () => {
    const sls = "{% for n in range(20) %}\nk{{ n }}: 1\n{% endfor %}\nlast: 1\nk3: again\n";
    const [result] = await compileTree({ files: { "pillar/top.sls": top("a"), "pillar/a.sls": sls } });
    expect(result.errors).toMatchObject([
      { code: "invalid-yaml", file: "a.sls", line: 5, source: "k3: again" },
    ]);
  });

  test("is reported for every broken file, once each", async () => {
    const [result] = await compileTree({
      files: {
        "pillar/top.sls": top("a", "b", "userz", "c"),
        "pillar/a.sls": "a: [1",
        "pillar/b.sls": "include: [a, bytes]",
        "pillar/bytes.sls": Uint8Array.from([0x61, 0x0a, 0xff]),
        "pillar/c.sls": "{% if %}",
        "pillar/users.sls": "",
      },
    });
    expect(result.errors).toMatchObject([
      { code: "invalid-yaml", file: "a.sls" },
      { code: "invalid-encoding", file: "bytes.sls", line: 2 },
      { code: "sls-not-found", file: "top.sls", line: 5, didYouMean: "users" },
      { code: "template-syntax", file: "c.sls", line: 1 },
    ]);
  });

  test("that two minions share keeps each one's own chain", async () => {
    const results = await compileTree({
      minions: { a: {}, b: {} },
      files: {
        "pillar/top.sls": "base:\n  a: [bad]\n  b: [via]\n",
        "pillar/via.sls": "include: [bad]",
        "pillar/bad.sls": "{{ nothing }}",
      },
    });
    const chains = results.map(({ errors }) =>
      errors[0].includedFrom.map(({ file, line }) => `${file}:${line}`),
    );
    expect(chains).toEqual([["top.sls:2"], ["via.sls:1", "top.sls:3"]]);
  });

  test("in a saltclass reference names the class that wrote it", async () => {
    const [result] = await compileTree({
      config: { pillar_roots: {}, ext_pillar: [{ saltclass: [{ path: "sc" }] }] },
      files: {
        "sc/nodes/web1.yml": "classes: [app]\npillars: {db: {password: x}}\n",
        "sc/classes/app.yml": "pillars:\n  a: 1\n  dsn: pg://${db:pasword}\n",
      },
    });
    expect(result.errors).toMatchObject([
      { code: "unresolved-reference", file: "classes/app.yml", line: 3, didYouMean: "password" },
    ]);
  });

  test("is what a top-level _errors key becomes", async () => {
    const [result] = await compileTree({
      files: { "pillar/top.sls": top("a"), "pillar/a.sls": "_errors: [no]\nx: 1" },
    });
    expect(codes(result.errors)).toEqual(["pillar-errors"]);
  });
});

describe("the edge of the tree", () => {
  const files = { "pillar/top.sls": top("a"), "private/key.txt": "k", "pillar/lib.txt": "l" };
  const reading = (path) => ({ ...files, "pillar/a.sls": `{% import_text ${path} as t %}x: {{ t }}` });
  const absolute = (path) => `opts.pillar_roots.base[0] ~ '${path}'`;

  test.each(["'sub/../../private/key.txt'", absolute("/../private/key.txt")])("stops %s", async (path) => {
    const [result] = await compileTree({ files: reading(path) });
    expect(codes(result.errors)).toEqual(["outside-tree"]);
  });

  test("lets an absolute path into a root or an allowed folder", async () => {
    const [inside] = await compileTree({ files: reading(absolute("/lib.txt")) });
    const config = { pillarline: { allow_paths: ["private"] } };
    const [allowed] = await compileTree({ config, files: reading(absolute("/../private/key.txt")) });
    expect([pillarOf(inside), pillarOf(allowed)]).toEqual([{ x: "l" }, { x: "k" }]);
  });

  test("is not hidden by ignore missing when there is a file", async () => {
    const including = (name) => ({
      ...files,
      "pillar/a.sls": `{% include ${absolute(`/../private/${name}`)} ignore missing %}x: 1`,
    });
    const [[present], [absent]] = await Promise.all(
      ["key.txt", "none"].map((name) => compileTree({ files: including(name) })),
    );
    expect(codes(present.errors)).toEqual(["outside-tree"]);
    expect([pillarOf(absent), codes(absent.warnings)]).toEqual([{ x: 1 }, ["outside-tree"]]);
  });

  test("holds against a pillarenv that is a path", async () => {
    const [result] = await compileTree({
      config: { pillar_roots: { __env__: ["envs/__env__"] } },
      pillarenv: "../private",
      files: {
        "envs/base/top.sls": "",
        "private/top.sls": "{{ saltenv }}: {'*': [a]}",
        "private/a.sls": "a: 1",
      },
    });
    expect(codes(result.errors)).toEqual(["unknown-pillarenv"]);
  });
});

describe("what Salt lets pass", () => {
  const tree = {
    files: {
      "pillar/top.sls": "include: [gone]\nbase:\n  'a and': [a]\n  '*': [a, b]\n",
      "pillar/a.sls": "a: 1",
      "pillar/b.sls": "#!yml\nb: 1",
    },
  };
  const faults = ["top-include-not-found", "invalid-target", "unknown-renderer", "unknown-ext-pillar"];
  const config = { ext_pillar: [{ ledger: {} }] };

  test("is an error", async () => {
    const [result] = await compileTree({ ...tree, config });
    expect(codes(result.errors)).toEqual(faults);
    expect(result.errors[3].message).toContain("leave_to_master");
  });

  test("is a warning when tolerated, with Salt's result", async () => {
    const [result] = await compileTree({ ...tree, config: { ...config, pillarline: { tolerate: faults } } });
    expect([pillarOf(result), codes(result.warnings)]).toEqual([{ a: 1 }, faults]);
  });

  test("does not include a file that fails to render", async () => {
    const tolerant = { pillarline: { tolerate: ["undefined-value"] } };
    await expect(compileTree({ ...tree, config: tolerant })).rejects.toThrow(/tolerate/);
  });

  test.each([
    ["unknown-nodegroup", { "pillar/top.sls": "base: {'N@none': [a], '*': [a]}" }],
    ["grain-target-without-value", { "pillar/top.sls": "base: {'G@os': [a], '*': [a]}" }],
    ["root-without-top", {}],
    ["top-without-environment", { "pillar/top.sls": "dev: {db1: [a]}" }],
    ["empty-pillar", { "pillar/top.sls": "base: {db1: [a]}" }],
    ["repeated-target", { "pillar/top.sls": `include: [t]\n${top("a")}`, "pillar/t.sls": top("a") }],
    ["undecrypted-block", { "pillar/top.sls": top("s"), "pillar/s.sls": "s: -----BEGIN PGP MESSAGE-----" }],
    ["invalid-top", { "pillar/top.sls": top("a", "2019") }],
  ])("may be only the warning %s, which each minion gets", async (code, files) => {
    const results = await compileTree({
      minions: { a: {}, b: {} },
      files: { "pillar/a.sls": "a: 1", ...files },
    });
    for (const result of results)
      expect([result.ok, codes(result.warnings)]).toEqual([true, expect.arrayContaining([code])]);
  });

  test("may be a function's warning, which gives the line of the call", async () => {
    const results = await compileTree({
      minions: { a: {}, b: {} },
      files: {
        "pillar/top.sls": top("a"),
        "pillar/a.sls": "{% from 'lib.jinja' import found %}\na: {{ found }}",
        "pillar/lib.jinja": "\n{% set found = salt['match.compound']('N@none' | trim) %}",
      },
    });
    for (const { warnings } of results)
      expect(warnings).toMatchObject([{ code: "unknown-nodegroup", file: "lib.jinja", line: 2 }]);
  });

  test("includes a stack config that is missing, unless a choice has another", async () => {
    const files = { "s/a.cfg": "a.yml", "s/a.yml": "a: 1" };
    const compile = (stack) => compileTree({ files, config: { pillar_roots: {}, ext_pillar: [{ stack }] } });
    const [listed] = await compile(["s/a.cfg", "s/b.cfg"]);
    const [chosen] = await compile({ "grains:id": { web1: ["s/a.cfg", "s/b.cfg"] } });
    expect(codes(listed.errors)).toEqual(["stack-config-not-found"]);
    expect([pillarOf(chosen), codes(chosen.warnings)]).toEqual([{ a: 1 }, ["stack-config-not-found"]]);
  });
});
