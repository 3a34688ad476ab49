// What the service says of its past is what happened then.
import { describe, expect, it } from "vitest";
import { fleetOf, minions, TOP, version } from "../gate/fleet.js";
import { jsonLines } from "../support/cli.js";
import { writeFiles } from "../support/git.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";

const redis = useRedis();

async function opened(size: number, files = {}) {
  const fleet = fleetOf(redis, size, files);
  await fleet.open();
  const look = async (path: string) => (await fleet.api(path)).body;
  const diffOf = ({ run }, more = "") => look(`runs/${run}/diff?reveal=true${more}`);
  const nextRun = (cause: string) =>
    waitFor(`a run for the ${cause}`, async () => (await fleet.runs()).find((run) => run.cause === cause));
  return Object.assign(fleet, { look, diffOf, nextRun });
}
const summary = ({ groups }) =>
  groups.map(({ status, minions, changes }) => [
    status,
    minions,
    changes.map(({ key, after }) => [key, after]),
  ]);

describe("the diff of a run", () => {
  it("finds the one minion that a new target changes, however small the sample", async () => {
    const fleet = await opened(300);
    const run = await fleet.push({ "top.sls": `${TOP}  m177: [unread]\n` });
    const diff = await fleet.diffOf(run, "&limit=3");
    expect([run.changed, diff.coverage.complete, summary(diff)]).toEqual([
      1,
      true,
      [["changed", ["m177"], [["a", 1]]]],
    ]);
  });

  it("stays as it was after a grain changes, and shows what the grain did", async () => {
    const fleet = await opened(3);
    const push = await fleet.push({
      "common.sls": `${version(1)}{% if grains.n == 1 %}first: true{% endif %}\n`,
    });
    fleet.list(minions(3, (n) => ({ n: [1, 0, 2][n] })));
    const grains = await fleet.nextRun("inventory");
    expect(summary(await fleet.diffOf(push))).toEqual([["changed", ["m1"], [["first", true]]]]);
    expect((await fleet.diffOf(grains)).groups.flatMap((group) => group.minions).sort()).toEqual([
      "m0",
      "m1",
    ]);
  });

  it("invents nothing after a source is added, and says what cannot be had", async () => {
    const fleet = await opened(3);
    const push = await fleet.push({ "common.sls": version(2) });
    writeFiles(`${fleet.folder}/roots`, { "top.sls": "base: {m0: [more]}\n", "more.sls": "more: 1\n" });
    fleet.configure({ pillar_roots: { base: [`${fleet.folder}/roots`] } });
    const edit = await fleet.nextRun("config");
    const [earlier, own] = [await fleet.diffOf(push), await fleet.diffOf(edit)];
    for (const { counts, groups, coverage } of [earlier, own]) {
      expect(counts["newly-failed"] + counts.fixed).toBe(0);
      expect(
        groups.length > 0 || (!coverage.complete && coverage.notes.join().includes("No diff can be had")),
      ).toBe(true);
    }
    expect(own.groups.flatMap((group) => group.minions).filter((minion) => minion !== "m0")).toEqual([]);
  });

  it("that is abandoned stops, and holds up no other", async () => {
    const slow = (n: number) =>
      `${version(n)}{% for a in range(900) %}{% for b in range(900) if a == grains.n and b == 0 %}x: 1{% endfor %}{% endfor %}\n`;
    const fleet = await opened(2);
    const first = await fleet.push({ "common.sls": version(2) });
    fleet.repo.commit({ "common.sls": slow(3) }, { branch: "slow" });
    const caller = new AbortController();
    const askMany = () =>
      Array.from({ length: 16 }, () =>
        fetch(`${fleet.url}/api/v1/diff?to=slow`, {
          headers: { authorization: "Bearer admin" },
          signal: caller.signal,
        }).catch(() => {}),
      );
    const asked = [];
    // The explanation may take the last place from a diff, so each try sends more.
    await waitFor("a full queue", async () => {
      asked.push(...askMany());
      return (await fleet.api("explain?minion=m0&key=version")).status === 429;
    });
    caller.abort();
    await Promise.all(asked);
    await waitFor("room", async () => (await fleet.api(`runs/${first.run}/diff`)).status === 200);
    expect((await fleet.look("explain?minion=m0&key=version")).found).toBe(true);
  });
});

describe("blame", () => {
  const BAD = "rack: {{ grains.rack }}\n";
  const blamed = async (fleet) =>
    (await fleet.look("failures")).failures.map(({ since }) => since.commit?.id);

  it("goes to the commit that brought the fault, within a push and after a comment above the line", async () => {
    const fleet = await opened(3);
    fleet.repo.commit({ "common.sls": version(2) });
    const guilty = fleet.repo.commit({ "common.sls": version(2) + BAD });
    await fleet.push({ "common.sls": `# one\n${version(2)}${BAD}` });
    expect(await blamed(fleet)).toEqual([guilty]);
    await fleet.push({ "common.sls": `# one\n# two\n${version(2)}${BAD}` });
    expect(await blamed(fleet)).toEqual([guilty]);
  });

  it("stays while a push is held and another file changes, and the history has every minion", async () => {
    const fleet = await opened(120);
    const guilty = await fleet.send(BAD);
    await fleet.held(guilty);
    const later = fleet.repo.commit({ "unread.sls": "a: 2\n" });
    await fleet.webhook();
    await fleet.held(later);
    expect(await blamed(fleet)).toEqual([guilty]);
    expect((await fleet.look("failures?history=true&minion=m99")).failures).not.toEqual([]);
  });

  it("goes to the commit that added a check", async () => {
    const fleet = await opened(2);
    const guilty = fleet.repo.commit({ "_checks/a.yaml": "- {name: late, assert: pillar.version > 1}\n" });
    await fleet.held(await fleet.send(`${version(1)}more: 1\n`));
    expect(await blamed(fleet)).toEqual([guilty]);
  });

  it("is for the line that set a key, and not the branch's head", async () => {
    const fleet = await opened(1);
    const [writer] = (await fleet.push({ "common.sls": version(2) })).commits;
    await fleet.push({ "common.sls": `# A comment.\n${version(2)}more: 1\n` });
    expect((await fleet.look("explain?minion=m0&key=version")).writtenIn).toMatchObject([{ id: writer }]);
  });
});

it("lists the runs that changed a key, with why and where", async () => {
  const fleet = await opened(2);
  const push = await fleet.push({ "common.sls": "number: {{ grains.n + 10 }}\n" });
  await fleet.push({ "common.sls": "other: 1\nnumber: {{ grains.n + 10 }}\n" });
  fleet.list(minions(2, () => ({ n: 5 })));
  await fleet.nextRun("inventory");
  expect((await fleet.look("history?minion=m1&key=number&reveal=true")).changes).toMatchObject([
    { cause: "inventory", change: "changed", newGrains: true, before: 11, after: 15, line: 2 },
    {
      cause: "push",
      run: push.run,
      commits: push.commits,
      before: 1,
      after: 11,
      file: "common.sls",
      line: 1,
    },
    { cause: "first", change: "set", after: 1 },
  ]);
  const { stdout } = await fleet.run("history", "m1", "number", "--format", "jsonl");
  expect(jsonLines(stdout).map(({ after }) => after)).toEqual(["<int>", "<int>", "<int>"]);
  expect((await fleet.run("history", "m1", "number", "--reveal")).stdout).toContain("changed it: 11 → 15");
  expect((await fleet.api("history?minion=nobody&key=number")).status).toBe(404);
});

it("has in a key's history what a request changed, and the commit within a push", async () => {
  const fleet = await opened(1);
  const writer = fleet.repo.commit({ "common.sls": "number: {{ grains.n + 10 }}\n" });
  await fleet.push({ "unread.sls": "a: 2\n" });
  await fleet.ask(0, { grains: { n: 7 } });
  expect((await fleet.look("history?minion=m0&key=number&reveal=true")).changes).toMatchObject([
    { cause: "request", before: 10, after: 17 },
    { cause: "push", after: 10, writtenIn: { id: writer } },
    { cause: "first" },
  ]);
});

it("does not give today's grains for the past of a minion that reads randomness", async () => {
  const fleet = await opened(1, { "common.sls": `${version(1)}pick: {{ range(90000) | random }}\n` });
  fleet.list(minions(1, () => ({ n: 5 })));
  await fleet.nextRun("inventory");
  const { changes } = await fleet.look("history?minion=m0&key=number&reveal=true");
  expect(changes.map(({ change }) => change)).toEqual(["unknown", "unknown"]);
});

it("says which minions a group counts by their last good pillar", async () => {
  const fleet = fleetOf(redis, 2);
  fleet.configure({ pillarline: { serve_last_good: true } });
  await fleet.open();
  await fleet.push({ "common.sls": `${version(2)}{% if grains.n == 1 %}{{ grains.absent }}{% endif %}\n` });
  expect((await fleet.api("values?key=version")).body).toMatchObject({
    total: 2,
    failed: [],
    outdated: ["m1"],
  });
  expect((await fleet.api("values?key=version&glob=nobody")).body).toMatchObject({ total: 0, failed: [] });
  expect(await fleet.run("get", "*", "--key", "version", "--group")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/earlier pillar: .*m1/),
  });
});

it("explains a random value with the one that the minion has", async () => {
  const fleet = await opened(1, { "common.sls": "pick: {{ range(90000) | random }}\n" });
  const [{ pick }] = await fleet.pillars();
  expect(await fleet.look("explain?minion=m0&key=pick&reveal=true")).toMatchObject({
    value: pick,
    varies: true,
    sources: [{ value: "<int>" }],
  });
});
