// Opens what each release has stored. If this fails, mend the code or migrate the data: never the dump.
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { loadSetup } from "../../src/pipeline/setup.js";
import { Cipher } from "../../src/store/encryption/cipher.js";
import { FORMAT } from "../../src/store/keys.js";
import { scratch } from "../sources/scratch.js";
import { jsonLines } from "../support/cli.js";
import { useRedis } from "../support/redis.js";
import { loadCommands } from "./commands.mjs";
import { STORE_KEYS, StoredSite } from "./site.mjs";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const FORMATS = readdirSync(HERE).filter((name) => name.startsWith("format-"));
const WEB1 =
  '"ratio": 1.0, "big": 12345678901234567890, "10": "ten", "bytes": "\\\\xff\\u0000", "name": "Zo\\u00eb", "port": ';
const redis = useRedis();

test("this version's format has a dump", () => {
  expect(FORMATS).toContain(`format-${FORMAT}`);
});

describe.each(FORMATS.flatMap((format) => Object.keys(STORE_KEYS).map((kind) => [format, kind])))(
  "%s, %s",
  (format, kind) => {
    const dump = join(HERE, format, kind);
    const read = (name: string) => readFileSync(join(dump, name), "utf8");

    /**
     * The config's digest covers its path and the release, so to this program the dump's is another, as after
     * an upgrade. `asOurs` puts ours in its place, so that the next run relies on what is stored.
     */
    async function open({ asOurs }) {
      const site = new StoredSite(scratch(), redis.url, STORE_KEYS[kind]);
      site.git(["fast-import", "--quiet"], read("repository.fast-import"));
      site.git(["reset", "--quiet", "--hard"]);
      cpSync(join(dump, "data"), site.dataDir, { recursive: true });
      onTestFinished(() => redis.client.flushall());
      const commands = read("redis.jsonl");
      const [, theirs] = /"pillarline:meta","identity","(.+?)"/.exec(commands);
      await loadCommands(
        redis.client,
        asOurs
          ? commands.replaceAll(theirs, loadSetup(site.config, new Cipher(STORE_KEYS[kind])).configDigest)
          : commands,
      );
      return site;
    }

    const statusOf = (site, name: string) =>
      site.read("status --format json")[0].environments.find(({ pillarenv }) => pillarenv === name);
    const web1 = (site, ...flags: string[]) => site.run("get", "web1", "--format", "jsonl", ...flags);

    test("reads as it did, and takes a push on top", async () => {
      const site = await open({ asOurs: true });
      for (const [command, printed] of jsonLines(read("printed.jsonl")))
        expect(site.read(command), command).toMatchObject(printed);
      expect(web1(site)).toContain(`${WEB1}8080, "load": 1.5}`);
      expect(site.read("get * --format jsonl")).toMatchObject([
        { minion: "broken", errors: [{ file: "hosts/broken.sls", line: 1 }] },
        { minion: "db*é", ok: true },
        { minion: "late", lastGood: { errors: [{ code: "invalid-yaml" }] } },
        { minion: "web1", ok: true },
      ]);
      expect(site.run("reproduce", "--minion", "broken", "--config", "master.yml")).toContain(
        "rack: {{ grains.rack }}",
      );

      const packs = () =>
        readdirSync(site.dataDir, { recursive: true }).filter((name) => String(name).endsWith(".pack"));
      const before = packs();
      site.commit("master", "Move the port", { "web.sls": "port: 9090\n" });
      site.sync();
      expect(web1(site)).toContain(`${WEB1}9090}`);
      expect(statusOf(site, null)).toMatchObject({ recompiled: 1, compiled: 2, failed: 2, stale: null });
      expect(packs()).toEqual(expect.arrayContaining(before));

      site.run("rollback", "--config", "master.yml", "--data-dir", "data");
      site.run("unpin", "--pillarenv", "pinned");
      site.run("release", "--pillarenv", "held", "--run", String(statusOf(site, "held").held.run));
      site.sync();
      expect(web1(site)).toContain(`${WEB1}8080`);
      expect(web1(site, "--pillarenv", "pinned")).toContain(`${WEB1}81}`);
      expect(web1(site, "--pillarenv", "held")).toContain('"pillar": {}');
    });

    test("has a data folder that gives an emptied Redis its pin back", async () => {
      const site = await open({ asOurs: false });
      await redis.client.flushall();
      site.sync();
      expect(web1(site, "--pillarenv", "pinned")).toContain(`${WEB1}80,`);
    });

    test("keeps its pillars, its pin and its hold through an upgrade", async () => {
      const site = await open({ asOurs: false });
      const pillars = () =>
        [[], ["--pillarenv", "pinned"], ["--pillarenv", "held"]].map(
          (flags) => JSON.parse(web1(site, ...flags)).pillar,
        );
      const before = pillars();
      site.sync();
      expect(pillars()).toEqual(before);
      expect(statusOf(site, null)).toMatchObject({ recompiled: 4, stale: null });
      expect(statusOf(site, "pinned").pin).toMatchObject({ actor: "ada@salt", reason: "wrong port" });
      expect(statusOf(site, "held").stale).toContain("brake");
      const history = site.read("history web1 port --config master.yml --data-dir data --format jsonl");
      // The runs of format 1 did not record what they changed.
      expect(history.map(({ change }) => change)).toContain(format === "format-1" ? "unknown" : "changed");
    });
  },
);
