import { afterAll, beforeAll, expect, it } from "vitest";
import { Fleet } from "../gate/fleet.js";
import { jsonLines } from "../support/cli.js";
import { GitRepo } from "../support/git.js";
import { useRedis } from "../support/redis.js";

const COMMON = `port: {{ ['80', '"80"', '80', '80'][grains.n] }}
{% if grains.n != 3 %}secret: hunter{{ grains.n % 2 }}{% endif %}
mysql: {port: 3306}
"mysql:port": 3307
ports: {80: number, "80": text, "": empty}
note: |
  hunter9: is not a key
  {{ "" }}
`;

const redis = useRedis();
let fleet: Fleet;
let viewer;
const look = async (path: string, token = "admin") => (await fleet.api(path, { token })).body;

beforeAll(async () => {
  // The fifth minion fails.
  fleet = new Fleet(redis, 5, { "common.sls": COMMON });
  const other = new GitRepo(`${fleet.folder}/other`);
  other.commit({ "top.sls": "base: {m1: [common]}\n", "common.sls": "other: true\n" });
  fleet.configure({ ext_pillar: [{ git: [`master ${fleet.repo.url}`] }, { git: [`master ${other.url}`] }] });
  await fleet.open();
  viewer = await fleet.issue("--role", "viewer", "--name", "Grace on call");
});
afterAll(() => fleet.close());

it("gives one key of each minion, by glob and by target", async () => {
  const { stdout } = await fleet.run(
    "get",
    "m[0-3]",
    "--key",
    "secret",
    "--target",
    "not G@n:0",
    "--format",
    "jsonl",
  );
  expect(jsonLines(stdout)).toMatchObject([
    { minion: "m1", value: "hunter1" },
    { minion: "m2", value: "hunter0" },
    { minion: "m3", found: false },
  ]);
});

it("groups minions by value, with types apart, and says who is in no group", async () => {
  const { code, stdout, stderr } = await fleet.run(
    "get",
    "*",
    "--key",
    "port",
    "--group",
    "--format",
    "jsonl",
  );
  expect(jsonLines(stdout)).toEqual([
    { value: 80, minions: ["m0", "m2", "m3"] },
    { value: "80", minions: ["m1"] },
  ]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/With no pillar: .*m4/)]);
});

it("shows a viewer the groups, and lets no guess be tested", async () => {
  const groups = await look("values?key=secret", viewer.token);
  expect(groups).toMatchObject({
    groups: [{ minions: ["m0", "m2"] }, { minions: ["m1"] }],
    without: ["m3"],
    failed: ["m4"],
  });
  expect(JSON.stringify(groups)).not.toContain("hunter");
  const guess = "values?key=port&target=I@secret:hunter1";
  expect((await fleet.api(guess, viewer)).status).toBe(409);
  expect((await fleet.api(`${guess}&reveal=true`, viewer)).status).toBe(403);
  expect((await look(`${guess}&reveal=true`)).groups).toEqual([
    { minions: ["m1"], value: "80", valueText: '"80"' },
  ]);
  expect((await fleet.api("values?key=port&pillarenv=nowhere")).status).toBe(404);
});

it("explains each key as itself", async () => {
  const { keys } = await look("pillar?minion=m0&reveal=true");
  const scalars = keys.filter(({ text }) => text !== undefined);
  for (const { key, text } of scalars)
    expect((await look(`explain?minion=m0&reveal=true&key=${encodeURIComponent(key)}`)).valueText, key).toBe(
      text,
    );
  expect(scalars.map(({ text }) => text)).toEqual(
    expect.arrayContaining(["3306", "3307", '"number"', '"text"', '"empty"']),
  );
  expect((await look("explain?minion=m0&reveal=true&key=ports")).valueText).toBe(
    '{80: "number", "80": "text", "": "empty"}',
  );
});

it("tells files of one name in two repositories apart", async () => {
  const { trees } = await look("readers?file=common.sls");
  expect(trees.map(({ minions }) => minions.length)).toEqual([5, 1]);
  const [{ treeId }] = (await look("explain?minion=m1&key=other")).sources;
  expect((await look(`readers?file=common.sls&tree=${encodeURIComponent(treeId)}`)).minions).toEqual(["m1"]);
});

it("finds a minion by a pasted id, and by a glob in capitals", async () => {
  for (const search of ["%20m1%20", "M%5B1%5D*"])
    expect((await look(`minions?search=${search}`)).total).toBe(1);
});

it("does not say that a minion or a pillarenv which there is not has no failures", async () => {
  for (const query of ["minion=nobody", "pillarenv=nowhere"])
    expect((await fleet.api(`failures?${query}`)).status).toBe(404);
  expect(await fleet.run("failures", "--minion", "nobody")).toMatchObject({
    stderr: expect.stringContaining("no minion"),
  });
});

it("records a reveal once for a view, under the token's name, and none that failed", async () => {
  const admin = await fleet.issue("--role", "admin", "--name", "Ada's laptop");
  const reveals = async () =>
    (await look("events")).events.filter(({ actor }) => actor.startsWith("Ada's laptop ("));
  await look("pillar?minion=nobody&reveal=true", admin.token);
  expect(await reveals()).toEqual([]);
  for (const view of ["a", "a", "b"]) await look(`pillar?minion=m0&reveal=true&view=${view}`, admin.token);
  expect(await reveals()).toHaveLength(2);
  expect((await fleet.run("token", "list")).stdout).toContain("Grace on call");
});

it("masks the first word of a line in a block of text", async () => {
  await fleet.push({
    "common.sls": `${COMMON}key: |\n  hunter8: {{ grains.absent }}\n`.replace("[grains.n]", "[0]"),
  });
  const { failures } = await look("failures");
  expect(failures).toMatchObject([{ error: { line: 10, source: expect.stringContaining("grains.absent") } }]);
  expect(JSON.stringify(failures)).not.toContain("hunter");
});

it("refuses an order on a release that has changed since it was seen", async () => {
  const { release: seen } = await fleet.status();
  await fleet.push({ "common.sls": "mended: true\n" });
  for (const order of ["pin", "rollback"])
    expect((await fleet.api(order, { body: { seen } })).status).toBe(409);
  expect(await fleet.status()).toMatchObject({ pin: null, orders: ["pin", "rollback"] });
  expect((await fleet.api("pin", { body: { seen: (await fleet.status()).release } })).status).toBe(202);
  expect((await fleet.status()).orders).toEqual(["unpin", "rollback"]);
});
