import { expect, it } from "vitest";
import { fleetOf, TOP as FLEET_TOP } from "../gate/fleet.js";
import { useRedis } from "../support/redis.js";
import { PGP, TOP, tree } from "./support.js";

const redis = useRedis();
const ONLY = {
  "_checks/a.yaml": "- {name: secrets, file: secrets/*, only: db*}\n",
  "secrets/db.sls": "password: x\n",
};

it.each([
  ["a file", "other", { "other.sls": { link: "secrets/db.sls" } }],
  ["a folder", "other.db", { other: { link: "secrets" } }],
])(
  "sees a guarded file through a link to %s, from the command and at the gate",
  async (_what, name, link) => {
    const { code, lines } = await tree({
      ...ONLY,
      ...link,
      "common.sls": "a: 1\n",
      "top.sls": `${TOP}    - ${name}\n`,
    }).findings();
    expect([code, lines[0]]).toMatchObject([1, { check: "secrets", minions: ["web1", "web2"] }]);

    const fleet = fleetOf(redis, 1, ONLY);
    await fleet.open();
    fleet.repo.commit({ ...link, "top.sls": `${FLEET_TOP}    - ${name}\n` });
    await fleet.webhook();
    expect((await fleet.held()).stale).toContain('breaks the check "secrets"');
  },
);

it("warns of a guard that matches no file", async () => {
  const { lines } = await tree({
    "_checks/a.yaml": ONLY["_checks/a.yaml"],
    "common.sls": "a: 1\n",
  }).findings();
  expect(lines).toMatchObject([{ check: "unmatched-target", level: "warning", file: "_checks/a.yaml" }]);
});

it("holds nothing for unique checks that share a name", async () => {
  const check = (target: string) => `- {name: same, unique: version, target: ${target}}\n`;
  const fleet = fleetOf(redis, 2);
  await fleet.open();
  await fleet.push({ "_checks/a.yaml": check("m0") + check("m1"), "_checks/b.yaml": check("m0") });
  expect((await fleet.api("failures?warnings=true")).body.failures).toEqual([]);
});

it("neither fails nor passes a minion whose target rests on an undecrypted secret", async () => {
  const checks = ["I@secret:a*", "not I@secret:a*"].map(
    (target, n) => `- {name: check ${n}, target: "${target}", assert: "false"}\n`,
  );
  const { code, stdout, stderr } = await tree({
    "_checks/a.yaml": checks.join(""),
    "common.sls": `#!yaml|gpg\nsecret: ${PGP}`,
  }).run();
  expect([code, stdout + stderr]).toEqual([0, expect.stringMatching(/check 0[^]*check 1/)]);
});

it("shows no quoted text of an assertion", async () => {
  const check = `- {name: strong, assert: "pillar['db']['password'] not in ['hunter2'] and 1 > 0"}\n`;
  const { lines } = await tree({
    "_checks/a.yaml": check,
    "common.sls": "db: {password: hunter2}\n",
  }).findings();
  expect(lines[0].message).toContain("pillar['db']['password'] not in ['*******'] and 1 > 0 is false");
});
