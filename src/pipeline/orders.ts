// What an operator can tell the environments to do. Each is only recorded in Redis: the next reconcile acts on it.
import {
  areOfOnePush,
  type Destination,
  pinAlong,
  releaseAlong,
  type Subject,
  stepBack,
  withReleased,
} from "../release/orders.js";
import type { Hold, Pin, Rollout, Routed, Version } from "../release/release.js";
import { commitsOf, haveSameTrees, type StoredSnapshot, withTrees } from "../release/snapshot.js";
import { listEnvironments } from "../store/environments.js";
import {
  DEFAULT_ENVIRONMENT,
  describeEnvironment,
  environmentName,
  environmentNamed,
} from "../store/keys.js";
import { otherNamesIn, resolveName } from "../store/names.js";
import { changePins, pinsChangedAt } from "../store/pins.js";
import { type Event, recordEvent } from "../store/reporting/events.js";
import { markOf } from "../store/reporting/status.js";
import { orderRollouts } from "../store/rollouts.js";
import { wakeFetchers } from "../store/signals.js";
import { stateIs } from "../store/state.js";
import type { Store } from "../store/store.js";
import { replaceHolds } from "../store/verdicts.js";
import { readVersions } from "../store/versions.js";
import { type EnvironmentView, viewEnvironment } from "../store/view.js";
import { Archive, type Clones } from "./archive.js";
import { aliasOf } from "./control/situation.js";
import { Refusal, type RoutedView, requireRouted, viewRouted } from "./refusal.js";

const ITSELF = "pillarline";

export interface Order {
  /** With none, it is for the default environment and every other that the same push reached. */
  readonly env: string | undefined;
  readonly actor: string;
  readonly reason?: string | undefined;
  readonly run?: number | undefined;
  /** Of `promote` and `abort`: only if the rollout is still at this stage. */
  readonly stage?: number | undefined;
  /** The `release` of the status that it was given on. */
  readonly seen?: string | undefined;
  readonly revision?: string | undefined;
  /** Only `pin` and `rollback` need them. */
  readonly clones?: () => Clones;
}

/** Whether an environment has done what it was told. */
export type Effect = (view: EnvironmentView) => boolean;

interface Decision {
  /** By environment, the one that the order names first. */
  readonly effects: ReadonlyMap<string, Effect>;
  readonly snapshot: StoredSnapshot;
  readonly describe: (environments: string) => string;
}

interface Scene {
  readonly store: Store;
  readonly order: Order;
  readonly main: EnvironmentView;
  readonly others: readonly EnvironmentView[];
  /** When the pins were last changed. */
  readonly seenAt: number;
}

/** Each gives undefined if Redis has changed since the scene was read. */
const ORDERS = {
  rollback: (scene: Scene) => pinTo(scene, "rollback"),
  pin: (scene: Scene) => pinTo(scene, "pin"),
  unpin,
  release,
  promote: (scene: Scene) => moveRollout(scene, "promote"),
  abort: (scene: Scene) => moveRollout(scene, "abort"),
} as const;

export type OrderName = keyof typeof ORDERS;
export const ORDER_NAMES = Object.keys(ORDERS) as OrderName[];

export interface GivenOrder {
  readonly event: Event;
  readonly effects: ReadonlyMap<string, Effect>;
  /** The environments that are only other names for those, and so follow them. */
  readonly followers: ReadonlyMap<string, Effect>;
}

export async function giveOrder(store: Store, name: OrderName, order: Order): Promise<GivenOrder> {
  const { actor, reason = null } = order;
  const env = await resolveName(store, order.env ?? DEFAULT_ENVIRONMENT);
  for (;;) {
    const seenAt = await pinsChangedAt(store);
    const envs = [env, ...(await listEnvironments(store)).filter((other) => other !== env)];
    const [main, ...others] = await Promise.all(envs.map((some) => viewEnvironment(store, some)));
    if (order.seen !== undefined && order.seen !== markOf(main as EnvironmentView))
      throw new Refusal("conflict", `${nameOf(env)} has changed since you looked, so nothing was done`);
    const decision = await ORDERS[name]({ store, order, main: main as EnvironmentView, others, seenAt });
    if (!decision) continue;

    const { effects, snapshot, describe } = decision;
    const following = others.filter(
      (other) => !effects.has(other.env) && effects.has(followedBy(other) ?? ""),
    );
    const followers = new Map<string, Effect>(following.map((other) => [other.env, hasLeadersFiles]));
    const reached = [main as EnvironmentView, ...others].filter(
      (view) => effects.has(view.env) || followers.has(view.env),
    );
    const otherNames = [...followers.keys(), ...reached.flatMap((view) => otherNamesIn(view.environment))];
    const covered = [...new Set([...effects.keys(), ...otherNames])];
    // To users, an environment that only adds a saltenv is part of its pillarenv.
    const pillarenvs = otherNames.map((other) =>
      environmentName({ pillarenv: environmentNamed(other).pillarenv }),
    );
    const listed = [...new Set([...effects.keys(), ...pillarenvs])];
    const event = await recordEvent(store, covered[0] as string, {
      action: name,
      actor,
      reason,
      summary: describe(new Intl.ListFormat("en-GB").format(listed.map(nameOf))),
      commits: commitsOf(snapshot),
      others: covered.slice(1),
    });
    await wakeFetchers(store);
    return { event, effects, followers };
  }
}

export interface RollbackChoices {
  readonly release: string;
  /** Where a rollback that names nothing goes. */
  readonly usual:
    | { readonly run: number | undefined; readonly snapshot: StoredSnapshot }
    | { readonly refusal: string };
  /** The other files that it can go to, newest first. */
  readonly others: readonly Version[];
}

export async function chooseRollback(store: Store, name: string): Promise<RollbackChoices> {
  const view = await viewRouted(store, name);
  const subject = await subjectOf(store, view);
  const usual = stepBack(subject);
  const seen = new Set(
    [subject.routed, usual].map((some) => "snapshot" in some && JSON.stringify(some.snapshot)),
  );
  const isNew = ({ snapshot }: Version) => seen.size < seen.add(JSON.stringify(snapshot)).size;
  return {
    release: markOf(view),
    usual: "refusal" in usual ? { refusal: `${nameOf(view.env)} ${usual.refusal}` } : usual,
    others: subject.versions.filter(
      (version) => !isOfOtherSources(version, subject.routed) && isNew(version),
    ),
  };
}

async function pinTo(scene: Scene, action: Pin["action"]): Promise<Decision | undefined> {
  const { store, order, others } = scene;
  const main = await subjectOf(store, requireRouted(scene.main));
  const to = (await namedVersion(scene, main)) ?? (action === "pin" ? main.routed : stepBack(main));
  if ("refusal" in to) throw new Refusal("conflict", `${nameOf(scene.main.env)} ${to.refusal}`);
  const isConfigStaged =
    main.routed.configDigest !== scene.main.configInForce &&
    (main.rollout || main.holds.some(({ aborted }) => aborted));
  if (isConfigStaged && !haveSameTrees(to.snapshot, main.routed.snapshot))
    throw new Refusal(
      "conflict",
      "that would also give every minion a config that has not been through its stages. Put the config back first",
    );

  const destinations = new Map<EnvironmentView, Destination>([[scene.main, to]]);
  for (const other of order.env === undefined ? others : []) {
    if (!other.routed || followedBy(other) !== undefined) continue;
    const along = pinAlong(main, to.snapshot, await subjectOf(store, requireRouted(other)));
    if (along) destinations.set(other, along);
  }
  const { actor, reason = null, clones } = order;
  const facts = { action, actor, at: new Date().toISOString(), reason, isShared: order.env === undefined };
  const pins = new Map<string, Pin>();
  for (const [{ env }, { run, snapshot }] of destinations)
    pins.set(env, { ...facts, run, snapshot: await new Archive(store, env, clones).restore(snapshot) });
  const guards = [...destinations.keys()].flatMap(({ env, state }) => stateIs(env, state, "snapshot"));
  if (!(await changePins(store, pins, timesOf(scene), guards))) return undefined;

  const place =
    commitsOf(to.snapshot)
      .map((commit) => commit.slice(0, 7))
      .join(", ") || `the files of run ${to.run}`;
  return {
    effects: new Map(
      [...pins].map(([env, { snapshot }]) => [env, (view) => !view.rollout && hasFiles(view, snapshot)]),
    ),
    snapshot: to.snapshot,
    describe: (environments) => `${action === "pin" ? "pinned" : "rolled back"} ${environments} to ${place}`,
  };
}

async function unpin(scene: Scene): Promise<Decision | undefined> {
  const { store, order, main, others } = scene;
  const pinned = [main, ...(order.env === undefined ? others : [])].filter(({ env, pins }) => {
    const pin = pins.get(env);
    return pin && (env === main.env || pin.isShared);
  });
  if (pinned.length === 0) throw new Refusal("conflict", `${nameOf(main.env)} has no pin of its own`);
  if (!(await changePins(store, new Map(pinned.map(({ env }) => [env, null])), timesOf(scene))))
    return undefined;
  return {
    effects: new Map(pinned.map(({ env }) => [env, ({ environment }) => environment.stale === undefined])),
    snapshot: {},
    describe: (environments) => `unpinned ${environments}`,
  };
}

async function release({ store, order, main, others }: Scene): Promise<Decision | undefined> {
  const reached = [main, ...(order.env === undefined ? others : [])];
  // A push that reached several environments may be held in only some.
  const holder = reached.find(({ holds }) => holds.length > 0);
  if (!holder) throw new Refusal("conflict", `the brake holds no run of ${nameOf(main.env)}`);
  const hold = holder.holds[0] as Hold;
  if ((order.run ?? hold.run) !== hold.run)
    throw new Refusal("conflict", "the brake now holds another run: look at that one first");
  if (hold.isForSecrets) throw new Refusal("conflict", `no order lets this out: ${hold.reason}`);

  const changes = new Map([[holder, withReleased(holder.holds, hold)]]);
  for (const other of reached.filter((view) => view !== holder)) {
    if (followedBy(other) !== undefined && other.holds.length === 0) continue;
    const pin = other.pins.get(other.env) ?? undefined;
    const holds = releaseAlong(holder.routed && { routed: holder.routed }, hold, { ...other, pin });
    if (holds) changes.set(other, holds);
  }
  if (!(await replaceHolds(store, changes))) return undefined;

  const effectOf = (holds: readonly Hold[]): Effect => {
    const { run, lane, configDigest, snapshot, aborted } = holds.findLast(({ released }) => released) as Hold;
    return (view) =>
      (lane === "change" && !!view.rollout?.stage && haveSameTrees(view.rollout.snapshot, snapshot)) ||
      ((view.routed?.configDigest === configDigest || aborted === "files") &&
        (lane === "change" ? hasFiles(view, snapshot) : view.holds.every((held) => held.run !== run)));
  };
  return {
    effects: new Map([...changes].map(([{ env }, holds]) => [env, effectOf(holds)])),
    snapshot: hold.snapshot,
    describe: (environments) => `released run ${hold.run} of ${environments}`,
  };
}

async function moveRollout(
  { store, order, main, others }: Scene,
  action: "promote" | "abort",
): Promise<Decision | undefined> {
  const rolling = [main, ...others].filter(({ rollout }) => rollout);
  const [first] = order.env === undefined || rolling[0] === main ? rolling : [];
  if (!first?.rollout || !first.routed) throw new Refusal("conflict", `${nameOf(main.env)} has no rollout`);
  const { rollout, routed } = first;
  if ((order.run ?? rollout.run) !== rollout.run || (order.stage ?? rollout.stage) !== rollout.stage)
    throw new Refusal("conflict", "the rollout has moved on since: look at it again first");
  if (rollout.order?.action === "abort" && action === "promote")
    throw new Refusal("conflict", `run ${rollout.run} is being taken back`);
  // What is bad in one environment is bad in every other that it has reached.
  const isAlong = (other: EnvironmentView) =>
    (order.env === undefined || order.actor === ITSELF) &&
    areOfOnePush(routed, rollout, other.rollout as Rollout) &&
    (action === "abort" ||
      (other.rollout?.order?.action !== "abort" && (other.rollout?.stage ?? 0) <= rollout.stage));
  const views = rolling.filter((view) => view === first || isAlong(view));
  const why = order.actor === ITSELF ? `as ${order.reason}` : "by an operator";
  if (!(await orderRollouts(store, views, action === "abort" ? { action, reason: why } : { action })))
    return undefined;

  const effectOf = ({ run, stage, snapshot }: Rollout): Effect =>
    action === "abort"
      ? (view) => view.rollout?.run !== run
      : (view) => (view.rollout?.run === run ? view.rollout.stage > stage : hasFiles(view, snapshot));
  const verb = action === "abort" ? "aborted" : "promoted";
  return {
    effects: new Map(views.map((view) => [view.env, effectOf(view.rollout as Rollout)])),
    snapshot: rollout.snapshot,
    describe: (environments) => `${verb} run ${rollout.run} of ${environments} at stage ${rollout.stage}`,
  };
}

export async function abortByItself(
  store: Store,
  { env, rollout }: EnvironmentView,
  reason: string,
): Promise<void> {
  const order = { env, actor: ITSELF, reason, run: rollout?.run };
  await giveOrder(store, "abort", order).catch((error: unknown) => {
    // Another fetcher, or a person, was first.
    if (!(error instanceof Refusal)) throw error;
  });
}

async function namedVersion(
  { store, order, main }: Scene,
  subject: Subject,
): Promise<Destination | undefined> {
  const { run, revision, clones } = order;
  const { routed, versions } = subject;
  if (run !== undefined && revision !== undefined)
    throw new Refusal("conflict", "name a run or a revision, not both");
  if (revision !== undefined) {
    const known = versions.find(
      (version) => hasCommit(version, revision) && !isOfOtherSources(version, routed),
    );
    if (known) return known;
    const snapshot = await new Archive(store, main.env, clones).atRevision(routed.snapshot, revision);
    return { snapshot, run: versions.find((version) => haveSameTrees(version.snapshot, snapshot))?.run };
  }
  if (run === undefined) return undefined;
  const found = run <= routed.run && versions.find((version) => version.run <= run);
  if (!found) throw new Refusal("missing", `${nameOf(main.env)} has no published run ${run} in its history`);
  if (isOfOtherSources(found, routed))
    throw new Refusal(
      "conflict",
      `run ${run} read other sources than the config now has. Put the config back, or name a revision`,
    );
  return found;
}

async function subjectOf(
  store: Store,
  { env, routed, rollout, holds, pins, state }: RoutedView,
): Promise<Subject> {
  const versions = await readVersions(store, env);
  return {
    routed,
    rollout,
    holds,
    pin: pins.get(env) ?? undefined,
    versions,
    configRun: Number(state.config_run ?? 0),
  };
}

/** Whether the config has replaced one of its sources, as with another `root`. Its files then stand for none of today's. */
function isOfOtherSources({ snapshot: then }: Version, { snapshot: now }: Routed): boolean {
  return Object.keys(then).some((key) => !(key in now)) && Object.keys(now).some((key) => !(key in then));
}

function hasCommit({ snapshot }: Version, revision: string): boolean {
  return revision.length >= 7 && commitsOf(snapshot).some((commit) => commit.startsWith(revision));
}

function hasFiles({ routed }: EnvironmentView, snapshot: StoredSnapshot): boolean {
  return !!routed && !routed.lacks && haveSameTrees(routed.snapshot, withTrees(routed.snapshot, snapshot));
}

const hasLeadersFiles: Effect = (view) => hasFiles(view, view.leader?.routed?.snapshot ?? {});

function followedBy(view: EnvironmentView): string | undefined {
  return view.routed && aliasOf(view, Object.keys(view.routed.snapshot));
}

function timesOf({ seenAt, main }: Scene): { seenAt: number; changedAt: number } {
  return { seenAt, changedAt: Math.max(main.now, seenAt + 1) };
}

function nameOf(env: string): string {
  return describeEnvironment(environmentNamed(env));
}
