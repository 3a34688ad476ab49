import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { PlaintextKeeper } from "../../src/bridges/plaintexts.js";
import { Site } from "../pipeline/site.js";
import { runCli } from "../support/cli.js";
import { dumpRedis } from "../support/dump.js";
import { lacks } from "../support/programs.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";
import { Keyring } from "./keyring.js";

describe("the keeper", () => {
  /** Gives a way to say something on a socket of its own, and get all the answers. */
  async function serve(keeper: PlaintextKeeper) {
    const server = createServer((socket) => keeper.serve(socket)).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close());
    return (words: string) => text(connect((server.address() as AddressInfo).port, "127.0.0.1").end(words));
  }

  it("keeps nothing of a line that was cut short", async () => {
    const say = await serve(new PlaintextKeeper());
    await say("k whole QUJD\nk cut QUJD");
    expect(await say("k whole\nk cut\n")).toBe("QUJD\n\n");
  });

  it("forgets everything under another keyring", async () => {
    const say = await serve(new PlaintextKeeper());
    expect(await say("old a QUJD\nold a\nnew a\nold a\n")).toBe("QUJD\n\n\n");
  });

  it("drops the least recently used beyond its bound", async () => {
    const say = await serve(new PlaintextKeeper(8000));
    const big = "QUJD".repeat(1000);
    await say(`k a ${big}\nk b ${big}\nk a\nk c ${big}\n`);
    expect(await say("k a\nk b\nk c\n")).toBe(`${big}\n\n${big}\n`);
  });
});

describe.skipIf(lacks("gpg", "git") || process.platform !== "linux")("serve", () => {
  const redis = useRedis();
  const SECRET = "correct-horse-battery";

  it("decrypts a message once for all its render processes, until the keyring changes", async () => {
    const keyring = new Keyring();
    const site = new Site(redis, { gpg_keydir: keyring.folder });
    onTestFinished(() => site.close().then(() => keyring.remove()));
    const [bin, tally] = [join(site.folder, "bin"), join(site.folder, "tally")];
    const gpg = execFileSync("sh", ["-c", "command -v gpg"], { encoding: "utf8" }).trim();
    mkdirSync(bin);
    writeFileSync(join(bin, "gpg"), `#!/bin/sh\nprintf . >> '${tally}'\nexec '${gpg}' "$@"\n`, {
      mode: 0o755,
    });
    const storeKey = (await runCli(["key", "new"])).stdout.trim();
    site.variables = { PATH: `${bin}:${process.env.PATH}`, PILLARLINE_STORE_KEY: storeKey };
    // Longer than one read of the socket.
    const plaintext = `${SECRET} é\n`.repeat(10_000).trim();
    const common = `#!yaml|gpg\npassword: ${JSON.stringify(keyring.encrypt(plaintext))}\n`;
    const published = (commit: string) =>
      waitFor("the push", async () =>
        (await site.api("status")).body.environments[0].commits.includes(commit),
      );
    const ask = async (minion: string) =>
      (await site.api("compile", { body: { minion, grains: "{}", learn: false } })).body.record;

    const first = site.repo.commit({ "common.sls": common });
    const serving = await site.serve();
    await published(first);
    expect(statSync(tally).size).toBe(1);

    const { pid } = serving.child;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
    expect(children).not.toEqual([]);
    for (const child of children) process.kill(Number(child), "SIGKILL");
    const second = site.repo.commit({ "common.sls": `${common}edited: true\n` });
    await site.webhook();
    await published(second);
    for (const { pillar } of await Promise.all(["new1", "new2", "new3"].map(ask)))
      expect(JSON.parse(pillar)).toEqual({ password: plaintext, edited: true });
    expect(statSync(tally).size).toBe(1);

    const files = readdirSync(site.folder, { recursive: true, encoding: "utf8" })
      .map((name) => join(site.folder, name))
      .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
    const written = [
      await dumpRedis(redis.client),
      serving.output.stderr,
      ...files.map((path) => readFileSync(path)),
    ];
    expect(written.filter((content) => content.includes(SECRET))).toEqual([]);

    rmSync(join(keyring.folder, "private-keys-v1.d"), { recursive: true });
    expect(await ask("new4")).toMatchObject({
      status: "failed",
      errors: expect.stringContaining("decrypt-failed"),
    });
  });
});
