import { expect, it } from "vitest";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";
import { EMPTY, fleetOf, version } from "./fleet.js";

const redis = useRedis();

it("gives a minion with a changed grain the old pillar with its label, or an error, while a held push meets a config edit", async () => {
  const fleet = fleetOf(redis, 1000);
  await fleet.open();
  const { commits } = await fleet.status();
  const bad = await fleet.send(EMPTY);
  expect((await fleet.held(bad)).stale).toContain("empty the pillar of 1000 of 1000 minions");

  fleet.configure({ pillarline: { limits: { seconds: 6 } } });
  const answers = [];
  const ask = async () => {
    const n = 5000 + answers.length;
    answers.push([n, await fleet.ask(0, { grains: { n } })], [1, await fleet.ask(1)]);
  };
  await waitFor("the config to go out", async () => {
    await ask();
    return (await fleet.runs()).some(({ cause, outcome }) => cause === "config" && outcome === "published");
  });
  await ask();

  const label = expect.stringContaining("empty the pillar of");
  for (const [number, answer] of answers.filter(([, { error }]) => !error))
    expect(answer).toEqual({ pillar: { version: 1, number }, label });
  expect(answers.slice(-2).map(([, { error }]) => error)).toEqual([undefined, undefined]);
  expect(await fleet.held(bad)).toMatchObject({ commits, compiled: 1000 });
  expect((await fleet.pillars()).slice(1)).toEqual(fleet.pillarsAt(1).slice(1));
});

it("holds a misspelt ext_pillar, refuses to roll it back, and moves on once it is mended or released", async () => {
  const fleet = fleetOf(redis, 120);
  await fleet.open();
  await fleet.fresh(await fleet.send(version(2)));
  const misspell = () =>
    fleet.configure({ ext_pillar: undefined, ext_pilar: [{ git: [`master ${fleet.repo.url}`] }] });

  misspell();
  const { stale } = await fleet.held();
  expect(stale).toContain("empty the pillar of 120 of 120 minions");
  expect((await fleet.runs())[0]).toMatchObject({ cause: "config", outcome: "held" });
  expect(await fleet.pillars()).toEqual(fleet.pillarsAt(2));
  expect(await fleet.ask(3)).toEqual({ pillar: { version: 2, number: 3 }, label: stale });
  expect((await fleet.ask(3, { grains: { n: 500 } })).error).toContain(stale);
  expect((await fleet.ask(3, { opts: { saltenv: "base" } })).label).toBe(stale);
  expect((await fleet.ask(3, { opts: { saltenv: "other" } })).error).toContain(stale);
  expect(await fleet.run("status")).toMatchObject({ code: 1, stdout: expect.stringContaining(stale) });

  const rollback = await fleet.run("rollback");
  expect(rollback).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("config") });
  expect((await fleet.api("rollback", { body: {} })).status).toBe(409);
  expect(await fleet.status()).toMatchObject({ stale, pin: null });

  fleet.configure({});
  expect(await fleet.fresh()).toMatchObject({ held: null });
  expect(await fleet.ask(3, { grains: { n: 500 } })).toEqual({
    pillar: { version: 2, number: 500 },
    label: null,
  });

  misspell();
  await fleet.held();
  expect((await fleet.run("release")).code).toBe(0);
  expect(await fleet.pillars()).toEqual(Array(120).fill({}));
  expect(await fleet.run("rollback")).toMatchObject({ code: 1, stderr: expect.stringContaining("config") });
});

it("holds a misspelt ext_pillar that the service is restarted with, or that sync is run with", async () => {
  const fleet = fleetOf(redis, 120);
  await (await fleet.open()).stop();
  fleet.configure({ ext_pillar: undefined });
  expect(await fleet.sync()).toMatchObject({ code: 1, stdout: expect.stringContaining("120 of 120") });

  await fleet.serve();
  const { stale } = await fleet.held();
  expect(await fleet.ask(3)).toEqual({ pillar: { version: 1, number: 3 }, label: stale });
  expect(await fleet.pillars()).toEqual(fleet.pillarsAt(1));
});
