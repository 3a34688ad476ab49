// For a longer search: MODEL_SEED=2 MODEL_RUNS=5000 npx vitest run test/decisions/stages-model
import assert from "node:assert/strict";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stepBack, withReleased } from "../../src/release/orders.js";
import { isNewer, planRelease } from "../../src/release/plan.js";
import { afterHolding, afterPassing, afterStaging, afterStep } from "../../src/release/route.js";
import { assignStages, EVERYONE } from "../../src/release/stages.js";

const { MODEL_SEED = 1, MODEL_RUNS = 500 } = process.env;
const MINIONS = Array.from({ length: 10 }, (_, n) => `m${n}`);
const MOST_ROUNDS = 8;
const snapshotOf = (commit: number) => ({ tree: { manifest: String(commit), commit: String(commit) } });
const commitOf = ({ snapshot }) => Number(snapshot.tree.commit);

/** One environment, driven as src/pipeline drives it. It keeps its own account of what operators have allowed. */
class Model {
  commits = [{ isBad: false, values: MINIONS.map(() => 0) }];
  state = {
    routed: undefined,
    rollout: undefined,
    holds: [],
    pin: undefined,
    versions: [],
    stale: undefined,
  };
  /** By minion, the commit that it reads. */
  reads = new Map();
  stageOf = new Map();
  runs = 0;
  isCutOff = false;
  pending = 0;
  promotions = 0;
  aborted = new Set();
  released = new Set();

  constructor(settings, reach) {
    Object.assign(this, { settings, reach });
  }

  get situation() {
    const found = this.isCutOff
      ? { trees: {}, failure: "cannot fetch" }
      : { trees: snapshotOf(this.commits.length - 1) };
    return {
      ...this.state,
      now: this.runs,
      configDigest: "config",
      version: "1",
      basis: { rules: "", inventoryEdits: 0 },
      refreshMs: 1000,
      refreshedAt: 0,
      volatile: 0,
      hasStages: true,
      isNamed: true,
      trees: [{ key: "tree", head: { at: this.runs, ...found } }],
      pending: this.pending,
      reportedRun: this.state.holds[0]?.run,
    };
  }

  push({ changes, isBad }) {
    const values = this.commits.at(-1).values.map((value, n) => (n < changes ? this.commits.length : value));
    this.commits.push({ isBad, values });
  }

  cutOff() {
    this.isCutOff = !this.isCutOff;
  }

  newGrains() {
    this.pending = 1;
  }

  promote() {
    const { rollout } = this.state;
    if (!rollout || rollout.order) return;
    this.state.rollout = { ...rollout, order: { action: "promote" } };
    this.promotions++;
  }

  abort() {
    const { rollout } = this.state;
    if (!rollout) return;
    this.state.rollout = { ...rollout, order: { action: "abort", reason: "by an operator" } };
    this.aborted.add(commitOf(rollout));
  }

  release() {
    const { holds } = this.state;
    if (holds.length === 0) return;
    this.state.holds = withReleased(holds, holds[0]);
    this.aborted.delete(commitOf(holds[0]));
    this.released.add(commitOf(holds[0]));
  }

  rollback() {
    const to = stepBack(this.state);
    if ("refusal" in to) return;
    if (this.state.rollout) this.reach("a rollback during a rollout");
    this.state.pin = { action: "rollback", run: to.run, snapshot: to.snapshot };
    // A hold is of what is wanted, so an unpin later is as good as a new push.
    this.aborted.clear();
  }

  unpin() {
    this.state.pin = undefined;
  }

  /** Gives whether it made a run. */
  reconcile() {
    const { situation, state } = this;
    const { next, holds, label } = planRelease(situation);
    if (!next) return this.take({ holds, label });
    const attempt = { candidate: next, run: ++this.runs, endedAt: this.runs };
    if (next.step !== undefined) this.step(situation, attempt);
    else if (
      next.lane === "change" &&
      this.commits[commitOf(next)].isBad &&
      !next.isReleased &&
      !next.hasTrustedFiles
    ) {
      if (state.rollout) this.reach("a push held beside a rollout");
      this.take(afterHolding(situation, attempt, { rule: "brake", harm: "would do harm" }));
    } else if (state.rollout && isNewer(next)) {
      this.reach("replaced");
      state.rollout = { ...state.rollout, order: { action: "abort" } };
    } else if (!next.mayStage || !this.stage(situation, attempt)) this.pass(situation, attempt);
    this.checkReads();
    return true;
  }

  take({ holds, label, routed = this.state.routed, rollout = this.state.rollout }) {
    const { state } = this;
    if (routed && (!state.routed || commitOf(routed) !== commitOf(state.routed)))
      state.versions.unshift(routed);
    Object.assign(state, { holds, routed, rollout: rollout ?? undefined }, label && { stale: label.stale });
    return false;
  }

  differing(commit: number) {
    return MINIONS.filter(
      (minion, n) => this.commits[commit].values[n] !== this.commits[this.reads.get(minion)]?.values[n],
    );
  }

  assign(minions) {
    const matching = this.settings.map(({ target }, index) => [index, new Set([target])]);
    return assignStages(this.settings, minions, new Map(matching));
  }

  stage(situation, attempt) {
    const { candidate, run } = attempt;
    const changed = this.differing(commitOf(candidate));
    const { stages, stageOf } = this.assign(changed);
    assert.deepEqual(this.assign(changed.toReversed()).stageOf, stageOf, "the stages depend on the order");
    for (const [index, { percent = 0 }] of this.settings.entries()) {
      const reached = [...stageOf.values()].filter((stage) => stage <= index + 1).length;
      assert(reached * 100 >= changed.length * percent, "a percentage is not reached");
    }
    if (stages.length === 0) return false;
    assert(!this.state.pin, "an order has stages");
    if (stages.length < this.settings.length) this.reach("an empty stage skipped");
    if (this.released.has(commitOf(candidate))) this.reach("released into stages");
    const { configDigest, snapshot, cause } = candidate;
    const rollout = { run, configDigest, snapshot, cause, stages, stage: 0, order: { action: "promote" } };
    Object.assign(this, { stageOf, promotions: 1 });
    this.take({ ...afterStaging(situation, attempt, rollout), rollout });
    return true;
  }

  step(situation, attempt) {
    const { rollout, routed } = this.state;
    const { step } = attempt.candidate;
    const place =
      step === EVERYONE
        ? rollout.stages.length + 1
        : rollout.stages.findIndex(({ number }) => number === step) + 1;
    assert(place <= this.promotions, "a stage begins that nobody has promoted to");
    assert(step === 0 || !this.aborted.has(commitOf(rollout)), "an aborted release goes further");
    for (const minion of MINIONS)
      this.reads.set(minion, commitOf((this.stageOf.get(minion) ?? EVERYONE) <= step ? rollout : routed));
    this.reach(
      step === EVERYONE
        ? "finished"
        : step > 0
          ? `stage ${place}`
          : this.isCutOff
            ? "aborted with no remote"
            : "aborted",
    );
    this.take(afterStep(situation, attempt));
  }

  pass(situation, attempt) {
    const { candidate } = attempt;
    const commit = commitOf(candidate);
    if (candidate.lane === "change") {
      const skipsStages = this.state.routed && this.assign(this.differing(commit)).stages.length > 0;
      assert(!skipsStages || this.state.pin, "a push reaches everyone at once");
      for (const minion of MINIONS) this.reads.set(minion, commit);
    } else if (this.state.rollout) this.reach("new grains beside a rollout");
    this.pending = 0;
    this.take(afterPassing(situation, attempt, { changes: [], failed: 0 }));
  }

  checkReads() {
    const { routed, rollout } = this.state;
    for (const [minion, commit] of this.reads) {
      const isReached = rollout && (this.stageOf.get(minion) ?? EVERYONE) <= rollout.stage;
      assert.equal(
        commit,
        commitOf(isReached ? rollout : routed),
        `${minion} reads a release that is not its own`,
      );
      assert(
        !this.commits[commit].isBad || this.released.has(commit),
        `${minion} reads what nobody released`,
      );
    }
  }

  rest() {
    for (let round = 0; this.reconcile(); round++)
      assert(round < MOST_ROUNDS, "reconciling does not come to rest");
    const { routed, rollout, holds, pin, stale } = this.state;
    for (const commit of this.reads.values())
      assert(!this.aborted.has(commit), "a minion keeps an aborted release");
    if (pin) assert(!rollout && commitOf(routed) === commitOf(pin), "a rollback has not reached everyone");
    const isCurrent = pin || (!this.isCutOff && commitOf(rollout ?? routed) === this.commits.length - 1);
    assert.equal(stale === undefined, !!isCurrent && holds.length === 0, `the label is wrong: ${stale}`);
    assert(this.isCutOff || !rollout?.order, "an order has no effect");
  }
}

const settings = fc.array(
  fc.oneof(
    fc.record({ target: fc.constantFrom(...MINIONS) }),
    fc.record({ percent: fc.integer({ min: 1, max: 100 }) }),
  ),
  { minLength: 1, maxLength: 3 },
);
const TYPES = [
  "push",
  "push",
  "push",
  "promote",
  "promote",
  "promote",
  "abort",
  "release",
  "rollback",
  "unpin",
  "unpin",
  "cutOff",
  "newGrains",
];
const event = fc.record({
  type: fc.constantFrom(...TYPES),
  changes: fc.constantFrom(0, 1, 4, 10, 10),
  isBad: fc.constantFrom(false, false, false, true),
  /** How many runs are made before the next event. With none given, the service comes to rest. */
  looks: fc.constantFrom(undefined, undefined, undefined, 0, 1, 2),
});

test("under random pushes and orders, no minion reads a release out of turn", () => {
  const reached = new Set();
  const holds = (stages, events) => {
    const model = new Model(stages, (state) => reached.add(state));
    model.rest();
    for (const { type, looks, ...facts } of events) {
      model[type](facts);
      if (looks === undefined) model.rest();
      for (let look = 0; look < looks; look++) model.reconcile();
    }
  };
  fc.assert(fc.property(settings, fc.array(event, { maxLength: 30, size: "max" }), holds), {
    seed: Number(MODEL_SEED),
    numRuns: Number(MODEL_RUNS),
  });
  expect([...reached].map(String).sort()).toEqual([
    "a push held beside a rollout",
    "a rollback during a rollout",
    "aborted",
    "aborted with no remote",
    "an empty stage skipped",
    "finished",
    "new grains beside a rollout",
    "released into stages",
    "replaced",
    "stage 1",
    "stage 2",
    "stage 3",
  ]);
});
