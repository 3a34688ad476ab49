// node test/stored/make.mjs: after a build, writes the dumps of this version's format. Never remake a released one.
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Redis } from "ioredis";
import { FORMAT } from "../../dist/src/store/keys.js";
import { startPrivateRedis } from "../../dist/src/pipeline/private-redis/server.js";
import { saveCommands } from "./commands.mjs";
import { STORE_KEYS, StoredSite } from "./site.mjs";

/** A release's mark covers the config's digest, which differs wherever the dump is opened. */
const withoutMark = (key, value) => (key === "release" ? undefined : value);

const READINGS = [
  "get * --format jsonl",
  "get web1 --pillarenv pinned --format jsonl",
  "status --format json",
  "failures --format jsonl",
  "failures --history --format jsonl",
  "runs --format json",
  "events --format jsonl",
  "inventory list --format json",
  "token list --format json",
];

const TREE = {
  "top.sls":
    "{{ saltenv }}:\n  '*': [common, 'hosts.{{ grains.id }}', {ignore_missing: true}]\n  'role:web': [{match: grain}, web]\n",
  "common.sls": "ratio: 1.0\nbig: 12345678901234567890\n10: ten\nbytes: !!binary /wA=\nname: Zoë\n",
  "web.sls": "port: 80\nload: {{ grains.load }}\n",
  "hosts/broken.sls": "rack: {{ grains.rack }}\n",
};

/** Leaves a failure, a last good pillar, a past failure, a pin, a hold and tokens. */
function liveThrough(site) {
  site.commit("master", "Describe the fleet", TREE);
  for (const branch of ["pinned", "held"]) site.git(["branch", branch]);
  site.sync();
  site.commit("master", "Break the port", { "web.sls": "port: {{ nope }}\n", "hosts/late.sls": "a: [\n" });
  site.commit("pinned", "Move the port", { "web.sls": "port: 81\n" });
  site.commit("held", "Target nobody", { "top.sls": "held: {nobody: [common]}\n" });
  site.sync();
  site.commit("master", "Mend the port", { "web.sls": "port: 8080\nload: {{ grains.load }}\n" });
  site.run("rollback", "--pillarenv", "pinned", "--reason", "wrong port");
  site.sync();
  site.run("token", "issue", "--role", "viewer");
  site.run("token", "issue", "--minion", "web1");
}

for (const [name, storeKey] of Object.entries(STORE_KEYS)) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "pillarline-dump-")));
  const server = await startPrivateRedis({ dataDir: join(folder, "server") });
  const redis = new Redis(server.url);
  try {
    const site = new StoredSite(folder, server.url, storeKey);
    liveThrough(site);
    // It names this temporary folder.
    await redis.hdel("pillarline:meta", "location");
    const target = fileURLToPath(new URL(`format-${FORMAT}/${name}`, import.meta.url));
    rmSync(target, { recursive: true, force: true });
    mkdirSync(target, { recursive: true });
    cpSync(site.dataDir, join(target, "data"), { recursive: true });
    writeFileSync(join(target, "repository.fast-import"), site.git(["fast-export", "--all"]));
    writeFileSync(join(target, "redis.jsonl"), await saveCommands(redis));
    const printed = READINGS.map(
      (command) => `${JSON.stringify([command, site.read(command)], withoutMark)}\n`,
    );
    writeFileSync(join(target, "printed.jsonl"), printed.join(""));
    console.log(`Wrote ${target}.`);
  } finally {
    redis.disconnect();
    await server.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}
