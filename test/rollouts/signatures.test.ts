import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { EMPTY, type Fleet, fleetOf, TOP, version } from "../gate/fleet.js";
import { writeFiles } from "../support/git.js";
import { lacks } from "../support/programs.js";
import { useRedis } from "../support/redis.js";
import { atStage, CANARY, order, versions } from "./support.js";

const redis = useRedis();

const run = (program: string, args: string[], input?: string) =>
  execFileSync(program, args, { encoding: "utf8", stdio: "pipe", input });

/** Each gives the setting that lists every key but `unlisted`, and git's options for signing with one. */
const KINDS = {
  "ssh-keygen"({ folder }: Fleet) {
    const listed = (name: string, options = "") => {
      run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", join(folder, name)]);
      return `${name}@example.com ${options} ${readFileSync(join(folder, `${name}.pub`), "utf8")}`;
    };
    listed("unlisted");
    // Taking a key off the list is how ssh revokes it.
    listed("revoked");
    writeFileSync(join(folder, "signers"), listed("good") + listed("expired", 'valid-before="20200601"'));
    return {
      git: { allowed_signers: "signers" },
      as: (name: string) => ["-c", "gpg.format=ssh", "-c", `user.signingkey=${join(folder, name)}`],
    };
  },
  gpg({ folder }: Fleet) {
    const home = join(folder, "gpg");
    mkdirSync(home, { mode: 0o700 });
    onTestFinished(() => void run("gpgconf", ["--homedir", home, "--kill", "all"]));
    const then = ["--homedir", home, "--batch", "--faked-system-time", "20200101T000000!"];
    const gpg = (args: string[], input?: string) => run("gpg", [...then, ...args], input);
    for (const name of ["good", "unlisted", "revoked", "expired"])
      gpg([
        "--passphrase",
        "",
        "--quick-generate-key",
        name,
        "ed25519",
        "sign",
        name === "expired" ? "1y" : "never",
      ]);
    const [, print] = /^fpr:+(\w+)/m.exec(gpg(["--with-colons", "--list-keys", "revoked"]));
    const revocation = readFileSync(join(home, "openpgp-revocs.d", `${print}.rev`), "utf8").replace(
      ":-----",
      "-----",
    );
    writeFileSync(
      join(folder, "keys.asc"),
      gpg(["--armor", "--export", "good", "revoked", "expired"]) + revocation,
    );
    writeFileSync(join(folder, "gpg.sh"), `#!/bin/sh\nexec gpg ${then.join(" ")} "$@"\n`, { mode: 0o755 });
    return {
      git: { signing_keys: "keys.asc" },
      as: (name: string) => ["-c", `gpg.program=${join(folder, "gpg.sh")}`, "-c", `user.signingkey=${name}`],
    };
  },
};

describe.each(Object.entries(KINDS))("signatures of %s", (program, makeKeys) => {
  function signedFleet(ref = "master") {
    const fleet = fleetOf(redis, 2, { "top.sls": TOP.replace("base", "{{ saltenv }}") });
    const { git, as } = makeKeys(fleet);
    const { repo } = fleet;
    const requireSignatures = (settings = {}) => {
      fleet.configure({
        ext_pillar: [{ git: [{ [`${ref} ${repo.url}`]: [{ env: "base" }] }] }],
        pillarline: { git, ...settings },
      });
      return git;
    };
    const commit = (common: string, key?: string) => {
      writeFiles(repo.path, { "common.sls": common });
      // As old as the expired key was good, since whoever has that key chooses the date.
      const flags = [
        "--all",
        "--allow-empty",
        "--date=2020-01-02T00:00:00Z",
        "--message",
        "Chänge\n\ngpgsig in the text",
      ];
      repo.git(...(key ? as(key) : []), "commit", ...flags, ...(key ? ["--gpg-sign"] : []));
      return repo.git("rev-parse", "HEAD");
    };
    const refused = async (id: string, words: RegExp) => {
      await fleet.webhook();
      const { stale } = await fleet.until("a refusal", (status) => status.stale?.includes(id.slice(0, 7)));
      expect(stale).toMatch(words);
    };
    return { fleet, as, commit, refused, requireSignatures };
  }

  it.skipIf(lacks(program))("lets out only what a listed key has signed, whatever is ordered", async () => {
    const { fleet, commit, refused, requireSignatures } = signedFleet();
    const { repo } = fleet;
    requireSignatures();
    commit(version(2), "good");
    await fleet.open();
    await refused(commit(version(3), "unlisted"), /not listed/);
    await refused(commit(version(3), "expired"), /expired/);
    await refused(commit(version(3), "revoked"), /revoked|not listed/);

    const signed = repo.git("cat-file", "commit", commit(version(4), "good"));
    writeFileSync(join(fleet.folder, "altered"), `${signed.replace("Chänge", "Change")}\n`);
    const altered = repo.git("hash-object", "-t", "commit", "-w", join(fleet.folder, "altered"));
    repo.reset("master", altered);
    await refused(altered, /does not match its signature/);
    const unsigned = commit(version(3));
    await refused(unsigned, /is not signed/);

    expect((await fleet.run("release")).code).toBe(1);
    expect(await fleet.run("pin", unsigned)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not signed"),
    });
    expect((await fleet.api(`diff?to=${unsigned}`)).status).toBe(409);
    expect((await fleet.ask(1, { grains: { n: 7 } })).pillar).toEqual({ version: 2, number: 7 });
    expect(await versions(fleet)).toEqual([2, 2]);

    const good = commit(version(5), "good");
    await fleet.webhook();
    await fleet.fresh(good);
    await order(fleet, "rollback");
    expect(await versions(fleet)).toEqual([2, 2]);
  });

  it.skipIf(lacks(program))("takes a signed tag of a commit that is not", async () => {
    const { fleet, as, commit, refused, requireSignatures } = signedFleet("live");
    const tag = (key: string) =>
      fleet.repo.git(...as(key), "tag", "--force", "--sign", "--message", "Live", "live");
    requireSignatures();
    tag("good");
    await fleet.open();
    const next = commit(version(2));
    tag("unlisted");
    await refused(next, /its tag live is signed by a key that is not listed/);
    tag("good");
    await fleet.webhook();
    await fleet.fresh(next);
  });

  it.skipIf(lacks(program))("takes a rollout no further once its key is off the list", async () => {
    const { fleet, commit, requireSignatures } = signedFleet();
    const git = requireSignatures({ rollout: [CANARY] });
    commit(version(1), "good");
    await fleet.open();
    const staged = commit(version(2), "good");
    await fleet.webhook();
    await atStage(fleet, 1, staged);
    for (const file of Object.values<string>(git)) writeFileSync(resolve(fleet.folder, file), "");
    await fleet.webhook();
    await fleet.until("a refusal", ({ stale }) => stale);
    expect((await fleet.run("promote")).code).toBe(1);
    expect(await versions(fleet)).toEqual([2, 1]);
    await order(fleet, "abort");
    expect(await versions(fleet)).toEqual([1, 1]);
  });

  it.skipIf(lacks(program))("lets no order out that is from before they were asked for", async () => {
    const { fleet, commit, refused, requireSignatures } = signedFleet();
    await fleet.open();
    await fleet.fresh(await fleet.send(version(2)));
    await fleet.held(await fleet.send(EMPTY));
    requireSignatures();
    await refused(commit(EMPTY), /is not signed/);
    expect((await fleet.run("release")).code).toBe(1);
    expect(await fleet.run("rollback", "--run", "1")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not signed"),
    });
    expect(await versions(fleet)).toEqual([2, 2]);
  });
});
