// Faults while a push goes out in stages. The reader fails on any sight of it that is out of turn.
import { expect } from "vitest";
import { until } from "../patience.js";
import { MINIONS } from "../remote.js";
import type { Fault, Stage, World } from "../world.js";

const IDS = Object.keys(MINIONS);
const ROLLOUT = [{ target: "web*" }, { target: "db*" }];
/** Who has the release at each stage. */
const REACHED = [[], IDS.slice(0, 8), IDS.slice(0, 16), IDS];
const STEPS: readonly Stage[] = ["fill", "route", "fold"];

class Staged {
  /** How far it has been told to go. */
  private due = 1;

  constructor(private readonly world: World) {}

  async push(): Promise<void> {
    const { world } = this;
    const marker = `staged_${world.dice.below(1e9)}`;
    this.due = 1;
    world.reader.turn = { marker, isDue: (minion) => REACHED[this.due].includes(minion) };
    // A minion that fails has no change to stage.
    const hosts = Object.keys(world.remote.history.trees.get(world.remote.head)).filter((path) =>
      path.startsWith("hosts/"),
    );
    const common = `common: staged\nlist: [common]\nname: {{ grains.id }}\n${marker}: true\n`;
    await world.pushFiles({ "common.sls": common, ...Object.fromEntries(hosts.map((path) => [path, null])) });
  }

  async order(name: "promote" | "abort"): Promise<void> {
    if (name === "promote") this.due++;
    expect((await this.world.api(name, { body: {} })).status).toBe(202);
  }

  async reaches(stage: number): Promise<void> {
    const { reader } = this.world;
    if (stage === REACHED.length - 1) return this.world.settled();
    const before = reader.latest;
    await until(`stage ${stage}`, async () => {
      const { rollout, held } = (await this.world.status()).environments[0];
      expect(stage === 0 ? held.commits : rollout.commits).toEqual([this.world.remote.head]);
      const label = stage === 0 ? expect.stringContaining("aborted") : undefined;
      expect(reader.latest).toMatchObject({ ahead: REACHED[stage], isComplete: true, label });
      return reader.latest !== before;
    });
  }

  async finish(): Promise<void> {
    while (this.due < REACHED.length - 1) {
      await this.order("promote");
      await this.reaches(this.due);
    }
  }
}

function fault(
  name: string,
  stages: Fault["stages"],
  inject: (world: World, staged: Staged, stage: Stage) => Promise<void>,
): Fault {
  return {
    name,
    layout: "serve",
    stages,
    async inject(world, stage) {
      const staged = new Staged(world);
      await world.reconfigure({ ...world.options, pillarline: { rollout: ROLLOUT } });
      await staged.push();
      await staged.reaches(1);
      await inject(world, staged, stage);
      await staged.finish();
      world.reader.turn = undefined;
      await world.reconfigure(world.options);
    },
  };
}

async function killAt(world: World, stage: Stage, cause: () => Promise<void>): Promise<void> {
  const held = await world.stopAt(stage, cause);
  await world.end("serve", "SIGKILL", async () => {
    held.release();
    await world.start("serve");
  });
}

export const ROLLOUT_FAULTS: Fault[] = [
  fault("kill -9 during a promote", STEPS, async (world, staged, stage) => {
    await killAt(world, stage, () => staged.order("promote"));
    await staged.reaches(2);
  }),
  fault("kill -9 during an abort", STEPS, async (world, staged, stage) => {
    await killAt(world, stage, () => staged.order("abort"));
    await staged.reaches(0);
    await staged.push();
    await staged.reaches(1);
  }),
  fault(
    "kill -9 as a push replaces a rollout",
    ["render", "gate", ...STEPS],
    async (world, staged, stage) => {
      await staged.order("promote");
      await staged.reaches(2);
      await killAt(world, stage, () => staged.push());
      await staged.reaches(1);
    },
  ),
  fault("Redis emptied during a promote", STEPS, async (world, staged, stage) => {
    const held = await world.stopAt(stage, () => staged.order("promote"));
    await world.redis.ask("FLUSHALL");
    held.release();
    await staged.reaches(2);
  }),
  fault("Redis emptied after an abort, with no service", undefined, async (world, staged) => {
    await staged.order("abort");
    await staged.reaches(0);
    await world.end("serve", "SIGKILL");
    await world.redis.ask("FLUSHALL");
    await world.start("serve");
    await staged.reaches(0);
    await staged.push();
    await staged.reaches(1);
  }),
];
