import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, vi } from "vitest";
import { GPG_CASES } from "../bridges/gpg-cases.js";
import { Keyring } from "../bridges/keyring.js";
import { errorOf, pillarOf, Site } from "../bridges/site.js";
import { jsonLines, start } from "../support/cli.js";

const SALT_PYTHON = process.env.SALT_PYTHON as string;
const SALT_COMPILE = fileURLToPath(new URL("../../tools/salt-compile.py", import.meta.url));
const GRAINS = { os: "Debian", os_family: "Debian", kernel: "Linux" };

async function pillarFromSalt(site: Site) {
  site.write({ "minions.json": JSON.stringify({ web1: GRAINS }) });
  const args = [
    SALT_COMPILE,
    "--trust",
    "--config",
    site.configPath,
    "--inventory",
    join(site.folder, "minions.json"),
  ];
  const [result] = jsonLines((await start(SALT_PYTHON, args).finished).stdout);
  expect(result).toMatchObject({ ok: true });
  return result.pillar;
}

describe("real Salt", () => {
  let keys: Keyring;
  beforeAll(() => {
    keys = new Keyring();
  });
  afterAll(() => keys.remove());

  it.each(Object.entries(GPG_CASES))(
    "decrypts %s as the tests expect",
    async (_name, { config, files, pillar }) => {
      const site = new Site(files(keys.encrypt.bind(keys)), { gpg_keydir: keys.folder, ...config });
      expect(await pillarFromSalt(site)).toEqual(pillar);
    },
  );
});

describe("an installed Salt", () => {
  beforeEach(() => {
    vi.stubEnv("PILLARLINE_PYTHON", SALT_PYTHON);
    vi.stubEnv("PLANTED", "from the environment");
  });
  afterEach(() => vi.unstubAllEnvs());

  const allowing = (functions: string[], files: Record<string, string>, config = {}) =>
    new Site(files, {
      cachedir: "$SITE/cache",
      ...config,
      pillarline: { allow_functions: functions, limits: { python_seconds: 120 } },
    });

  it("runs the functions that are allowed, with Salt's results", async () => {
    const site = allowing(
      ["cmd.run", "sdb.*", "test.*", "file.file_exists", "file.find"],
      {
        "pillar/a.sls": `
          cmd: {{ salt['cmd.run']('echo hello') }}
          sdb: {{ salt.sdb.get('sdb://from_env/PLANTED') }}
          types: {{ salt['test.arg_type'](1.0, (1,), x=none) | json }}
          outside: {{ salt['file.file_exists'](opts.outside) }}
          sizes: {{ salt['file.find'](tplpath, print='name,size') }}
          there: {{ ['sdb.set' in salt, 'sdb.nope' in salt] }}`,
      },
      { from_env: { driver: "env" }, outside: "$SITE/master.yml" },
    );
    const result = await site.compile(GRAINS);
    expect(pillarOf(result)).toMatchObject({ cmd: "hello", sdb: "from the environment", outside: true });
    expect(pillarOf(result)).toEqual(await pillarFromSalt(site));
    expect(result.reads.volatile).toBe(true);
  });

  it("shows each minion its own id and grains", async () => {
    const sls = `x: {{ salt['cmd.run']('echo {' ~ '{ opts.id }} {' ~ '{ grains.os }}', template='jinja') }}`;
    const compile = await allowing(["cmd.run"], { "pillar/a.sls": sls }).compiler();
    expect(pillarOf(compile("one", GRAINS)).x).toBe("one Debian");
    expect(pillarOf(compile("two", { ...GRAINS, os: "Ubuntu" })).x).toBe("two Ubuntu");
  });

  it("runs a runner, and never takes its traceback for a result", async () => {
    const site = allowing(
      ["saltutil.runner"],
      { "pillar/a.sls": "x: {{ salt.saltutil.runner('test.arg', [1]).args | list }}" },
      { root_dir: "$SITE/root", sock_dir: "$SITE/sock", pki_dir: "$SITE/pki" },
    );
    expect(pillarOf(await site.compile(GRAINS))).toEqual({ x: [1] });
    site.write({
      "pillar/a.sls": "x: {{ salt.saltutil.runner('error.error', kwarg={'name': 'SaltException'}) | json }}",
    });
    expect(errorOf(await site.compile(GRAINS))).toMatchObject({
      code: "python-failed",
      detail: expect.stringContaining("Exception occurred in runner"),
    });
  });

  it("serves a module that imports Salt and uses __utils__", async () => {
    const site = allowing(["cmd.run"], {
      "pillar/a.sls": "x: {{ salt.mod.f() | json }}",
      "ext/modules/mod.py": `
import salt.utils.data
import salt.utils.dictupdate
import salt.utils.json
from salt.utils.decorators import memoize

@memoize
def _word():
    return __salt__["cmd.run"]("echo hello")

def f():
    return [
        _word(),
        salt.utils.data.traverse_dict_and_list(__grains__, "os"),
        salt.utils.dictupdate.merge({"os": "?"}, __grains__, "recurse")["os"],
        __utils__["stringutils.camel_to_snake_case"]("CamelCase"),
    ]
`,
    });
    expect(pillarOf(await site.compile(GRAINS))).toEqual({ x: ["hello", "Debian", "Debian", "camel_case"] });
    expect(await pillarFromSalt(site)).toEqual({ x: ["hello", "Debian", "Debian", "camel_case"] });
  });

  it.each([
    ["salt['cmd.run_all']('true')", "function-not-allowed"],
    ["salt['test.nope']()", "unknown-function"],
    ["salt['cmd.run']('true', cwd='hunter' ~ 2)", "python-failed"],
  ])("fails %s with %s, at the template's line", async (call, code) => {
    const error = errorOf(
      await allowing(["cmd.run", "test.*"], { "pillar/a.sls": `\nx: {{ ${call} }}` }).compile(GRAINS),
    );
    expect(error).toMatchObject({ code, file: "a.sls", line: 2 });
    expect(error.message).not.toContain("hunter2");
  });
});
