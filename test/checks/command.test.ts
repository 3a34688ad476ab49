import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { editorSchema } from "../../src/checks/format.js";
import { writeFiles } from "../support/git.js";
import { PGP, TOP, tree } from "./support.js";

const CHECKS = "_checks/fleet.yaml";

describe("each kind points at the line that set the value, and at the check", () => {
  it("schema", async () => {
    const { findings, run } = tree({
      "top.sls": `${TOP}  'web*':\n    - web\n`,
      "common.sls": "nginx:\n  port: 80\n",
      "web.sls": "a: 1\nnginx:\n  port: 'hunter2'\n",
      [CHECKS]: "# Ports.\n- name: ports\n  key: nginx\n  schema: {properties: {port: {type: integer}}}\n",
    });
    const { code, lines } = await findings();
    expect(code).toBe(1);
    expect(lines).toEqual([
      {
        check: "ports",
        level: "error",
        message: 'the check "ports" fails: nginx:port must be integer, and is <str>',
        file: "web.sls",
        line: 3,
        minions: ["web1", "web2"],
        code: "check-failed",
        checkFile: CHECKS,
        checkLine: 2,
      },
    ]);
    for (const format of ["text", "github"]) {
      const { stdout } = await run("--format", format);
      expect(stdout).toContain(`the check is at ${CHECKS}:2`);
      expect(stdout).not.toContain("hunter2");
    }
  });

  it("a key that is absent, for its target alone", async () => {
    const { findings } = tree({
      "common.sls": "a: 1\n",
      [CHECKS]: "- name: tls\n  target: G@role:db\n  key: tls\n  schema: true\n",
    });
    expect((await findings()).lines).toMatchObject([{ file: CHECKS, line: 1, minions: ["db1"] }]);
  });

  it("assert, where a warning does not fail", async () => {
    const { findings } = tree({
      "common.sls": "nginx:\n  port: {{ 80 if grains.role == 'db' else 8080 }}\n",
      [CHECKS]: "- name: high\n  assert: pillar.nginx.port > 1024\n  level: warning\n",
    });
    expect(await findings()).toMatchObject({
      code: 0,
      lines: [{ check: "high", level: "warning", file: "common.sls", line: 2, minions: ["db1"] }],
    });
  });

  it("unique, among those that have the key", async () => {
    const { findings } = tree({
      "common.sls": "a: 1\n{% if grains.role == 'web' %}\nnet: {address: 10.0.0.1}\n{% endif %}\n",
      [CHECKS]: "- name: addresses\n  unique: net:address\n",
    });
    const { code, lines } = await findings();
    expect([code, lines]).toMatchObject([1, [{ file: "common.sls", line: 3, minions: ["web1", "web2"] }]]);
    expect(JSON.stringify(lines)).not.toContain("10.0.0.1");
  });

  it.each([
    ["an include", "include: [secrets.prod]\n"],
    ["an import", "{% import_yaml 'secrets/prod.sls' as prod %}\na: {{ prod.key }}\n"],
  ])("only, through %s", async (_how, common) => {
    const { findings } = tree({
      "common.sls": common,
      "secrets/prod.sls": "key: 1\n",
      [CHECKS]: "- name: secrets\n  file: secrets/*.sls\n  only: db*\n",
    });
    expect(await findings()).toMatchObject({
      code: 1,
      lines: [{ check: "secrets", minions: ["web1", "web2"] }],
    });
  });
});

describe("a schema", () => {
  it.each([
    ["1.0", "{type: integer}", true],
    ["1.5", "{type: integer}", false],
    ["1.0", "{const: 1}", true],
    ["[1, 1.0]", "{uniqueItems: true}", false],
    ["[1, true]", "{uniqueItems: true}", true],
    ["9007199254740993", "{type: integer, const: 9007199254740993}", true],
    ["9007199254740993", "{const: 9007199254740992}", false],
    ["9007199254740993", "{maximum: 9007199254740992}", false],
    ["0.3", "{multipleOf: 0.1}", true],
    ["{80: a}", "{required: ['80'], properties: {80: {type: string}}}", true],
    ["{80: 1, '80': a}", "{additionalProperties: {type: string}}", false],
    ["{true: 1}", "{propertyNames: {const: 'true'}}", true],
    ["{}", "{required: [constructor]}", false],
    ["nothing", "{format: email, x-owner: me, nullable: true}", true],
    ["'no'", "{enum: [no]}", true],
    ["null", "{type: string, nullable: true}", false],
  ])("takes %s under %s: %s", async (value, schema, passes) => {
    const { findings } = tree({
      "common.sls": `value: ${value}\n`,
      [CHECKS]: `- name: one\n  key: value\n  schema: ${schema}\n`,
    });
    const { lines } = await findings("--minion", "db1");
    expect(lines.map(({ code }) => code)).toEqual(passes ? [] : ["check-failed"]);
  });

  it("may refer to a file beside it", async () => {
    const { findings } = tree({
      "common.sls": "port: a\n",
      "_checks/types/port.json": '{"$defs": {"port": {"type": "integer"}}}',
      [CHECKS]: "- name: one\n  key: port\n  schema: {$ref: 'types/port.json#/$defs/port'}\n",
    });
    expect((await findings()).lines).toMatchObject([{ code: "check-failed", file: "common.sls" }]);
  });
});

describe("a check that cannot be read is an error with its line", () => {
  it.each([
    ["- name: a\n  asert: true\n", 2, 'no field "asert"'],
    ["- name: a\n", 1, "just one of"],
    ["- name: a\n  only: web*\n", 2, "only needs file"],
    ["- name: a\n  assert: 1 +\n", 2, "assert:"],
    ["- name: a\n  assert: 'true'\n  level: fatal\n", 3, "error or warning"],
    ["- name: a\n  assert: 'true'\n  target: N@nobody\n", 3, "target:"],
    ["- name: a\n  schema:\n    type: strnig\n", 3, "schema:"],
    ["- name: a\n  schema: {$ref: '../common.sls'}\n", 2, "only a file in the folder"],
    ["- name: a\n  schema: {$ref: 'https://example.invalid/a.json'}\n", 2, "only a file in the folder"],
    ["- name: a\n  name: b\n", 2, "duplicate"],
    ["name: a\n", 1, "must be a list"],
  ])("%j", async (text, line, words) => {
    const { code, lines } = await tree({ "common.sls": "a: 1\n", [CHECKS]: text }).findings();
    expect([code, lines]).toMatchObject([
      1,
      [{ code: "invalid-check", file: CHECKS, line, message: expect.stringContaining(words), minions: [] }],
    ]);
  });

  it("as is a folder of checks that is missing", async () => {
    const { findings, folder } = tree({ "common.sls": "a: 1\n" }, { settings: { checks: ["policy"] } });
    expect((await findings()).lines).toMatchObject([{ code: "invalid-check" }]);
    writeFiles(folder, { "policy/a.yaml": "- {name: two, assert: pillar.a == 2}\n" });
    expect((await findings()).lines).toMatchObject([{ check: "two" }]);
  });
});

describe("a check is bound by the limits, and is no code", () => {
  it.each([
    "assert: salt['cmd.run']('id')",
    "assert: range(99999) | map('string') | map('center', 99999) | list",
    "schema: {$ref: '#'}",
    "schema: {properties: {a: {pattern: '^(a+)+$'}}}",
  ])("%s", async (body) => {
    const { findings } = tree(
      { "common.sls": `a: ${"a".repeat(60)}b\n`, [CHECKS]: `- name: one\n  ${body}\n` },
      { settings: { limits: { seconds: 0.5 } } },
    );
    expect(await findings("--minion", "db1")).toMatchObject({ code: 1, lines: [{ level: "error" }] });
  });

  it("cannot change what a later one sees", async () => {
    const { findings } = tree({
      "common.sls": "a: {b: [1]}\n",
      [CHECKS]:
        "- {name: one, assert: not pillar.a.b.append(2)}\n- {name: two, assert: 'pillar.a.b == [1]'}\n",
    });
    expect((await findings()).lines).toEqual([]);
  });
});

it("takes no stand-in or undecrypted secret for an error, and counts them", async () => {
  const { findings, folder } = tree(
    {
      "common.sls": `#!jinja|yaml|gpg\nport: {{ salt['vault.read_secret']('a', 'port') }}\npassword: ${PGP}`,
      [CHECKS]:
        "- {name: port, key: port, schema: {type: integer}}\n- {name: short, assert: pillar.password | length < 9}\n" +
        "- {name: own, unique: password}\n",
    },
    { settings: { allow_functions: ["vault.*"] } },
  );
  const { code, lines, stderr } = await findings();
  expect([code, lines]).toEqual([0, []]);
  for (const name of ["port", "short", "own"])
    expect(stderr).toContain(`Not fully checked: "${name}" for 3 minions`);

  writeFiles(folder, { "answers.yaml": "- {function: vault.read_secret, result: text}\n" });
  expect((await findings("--answers", "answers.yaml")).lines).toMatchObject([{ check: "port" }]);
});

it("fails for a minion that does not compile, with the error masked", async () => {
  const { code, lines } = await tree({ "common.sls": "a: [hunter2\n" }).findings();
  expect([code, lines]).toMatchObject([1, [{ check: "invalid-yaml", minions: ["web1", "web2", "db1"] }]]);
});

describe("built-in warnings", () => {
  const more = (name: string) => `${TOP}    - ${name}\n`;
  it.each([
    ["printed-none", { "common.sls": "a: 1\nhost: {{ grains.get('host') }}\n" }, "common.sls", 2],
    ["lost-digit", { "common.sls": "a: 1.0\nb: '1.10'\nsalt: 3006.10\n" }, "common.sls", 3],
    ["unmatched-target", { "top.sls": `${TOP}  'wbe*':\n    - web\n`, "web.sls": "b: 1\n" }, "top.sls", 4],
    ["unread-sls", { "old.sls": "b: 1\n", "empty.sls": "# Nothing yet.\n" }, "old.sls", 1],
    [
      "empty-block",
      { "top.sls": more("late"), "common.sls": "a: {b: 1}\n", "late.sls": "c: 1\na:\n" },
      "late.sls",
      2,
    ],
    ["default-only", { "common.sls": "a: {{ salt['pillar.get']('b', 1) }}\n" }, "common.sls", 1],
    [
      "secret-by-grain",
      { "top.sls": `${TOP}  'G@role:db':\n    - secret\n`, "secret.sls": `#!yaml|gpg\nkey: ${PGP}` },
      "top.sls",
      4,
    ],
  ])("%s, which a comment or a setting turns off", async (name, given, file, line) => {
    const files = { "common.sls": "a: 1\n", ...given };
    const { findings, write } = tree(files);
    expect(await findings()).toMatchObject({
      code: 0,
      lines: [{ check: name, level: "warning", file, line }],
    });

    const lines = files[file].split("\n");
    lines[line - 1] += ` # pillarline: ignore ${name}`;
    write({ [file]: lines.join("\n") });
    expect((await findings()).lines).toEqual([]);
    expect((await tree(files, { settings: { ignore_warnings: [name] } }).findings()).lines).toEqual([]);
  });
});

it("drafts checks by role that hold no value, pass, and catch a changed type", async () => {
  const common = (port: string) =>
    `password: hunter2\n{% if grains.role == 'web' %}\nnginx: {port: ${port}, 404: [a]}\n{% endif %}\n`;
  const { run, write, findings } = tree({ "common.sls": common("8080") });
  const { stdout } = await run("--draft");
  expect(stdout).toContain("G@role:web");
  expect(stdout).not.toMatch(/hunter2|8080/);
  write({ [CHECKS]: stdout });
  expect((await findings()).lines).toEqual([]);
  write({ "common.sls": common("'8080'") });
  expect((await findings()).lines).toMatchObject([
    { file: "common.sls", line: 3, minions: ["web1", "web2"] },
  ]);
});

it("ships the schema of its own format for editors", () => {
  expect(JSON.parse(readFileSync("deploy/editor/checks.schema.json", "utf8"))).toEqual(editorSchema());
});
