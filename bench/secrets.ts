// How often gpg runs for secrets that have not changed.
import { execFileSync } from "node:child_process";
import { readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { printInventory, type StoredMinion } from "../src/store/inventory.js";
import { Keyring } from "../test/bridges/keyring.js";
import { ask } from "./ask.js";
import { atMost, figure, report } from "./report.js";
import { type Service, withServiceOn } from "./served-fleet.js";
import { emptyFolder, type Settings, writeFile } from "./setup.js";

const MOST_SECRETS = 1000;
const ASKING = 100;

const secretOf = (id: string) => `the password of ${id}`;
const fileOf = (id: string) => `secrets/${id}.sls`;

export async function secrets(settings: Settings): Promise<void> {
  const minions = Array.from({ length: Math.min(settings.minions, MOST_SECRETS) }, (_, n) => ({
    id: `host${n}`,
    grains: `{"id": "host${n}"}`,
  }));
  const keyring = new Keyring();
  const { PATH } = process.env;
  try {
    const source = writeSource(minions, keyring);
    const counter = countingGpg();
    process.env.PATH = `${counter.folder}${delimiter}${PATH}`;
    await withServiceOn(source, minions.length, (service) => {
      symlinkSync(keyring.folder, join(service.folder, "gpgkeys"));
      return measure(service, minions, counter.count);
    });
  } finally {
    process.env.PATH = PATH;
    keyring.remove();
  }
}

async function measure(
  service: Service,
  minions: readonly StoredMinion[],
  count: () => number,
): Promise<void> {
  const cold = await service.start();
  if (count() < minions.length) throw new Error("some decryptions were not counted");
  report(
    `A cold start with ${figure(minions.length)} gpg secrets`,
    `${figure(count())} decryptions in ${figure(cold)} s`,
  );
  const again = async (what: string, work: () => Promise<unknown>) => {
    const [before, started] = [count(), performance.now()];
    await work();
    const [decryptions, seconds] = [count() - before, (performance.now() - started) / 1000];
    report(`… then ${what}`, `${figure(decryptions)} in ${figure(seconds)} s`, atMost(decryptions, 0));
  };
  const toEveryone = async (push: Promise<{ recompiled: number }>) => {
    if ((await push).recompiled !== minions.length) throw new Error("the push did not recompile everyone");
  };

  await again("a push of a file that everyone reads", () => toEveryone(service.push("common.sls", 1)));
  const edits = minions.map(({ id }) => [fileOf(id), `${service.read(fileOf(id))}owner: ops\n`] as const);
  await again("a push of the files that hold them", () =>
    toEveryone(service.pushFiles(Object.fromEntries(edits))),
  );
  const asking = minions.filter((_minion, n) => n % Math.ceil(minions.length / ASKING) === 0);
  await again(`${asking.length} compiles on demand`, () =>
    Promise.all(
      asking.map(async (minion) => {
        if (!(await ask(service, minion))?.includes(secretOf(minion.id)))
          throw new Error(`${minion.id} did not get its secret`);
      }),
    ),
  );
  for (const pid of service.renderProcesses()) process.kill(pid, "SIGKILL");
  await again("a push to new render processes", () => toEveryone(service.push("common.sls", 1)));
}

function writeSource(minions: readonly StoredMinion[], keyring: Keyring): string {
  const [source, clear] = [emptyFolder("secrets"), emptyFolder("plaintexts")];
  for (const { id } of minions) writeFileSync(join(clear, id), secretOf(id));
  const files = minions.map(({ id }) => join(clear, id));
  keyring.gpg(["--armor", "--recipient", "pillar@example.com", "--multifile", "--encrypt", ...files]);
  for (const { id } of minions) {
    const message = JSON.stringify(readFileSync(join(clear, `${id}.asc`), "utf8"));
    writeFile(join(source, "pillar", fileOf(id)), `#!yaml|gpg\npassword: ${message}\n`);
  }
  writeFile(join(source, "pillar/top.sls"), "base:\n  '*':\n    - common\n    - secrets.{{ grains.id }}\n");
  writeFile(join(source, "pillar/common.sls"), "revision: 0\n");
  writeFile(join(source, "minions.json"), printInventory(minions));
  return source;
}

/** A folder for the PATH, whose `gpg` notes each run with a byte and then becomes the real one. */
function countingGpg(): { folder: string; count: () => number } {
  const folder = emptyFolder("counting-gpg");
  const tally = join(folder, "tally");
  const real = execFileSync("sh", ["-c", "command -v gpg"], { encoding: "utf8" }).trim();
  writeFileSync(tally, "");
  writeFileSync(join(folder, "gpg"), `#!/bin/sh\nprintf . >> '${tally}'\nexec '${real}' "$@"\n`, {
    mode: 0o755,
  });
  return { folder, count: () => statSync(tally).size };
}
