import { expect } from "vitest";
import { type Fleet, fleetOf } from "../gate/fleet.js";
import { jsonLines } from "../support/cli.js";

export const CANARY = { target: "m0" };

export async function staged(redis, size: number, rollout: object[], { files = {}, settings = {} } = {}) {
  const fleet = fleetOf(redis, size, files);
  fleet.configure({ pillarline: { rollout, ...settings } });
  const service = await fleet.open();
  return Object.assign(fleet, { service });
}

export const versions = async (fleet: Fleet) =>
  (await fleet.pillars()).map((pillar) => pillar?.version ?? pillar);

/** Waits until this commit's rollout is at the stage. */
export async function atStage(fleet: Fleet, stage: number, commit?: string) {
  const isThere = ({ rollout, pending }) =>
    rollout.stage === stage && pending === 0 && (!commit || rollout.commits.includes(commit));
  return fleet.until(`stage ${stage}`, isThere);
}

export async function order(fleet: Fleet, ...args: string[]) {
  const { code, stdout, stderr } = await fleet.run(...args);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return stdout;
}

export async function commitsRead(fleet: Fleet) {
  return jsonLines((await fleet.run("get", "*", "--format", "jsonl")).stdout).map(
    ({ commits }) => commits[0],
  );
}

export async function reportRun(fleet: Fleet, minion: string, passed: boolean, more = {}) {
  const runs = [{ minion, what: "highstate", passed, started_seconds_ago: 0, ...more }];
  expect((await fleet.api("state-runs", { body: { runs } })).status).toBe(200);
}
