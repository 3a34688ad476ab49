// Memoised, unmemoised and incrementally published results are always equal, and each kind of read is needed for that.
import { createHmac } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { Compiler } from "../../src/compile/compiler.js";
import { FileReads } from "../../src/compile/files/file-reads.js";
import { FileSpace } from "../../src/compile/files/file-space.js";
import { MinionViews } from "../../src/compile/memo/minion-views.js";
import { Leaf } from "../../src/compile/memo/shared-render.js";
import { CallLog } from "../../src/compile/outside/call-log.js";
import { decodeCall } from "../../src/compile/outside/outside.js";
import { ReadLog } from "../../src/compile/read-log.js";
import { Documents } from "../../src/compile/render/documents.js";
import { SelectionLog } from "../../src/compile/selection-log.js";
import { OnDemand } from "../../src/pipeline/on-demand.js";
import { matchesIncoming, parseInputs } from "../../src/store/record-inputs.js";
import { grainsReadBy, matchesGrains, parseList } from "../../src/store/record.js";
import { readHistory } from "../../src/store/reporting/history.js";
import { encodeValue } from "../../src/values/json/codec.js";
import { asDict, compileFolder } from "../support/compile.js";
import { writeFiles } from "../support/git.js";
import { useRedis } from "../support/redis.js";
import { closeRenderers, RenderPool } from "./in-process.js";
import { contextOf, publish } from "./publish.js";
import { RandomSite } from "./random-site.js";

vi.mock("../../src/pipeline/render/pool.js", () => import("./in-process.js"));

const SEEDS = Number(process.env.PILLARLINE_TEST_SEEDS ?? 10);
const CHANGES = 20;

const redis = useRedis();
afterEach(() => vi.restoreAllMocks());

const causes = (all) =>
  all
    .map((one) => [
      one.code,
      ...[one, ...(one.includedFrom ?? [])].map(({ file, line }) => `${file}:${line}`),
    ])
    .join();
const summary = (result) =>
  (result.ok ? encodeValue(result.pillar) : causes(result.errors)) + causes(result.warnings);
const summaryOfRecord = ({ pillar, errors, warnings }) =>
  (pillar ?? causes(JSON.parse(errors))) + causes(parseList(warnings));
const sorted = (grains) =>
  String(grains === "all" ? grains : grains.filter((name) => name !== "id").toSorted());

/** Makes one random change, and gives the files to write. */
function change(site, folder, minions, masters) {
  if (site.below(5) < 2) {
    const paths = [
      site.fixed[0],
      site.pick(site.fixed),
      site.pick(site.fixed.slice(1, 4)),
      site.pick(site.optional),
    ];
    const present = site.some(paths).filter((path) => existsSync(join(folder, path)));
    return Object.fromEntries(
      present.map((path) => [path, site.retouch(path, readFileSync(join(folder, path), "utf8"))]),
    );
  }
  if (masters && site.below(3) === 0) {
    for (const id of site.some(site.ids)) masters[id] = site.master();
    return {};
  }
  const kind = site.below(10);
  if (kind === 0) return { "master.yml": JSON.stringify(site.config()) };
  if (kind <= 2)
    for (const id of site.some(site.ids))
      minions[id] = { ...minions[id], ...Object.fromEntries(site.some(Object.entries(site.grains()))) };
  if (kind <= 2) return {};
  const path = site.pick(kind <= 5 ? site.fixed : site.optional);
  return { [path]: kind === 9 ? null : site.content(path) };
}

const answerOf = ({ secrets }, call) => JSON.stringify(secrets[decodeCall(call)[1][0]]);

/** As docs/record-format.md has a reader compare a record with its request. */
function fits(record, id, grains, master) {
  const inputs = parseInputs(record);
  const digest = (call) =>
    createHmac("sha256", inputs.key).update(answerOf(master, call)).digest("hex").slice(0, 32);
  return (
    record.status !== "pending" &&
    !inputs?.ask &&
    matchesGrains(record, asDict(grains)) &&
    matchesIncoming(inputs, { id, incomingPillar: asDict(master.pillar) }) &&
    (inputs?.calls ?? []).every(([call, then]) => digest(call) === then)
  );
}

/** The record that a master serves: the stored one if it fits, or else one that is compiled now. */
async function served(context, record, id, grains, master) {
  if (fits(record, id, grains, master)) return record;
  const pool = new RenderPool(context);
  const onDemand = new OnDemand(context, pool, async () => {});
  const inputs = { pillar: JSON.stringify(master.pillar), answers: [] };
  for (;;) {
    const reply = await onDemand.compile({
      minion: { id, grains: JSON.stringify(grains) },
      learn: true,
      inputs,
    });
    if (reply.record) return reply.record;
    inputs.answers.push({ call: reply.needs, result: answerOf(master, reply.needs) });
    inputs.resume = reply.resume;
  }
}

const newTally = () => ({ ok: 0, failed: 0, stored: 0, spared: 0 });

/** Plays one seed, and describes the first time that two ways of compiling disagree. */
async function disagreement(seed, hasInputs, tally = newTally()) {
  const site = new RandomSite(seed, hasInputs);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "pillarline-random-")));
  const minions = Object.fromEntries(site.ids.map((id) => [id, site.grains()]));
  const masters = hasInputs && Object.fromEntries(site.ids.map((id) => [id, site.master()]));
  const inputsOf = (id) =>
    masters && {
      incomingPillar: asDict(masters[id].pillar),
      outside: { answerTo: (call) => answerOf(masters[id], call), otherwise: "master" },
    };
  const paths = [...site.fixed, ...site.some(site.optional)];
  let files = {
    "master.yml": JSON.stringify(site.config()),
    ...Object.fromEntries(paths.map((path) => [path, site.content(path)])),
  };
  let earlier = [];
  try {
    for (let step = 0; step <= CHANGES; step++, files = change(site, folder, minions, masters)) {
      writeFiles(folder, files);
      const records = await publish(redis, folder, minions);
      const [{ recompiled }] = await readHistory(redis.store, ":");
      // Every minion reads these two.
      if (site.fixed.slice(0, 2).some((path) => path in files)) tally.spared += site.ids.length - recompiled;
      const memoised = await compileFolder(folder, { minions, inputsOf });
      for (const [n, plain] of (
        await compileFolder(folder, { minions, inputsOf, memoise: false })
      ).entries()) {
        tally[plain.ok ? "ok" : "failed"]++;
        // An adapter serves a record for as long as the grains in it match the minion's.
        const id = plain.minion;
        const isServed =
          !masters && Object.keys(files).length === 0 && matchesGrains(earlier[n], asDict(minions[id]));
        const record = masters
          ? await served(contextOf(redis, folder), records[n], id, minions[id], masters[id])
          : records[n];
        if (record === records[n] && parseInputs(record)?.calls) tally.stored++;
        const stored = [record, ...(isServed ? [earlier[n]] : [])];
        const got = [summary(memoised[n]), ...stored.map(summaryOfRecord)];
        if (got.some((other) => other !== summary(plain)))
          return { seed, step, minion: plain.minion, want: summary(plain), got };
        if (!masters && sorted(grainsReadBy(record)) !== sorted(plain.reads.grains))
          return { seed, step, minion: plain.minion, want: plain.reads.grains, got: record.grains };
      }
      earlier = records;
    }
    return undefined;
  } finally {
    closeRenderers();
    rmSync(folder, { recursive: true });
    await redis.client.flushall();
  }
}

test.each([false, true])(
  "memoised, unmemoised and incrementally published results are equal (inputs: %s)",
  async (hasInputs) => {
    const tally = newTally();
    for (let seed = 1; seed <= (hasInputs ? SEEDS / 2 : SEEDS); seed++)
      expect(await disagreement(seed, hasInputs, tally)).toBeUndefined();
    expect(tally.ok).toBeGreaterThan(tally.failed * 4);
    expect(tally.failed).toBeGreaterThan(0);
    expect(tally.spared).toBeGreaterThan(SEEDS);
    // Otherwise a service that always compiled on demand would pass.
    expect(tally.stored > tally.ok / 10).toBe(hasInputs);
  },
  600_000,
);

/** Replaces a method by one that may call it. */
function wrap(owner, method, around) {
  const original = owner.prototype[method];
  vi.spyOn(owner.prototype, method).mockImplementation(function (...args) {
    return around((...given) => original.apply(this, given), ...args);
  });
}

const NOWHERE = { noteFileReads() {} };
const dropReads = (kind) =>
  wrap(FileReads, "add", (add, groups, reads) =>
    add(
      groups,
      reads.filter((read) => !read.startsWith(kind)),
    ),
  );
const dropAbsences = () =>
  wrap(FileSpace, "find", (find, path, log) => find(path, find(path, NOWHERE) ? log : NOWHERE));
const dropProbes = (name) =>
  wrap(MinionViews, "noteRead", (note, view, key) => view === name || note(view, key));
const dropFromRecord = (fields, applies = () => true) =>
  wrap(ReadLog, "record", (record) => {
    const reads = record();
    return applies(reads) && reads.calls.outside?.chance ? { ...reads, ...fields } : reads;
  });
function dropAnswerProbes() {
  vi.spyOn(ReadLog.prototype, "noteAnswer").mockImplementation(function (answer) {
    this.calls.add(answer);
  });
  vi.spyOn(CallLog.prototype, "wouldRepeat").mockReturnValue(true);
}

test.each([
  ["a file's content", () => dropReads("file")],
  ["a file's absence", dropAbsences],
  ["a listing", () => dropReads("listing")],
  ["a search by name", () => dropReads("name")],
  ["the grains in a record", () => wrap(ReadLog, "noteGrainRead", () => {})],
  [
    "the minion's id",
    () =>
      vi.spyOn(MinionViews.prototype, "minionId").mockImplementation(function () {
        return this.minion.id;
      }),
  ],
  ...["grains", "functionGrains", "opts", "pillar", "functionPillar", "stack"].map((view) => [
    view,
    () => dropProbes(view),
  ]),
  ["a template's changes", () => wrap(MinionViews, "settle", (settle) => settle() && false)],
  [
    "the answers in a record",
    () => dropFromRecord({ calls: { made: [], bySalt: [] } }, ({ calls }) => calls.needed === undefined),
    true,
  ],
  ["the incoming pillar in a record", () => dropFromRecord({ incoming: [] }), true],
  ["the answers in the memo", () => dropAnswerProbes(), true],
])(
  "they differ when the reads of %s are left out",
  async (_kind, leaveOut, hasInputs = false) => {
    leaveOut();
    let found;
    for (let seed = 1; seed <= 25 && !found; seed++) found = await disagreement(seed, hasInputs);
    expect(found).toBeDefined();
  },
  600_000,
);

/** Has a method see its object with these fields. */
function override(owner, method, fieldsOf) {
  const original = owner.prototype[method];
  vi.spyOn(owner.prototype, method).mockImplementation(function (...args) {
    return original.apply(Object.assign(Object.create(this), fieldsOf(this)), args);
  });
}

test.each([
  [
    "a render's digest lacks its data",
    () => override(Leaf, "describe", () => ({ describer: { digestOf: () => "" } })),
  ],
  [
    "a render's digest lacks the values that it read",
    () => override(Leaf, "describe", () => ({ probes: [] })),
  ],
  [
    "a render for one minion counts as shared",
    () =>
      wrap(
        FileReads,
        "uses",
        (uses) => new Map([...uses()].map(([read, use]) => [read, use ?? { digest: () => "" }])),
      ),
  ],
  ["a selection lacks its names", () => override(SelectionLog, "noteSelected", () => ({ outcomes: [] }))],
  ["a selection lacks its grains", () => override(SelectionLog, "describe", () => ({ grains: new Set() }))],
  [
    "a selection counts with ext_pillar_first",
    () => wrap(Compiler, "selectionOf", (_own, { selection }) => selection.describe()),
  ],
  [
    "the memo keeps what a push has touched",
    () => wrap(Documents, "inherit", (inherit, earlier) => inherit(earlier, () => false, 0)),
  ],
])(
  "they differ when %s",
  async (_fault, makeUnsound) => {
    makeUnsound();
    let found;
    for (let seed = 1; seed <= 25 && !found; seed++) found = await disagreement(seed, false);
    expect(found).toBeDefined();
  },
  600_000,
);
