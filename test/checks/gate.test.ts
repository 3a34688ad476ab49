import { expect, it } from "vitest";
import { fleetOf, minions, TOP, version } from "../gate/fleet.js";
import { jsonLines } from "../support/cli.js";
import { writeFiles } from "../support/git.js";
import { useRedis } from "../support/redis.js";

const redis = useRedis();
const CHECKS = "_checks/fleet.yaml";

const failures = async (fleet) =>
  jsonLines((await fleet.run("failures", "--warnings", "--format", "jsonl")).stdout);

async function send(fleet, files) {
  const commit = fleet.repo.commit(files);
  await fleet.webhook();
  return commit;
}

it.each([
  ["schema", "key: version\n  schema: {type: integer}", "version: {{ 'two' if grains.n == 1 else 2 }}\n"],
  ["assert", "assert: pillar.version < 9", "version: {{ 9 if grains.n == 1 else 2 }}\n"],
  ["only", "file: secret.sls\n  only: m0", "version: 2\n{% if grains.n < 2 %}include: [secret]{% endif %}\n"],
])(
  "holds one new violation of %s, and fails that minion once it is released",
  async (_kind, body, common) => {
    const fleet = fleetOf(redis, 3, { [CHECKS]: `- name: rule\n  ${body}\n`, "secret.sls": "key: 1\n" });
    fleet.configure({ pillarline: { serve_last_good: true, brake: { enabled: false } } });
    await fleet.open();
    const commit = await fleet.send(common);
    const { stale } = await fleet.held(commit);
    expect(stale).toContain('breaks the check "rule" for 1 minion');
    expect(await fleet.pillars()).toEqual(fleet.pillarsAt(1));
    const report = {
      minions: ["m1"],
      error: { code: "check-failed", check: { name: "rule", file: CHECKS, line: 1 } },
    };
    expect(await failures(fleet)).toMatchObject([{ ...report, held: true }]);

    expect((await fleet.run("release")).code).toBe(0);
    expect((await fleet.ask(1)).error).toContain("check-failed");
    expect(await fleet.ask(2)).toEqual({ pillar: { version: 2 }, label: null });
    expect(await failures(fleet)).toMatchObject([{ ...report, held: false }]);
    expect(await (await fetch(`${fleet.url}/metrics`)).text()).toMatch(/pillarline_minions_failed\{.*\} 1/);
    expect(await fleet.run("reproduce", "--minion", "m1", "--config", fleet.config)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("check-failed"),
    });
    // It is no longer new.
    expect(await fleet.fresh(await fleet.send(`${common}more: 1\n`))).toMatchObject({ failed: 1 });
  },
);

it("holds a shared value, and only warns of it once it is released", async () => {
  const fleet = fleetOf(redis, 4, { [CHECKS]: "- {name: own, unique: number}\n" });
  await fleet.open();
  const sharing = "number: {{ [grains.n, 1] | max }}\n";
  expect((await fleet.held(await fleet.send(sharing))).stale).toContain('"own" for 2 minions');
  expect(await failures(fleet)).toMatchObject([{ held: true, severity: "error", minions: ["m0", "m1"] }]);

  await fleet.run("release");
  expect(await fleet.fresh(await fleet.send(`${sharing}more: 1\n`))).toMatchObject({ failed: 0 });
  expect(await failures(fleet)).toMatchObject([{ held: false, severity: "warning", minions: ["m0", "m1"] }]);
  fleet.list({ m1: { n: 1 }, m2: { n: 2 }, m3: { n: 3 } });
  await expect.poll(() => failures(fleet), { timeout: 50_000 }).toEqual([]);

  fleet.list({ m1: { n: 1 }, m2: { n: 2 }, m3: { n: 2 } });
  expect((await fleet.held()).stale).toContain("Mend the inventory");
});

it("holds a check that cannot be read, and goes on saying so once it is released", async () => {
  const fleet = fleetOf(redis, 2);
  await fleet.open();
  const { stale } = await fleet.held(await send(fleet, { [CHECKS]: "- name: a\n  asert: b\n" }));
  expect(stale).toContain(`cannot be read, at ${CHECKS}:2`);
  const report = { error: { code: "invalid-check", file: CHECKS, line: 2 }, severity: "error" };
  expect(await failures(fleet)).toMatchObject([{ ...report, held: true }]);

  await fleet.run("release");
  await fleet.fresh(await fleet.send(version(2)));
  expect(await failures(fleet)).toMatchObject([{ ...report, held: false }]);
  await fleet.fresh(await send(fleet, { [CHECKS]: null }));
  expect(await failures(fleet)).toEqual([]);
});

it("serves nothing from a branch whose checks cannot be read", async () => {
  const fleet = fleetOf(redis, 2, { "top.sls": TOP.replace("base", "{{ saltenv }}") });
  fleet.configure({ ext_pillar: [{ git: [`__env__ ${fleet.repo.url}`] }] });
  fleet.repo.commit({ [CHECKS]: "- nmae: a\n" }, { branch: "dev" });
  await fleet.open();
  expect((await fleet.ask(1, { opts: { pillarenv: "dev" } })).error).toContain("cannot be read");
});

it("rewrites no record for a push that changes only a check, and holds one that the fleet breaks", async () => {
  const fleet = fleetOf(redis, 3);
  await fleet.open();
  const checks =
    "- {name: a, assert: grains.os is undefined}\n- {name: b, unique: number}\n" +
    "- {name: c, assert: pillar.number > 0, level: warning}\n";
  await fleet.fresh(await send(fleet, { [CHECKS]: checks }));
  expect((await fleet.runs())[0]).toMatchObject({ recompiled: 3, rewritten: 0, changed: 0 });
  expect(await failures(fleet)).toMatchObject([{ severity: "warning", minions: ["m0"] }]);
  await fleet.held(await send(fleet, { [CHECKS]: checks.replace(", level: warning", "") }));
});

it("fails a minion that lies about its grains, and lets it stop no push", async () => {
  const fleet = fleetOf(redis, 3, {
    "top.sls": `${TOP}  'G@n:0':\n    - secret\n`,
    "secret.sls": "key: hunter2\n",
    [CHECKS]:
      "- {name: only, file: secret.sls, only: m0}\n- {name: own, unique: number}\n" +
      "- {name: schema, key: number, schema: {type: integer}}\n- {name: assert, assert: pillar.number != 13}\n",
  });
  await fleet.open();
  for (const [n, name] of [
    ["text", "schema"],
    [13, "assert"],
    [0, "only"],
  ]) {
    const answer = await fleet.ask(1, { grains: { n } });
    expect(answer.error).toContain("check-failed");
    await expect
      .poll(() => failures(fleet), { timeout: 50_000 })
      .toContainEqual(
        expect.objectContaining({
          error: expect.objectContaining({ check: expect.objectContaining({ name }) }),
        }),
      );
    expect(JSON.stringify(answer)).not.toContain("hunter2");
  }
  expect(await fleet.fresh(await fleet.send(version(2)))).toMatchObject({ failed: 1, held: null });

  expect((await fleet.ask(1, { grains: { n: 2 } })).pillar).toEqual({ version: 2, number: 2 });
  await expect
    .poll(() => failures(fleet), { timeout: 50_000 })
    .toMatchObject([{ severity: "warning", minions: ["m1", "m2"] }]);
  await fleet.fresh(await fleet.send(version(3)));
});

it("holds an inventory file that breaks a check from outside the repository", async () => {
  const fleet = fleetOf(redis, 2);
  const limit = (most: number) =>
    writeFiles(fleet.folder, { "policy/a.yaml": `- {name: small, assert: pillar.number < ${most}}\n` });
  limit(2);
  fleet.configure({ pillarline: { checks: ["policy"] } });
  await fleet.open();
  fleet.list(minions(3));
  expect((await fleet.held()).stale).toContain('"small" for 1 minion');
  limit(3);
  await fleet.webhook();
  expect(await fleet.fresh()).toMatchObject({ compiled: 3 });
});
