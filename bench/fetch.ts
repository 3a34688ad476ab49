// What a repository's history and its large files add to the cost of fetching it.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { cpSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { median, time } from "./measure.js";
import { atMost, figure, report } from "./report.js";
import { type Service, withService } from "./served-fleet.js";
import { ONE_HOST } from "./service.js";
import { emptyFolder, flagsFor, PILLARLINE, type Settings, TWO_CORES } from "./setup.js";

const COMMITS = 5000;
const PUSHES = 200;
const DELETED_BYTES = 100e6;
const OUTSIDE_BYTES = 200e6;
const PROBE_MILLISECONDS = 20;

type Costs = Record<"compile" | "serve", Record<"cpuSeconds" | "megabytes", number>>;
type Serve = <T>(work: (service: Service) => Promise<T>) => Promise<T>;

export async function fetching({ minions, seed, repeats }: Settings): Promise<void> {
  // A small fleet, so that compiling does not hide the fetch.
  const serve: Serve = (work) => withService(minions / 10, seed, work);
  const history = emptyFolder("history");
  await serve(async ({ repository }) => {
    addHistory(repository);
    renameSync(join(repository, ".git"), history);
  });
  const serveOld: Serve = (work) =>
    serve((service) => {
      rmSync(join(service.repository, ".git"), { recursive: true });
      cpSync(history, join(service.repository, ".git"), { recursive: true });
      return work(service);
    });

  await firstFetch(serve, serveOld, repeats);
  await serveOld(manyPushes);
  rmSync(history, { recursive: true });
  await serve((service) => largeFile(service, "compressible", Buffer.alloc(OUTSIDE_BYTES, "a line\n")));
  await serve((service) => largeFile(service, "random", randomBytes(OUTSIDE_BYTES)));
}

async function firstFetch(serve: Serve, serveOld: Serve, repeats: number): Promise<void> {
  const measure = async (service: Service): Promise<Costs> => {
    const { folder, inventory } = service;
    const command = [...TWO_CORES, ...PILLARLINE, "compile", ...flagsFor(folder, inventory)];
    const compile = time(command, join(folder, "compiled.jsonl"));
    await service.start();
    return { compile, serve: { cpuSeconds: service.cpuSeconds(), megabytes: service.peakMegabytes() } };
  };
  const runs: Record<"young" | "old", Costs>[] = [];
  for (let count = 0; count < repeats; count++)
    runs.push({ young: await serve(measure), old: await serveOld(measure) });
  for (const command of ["compile", "serve"] as const) {
    const [cpu, memory] = (["cpuSeconds", "megabytes"] as const).map((cost) =>
      median(
        runs.map(({ young, old }) => old[command][cost] / young[command][cost]),
        Number,
      ),
    ) as [number, number];
    report(
      `A first \`${command}\` with ${figure(COMMITS)} commits and a deleted 100 MB file, against no history`,
      `${figure(cpu)} times the CPU, ${figure(memory)} times the memory`,
      atMost(Math.max(cpu, memory), 1.5),
    );
  }
}

async function manyPushes(service: Service): Promise<void> {
  await service.start();
  // The first push also starts what a cold start has no need of.
  await service.push(ONE_HOST, 1);
  const seconds: number[] = [];
  const wait = await longestWait(service, async () => {
    while (seconds.length < PUSHES) seconds.push((await service.push(ONE_HOST, 1)).seconds);
  });
  const [usual, slowest] = [median(seconds, Number), Math.max(...seconds)];
  report(
    `The slowest of ${PUSHES} one-host pushes to that repository`,
    `${figure(slowest)} s, ${figure(slowest / usual)} times the median`,
    atMost(slowest / usual, 3),
  );
  report("… and the longest wait for HTTP meanwhile", `${figure(wait)} ms`, atMost(wait, 200));
}

/** In milliseconds. A commit blocks this process, so a probe that one overlaps counts that time too. */
async function longestWait(service: Service, work: () => Promise<void>): Promise<number> {
  let longest = 0;
  const working = work().then(() => true);
  while (!(await Promise.race([working, sleep(PROBE_MILLISECONDS)]))) {
    const started = performance.now();
    await (await fetch(`${service.adapterOptions.api_url}/healthz`)).arrayBuffer();
    longest = Math.max(longest, performance.now() - started);
  }
  return longest;
}

/** git offers no `filter` unless it is told to, so the file does arrive. */
async function largeFile(service: Service, kind: string, content: Buffer): Promise<void> {
  const { repository, folder } = service;
  const [tree, head] = [
    git(repository, ["rev-parse", "HEAD^{tree}"]),
    git(repository, ["rev-parse", "HEAD"]),
  ];
  importCommits(repository, [
    commit(`from ${head}\ndeleteall\nM 040000 ${tree} pillar\n`),
    ...file("large.bin", content),
  ]);
  const remote = { [`master ${pathToFileURL(repository).href}`]: [{ root: "pillar" }] };
  writeFileSync(join(folder, "master.yml"), JSON.stringify({ ext_pillar: [{ git: [remote] }] }));
  await service.start();
  report(
    `The largest process of \`serve\`, with a ${kind} 200 MB file outside \`root\``,
    `${figure(service.peakMegabytes())} MB`,
    atMost(service.peakMegabytes(), 512),
  );
}

/** It ends with the files that it began with. */
function addHistory(repository: string): void {
  const [tree, head] = [
    git(repository, ["rev-parse", "HEAD^{tree}"]),
    git(repository, ["rev-parse", "HEAD"]),
  ];
  const hosts = readdirSync(join(repository, "hosts"));
  const edits = Array.from({ length: COMMITS - 4 }, (_, n) => [
    commit(""),
    ...file(`hosts/${hosts[n % hosts.length]}`, Buffer.from(`revision: ${n}\n`)),
  ]);
  importCommits(repository, [
    commit(`from ${head}\n`),
    ...file("deleted.bin", randomBytes(DELETED_BYTES)),
    commit("D deleted.bin\n"),
    ...edits.flat(),
    commit(`M 040000 ${tree} ""\n`),
  ]);
}

function commit(changes: string): Buffer {
  const committer = "committer Bench <bench@example.com> 1700000000 +0000";
  return Buffer.from(`commit refs/heads/master\n${committer}\ndata 7\nChange\n${changes}`);
}

function file(path: string, content: Buffer): Buffer[] {
  return [Buffer.from(`M 100644 inline ${path}\ndata ${content.length}\n`), content, Buffer.from("\n")];
}

function importCommits(repository: string, stream: readonly Buffer[]): void {
  const settings = ["-c", "pack.compression=1", "-c", "fastimport.unpackLimit=0"];
  git(repository, [...settings, "fast-import", "--quiet"], Buffer.concat(stream));
}

function git(cwd: string, args: readonly string[], input?: Buffer): string {
  return execFileSync("git", args, { cwd, input, encoding: "utf8" }).trim();
}
