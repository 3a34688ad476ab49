// What the API answers. The OpenAPI file and the page's types are both made from these.
import { z } from "zod";

const text = z.string();
const count = z.int();
const flag = z.boolean();
const time = z.iso.datetime();
const list = <Item extends z.ZodType>(item: Item) => z.array(item).readonly();
const texts = list(text);
const value = z.unknown().describe("Any value. Masked, each scalar is its type, as in <str>");
const valueText = text.describe("The value for people: as JSON, but with keys in their own types");

export const problem = z.object({ error: text }).meta({ id: "Problem" });
export const caller = z.object({ role: text, actor: text.describe("How events name this token") });

const environment = z.object({ pillarenv: text.nullable(), saltenv: text.nullable() });
const commit = z
  .object({ id: text, author: text, email: text, date: text, subject: text })
  .meta({ id: "Commit" });
const atCommits = { commits: texts, commitDetails: list(commit) };

const place = z
  .object({ file: text, line: count, column: count.optional(), length: count.optional() })
  .meta({ id: "Place" });

const diagnostic = z
  .object({
    code: text.describe("See docs/errors.md"),
    message: text,
    file: text.nullable(),
    line: count.nullable(),
    column: count.optional().describe("Where the caret starts, from 1"),
    length: count.optional(),
    source: text.optional().describe("The excerpt"),
    detail: text.optional(),
    didYouMean: text.optional(),
    includedFrom: list(place).optional().describe("Nearest first"),
    commit: text.optional(),
    check: z
      .object({ name: text, file: text, line: count })
      .optional()
      .describe("The check that it breaks, and where that is written"),
  })
  .meta({ id: "Diagnostic" });

const rolloutStatus = z
  .object({
    run: count,
    cause: text,
    stage: count.describe("Its place in pillarline.rollout, from 1"),
    stages: list(z.object({ stage: count, minions: count })).describe(
      "Those that have minions. Everyone else comes after them",
    ),
    ...atCommits,
    minions: count.describe("How many have the release"),
    waiting: count.describe("How many more it will change"),
    stageStartedAt: time,
    secondsLeft: count.nullable().describe("Null if it waits for promote"),
    overdueSeconds: count.describe("How long it has been waiting for an order, or for states"),
    waitsForStates: flag,
    unfetched: count.describe("Minions that have the release, and have yet to ask for it"),
    states: z
      .object({ passed: count, regressed: count, failing: count, failed: count, silent: count })
      .describe("See docs/rollouts.md"),
  })
  .meta({ id: "Rollout" });

const release = text.describe("An order that has this as `seen` is refused once it has changed");

const environmentStatus = environment
  .extend({
    names: list(environment).describe("The other requests that it serves"),
    ...atCommits,
    compiled: count,
    failed: count,
    excused: count.describe("Minions that fail here, and ask only in other environments"),
    recompiled: count,
    pending: count,
    stale: text.nullable().describe("Why newer data could not be published"),
    staleSeconds: count.nullable(),
    run: count.nullable(),
    publishedAt: time.nullable(),
    checkedAt: time.nullable(),
    onDemand: flag,
    release,
    orders: list(z.enum(["rollback", "pin", "unpin", "release", "promote", "abort"])).describe(
      "Those that can be given now",
    ),
    pin: z
      .object({
        action: z.enum(["pin", "rollback"]),
        actor: text,
        at: time,
        commits: texts,
        reason: text.nullable(),
      })
      .nullable(),
    held: z
      .object({ run: count, commits: texts, reason: text, released: flag })
      .nullable()
      .describe("The run that is held. If several are, a change of files or of the config comes first"),
    progress: z
      .object({ run: count, done: count, total: count, startedAt: time })
      .nullable()
      .describe("The run under way, in minions"),
    rollout: rolloutStatus.nullable(),
  })
  .meta({ id: "Environment" });

export const status = z.object({
  environments: list(environmentStatus),
  problems: list(z.object({ host: text, pid: count, reason: text })).describe(
    "What is wrong with a running process, such as a broken config or a version that is not in force",
  ),
});

const failure = environment
  .extend({
    error: diagnostic,
    minions: texts.describe("None for fetch-failed, run-lost and bad-setup. In the history, the first 20"),
    count: count.describe("How many minions it affects"),
    severity: z.enum(["error", "warning"]),
    held: flag.describe("It is in a run that was held, so no minion has it"),
    since: z.object({
      run: count.describe("For fetch-failed, run-lost and bad-setup, the run that is published, or 0"),
      at: count.describe("Milliseconds since 1970"),
      commits: texts,
      commit: commit
        .nullable()
        .describe("The one that brought the fault. Null if none did, or if that is not certain"),
    }),
    otherMessages: texts.optional(),
    reproduce: text.nullable().describe("A shell command"),
  })
  .meta({ id: "Failure" });

export const failures = z.object({ failures: list(failure) });

const cause = z
  .enum([
    "first",
    "push",
    "order",
    "config",
    "upgrade",
    "inventory",
    "refresh",
    "restore",
    "promote",
    "abort",
  ])
  .optional()
  .describe("A change to a folder counts as a push. Absent from a run of version 0.1");

const run = z
  .object({
    run: count,
    parent: count
      .nullish()
      .describe("The run that was published when it began. Absent from a run of version 0.1"),
    cause,
    startedAt: time,
    durationMs: count,
    ...atCommits,
    outcome: z
      .enum(["published", "staged", "held", "lost"])
      .describe("Later runs take one that is staged through its stages"),
    rollout: count.optional().describe("Of such a later run: the one that was staged"),
    reason: text.optional().describe("Why it was held or lost"),
    recompiled: count.optional(),
    rewritten: count.optional(),
    changed: count.optional().describe("Minions with a new pillar"),
    failed: count.optional().describe("Minions that fail after it, or would have"),
  })
  .meta({ id: "Run" });

export const runs = z.object({ runs: list(run) });

const sides = {
  before: value.optional(),
  beforeText: valueText.optional(),
  after: value.optional(),
  afterText: valueText.optional(),
};

export const diff = z
  .object({
    from: texts.describe("Commits"),
    to: texts,
    files: texts.describe("The paths that differ, up to 200"),
    coverage: z.object({
      minions: count,
      compared: count,
      complete: flag.describe("False if a minion that was left out may have changed"),
      notes: texts.describe("What the diff does not cover, in sentences"),
    }),
    counts: z.record(text, count).describe("Minions by status"),
    groups: list(
      z.object({
        status: z.enum(["newly-failed", "fails-differently", "not-compared", "changed", "fixed"]),
        minions: texts,
        variants: count.describe("Over 1 if the masked values differ between the minions"),
        changes: list(
          z.object({
            kind: z.enum(["added", "removed", "changed", "reordered"]),
            key: text,
            path: list(z.unknown()),
            ...sides,
            beforeType: text.optional(),
            afterType: text.optional(),
          }),
        ),
        errors: list(diagnostic).optional(),
        warnings: list(diagnostic).optional(),
      }),
    ).describe("Minions with the same change, new failures first"),
  })
  .meta({ id: "Diff" });

export const minions = z.object({
  total: count.describe("How many match"),
  minions: list(z.object({ id: text, status: z.enum(["ok", "failed", "pending"]) })),
});

const pillarKey = z.object({
  key: text.describe(
    "The path, as explain takes it. It is a JSON list where colons would not tell it from another",
  ),
  name: text.describe("Its last part"),
  nameType: text,
  depth: count.describe("0 at the top"),
  type: text.describe("Python's name, such as dict, list or str"),
  size: count.optional().describe("The length of a dict or list"),
  text: text.optional().describe("Any other value, as JSON. Masked, it is as in <str>"),
});

export const pillar = z.object({
  minion: text,
  status: z.enum(["ok", "failed", "last-good", "pending"]),
  commits: texts,
  stale: text.nullable(),
  pending: flag.describe(
    "The minion has new grains, which this result does not have yet, or waits for its master's answers",
  ),
  outside: z
    .object({ confirmedAt: count.nullable().describe("Milliseconds since 1970") })
    .nullable()
    .describe("Set if the pillar depends on outside calls or custom Python"),
  errors: list(diagnostic),
  warnings: list(diagnostic),
  keys: list(pillarKey).describe(
    "Every key and list item, in order, each before its children. JSON objects would lose the order and the types",
  ),
});

const contributor = z.object({
  file: text.nullable(),
  line: count.nullable(),
  kind: text,
  effect: text,
  value,
  valueText,
  tree: text.optional().describe("The folder, or the remote's URL"),
  treeId: text.optional().describe("As readers takes it"),
  commit: text.optional().describe("The one that the tree is at"),
  source: text.optional().describe("The line"),
  aliasOf: text.optional(),
  expandedAt: place.optional(),
  includedFrom: list(place),
  grainsRead: texts,
  target: place
    .extend({
      environment: text,
      target: text,
      matcher: text,
      grains: z.record(text, z.unknown()),
      grainsText: valueText,
    })
    .optional()
    .describe("The top file entry that chose it, and the grains that it looked at"),
});

export const explanation = z.object({
  minion: text,
  key: text,
  found: flag,
  type: text.optional(),
  value: value.optional(),
  valueText: valueText.optional(),
  varies: flag.optional().describe("Each compile gives another value, so those of the sources are masked"),
  didYouMean: text.optional(),
  errors: list(diagnostic).optional(),
  sources: list(contributor).describe("In merge order, the winner last"),
  writtenIn: list(commit.nullable()).describe(
    "For each source, the commit that wrote its line, if that can be told",
  ),
});

export const readers = z.object({
  file: text,
  minions: texts.describe("Of all the trees below"),
  trees: list(z.object({ tree: text, treeId: text, minions: texts })).describe(
    "Each that has a file of this name",
  ),
});

export const values = z.object({
  total: count.describe("How many distinct values there are"),
  groups: list(z.object({ value, valueText, minions: texts })).describe("The largest 200"),
  without: texts.describe("Minions whose pillar lacks the key"),
  failed: texts.describe("Minions with no pillar"),
  outdated: texts.describe(
    "Minions that are counted by their last good pillar, or by one from before their new grains",
  ),
});

export const keyHistory = z.object({
  changes: list(
    z.object({
      run: count,
      cause: cause
        .or(z.literal("request"))
        .optional()
        .describe("With request, it came after the run, at no known time"),
      startedAt: time.nullable(),
      ...atCommits,
      change: z
        .enum(["set", "changed", "removed", "unknown"])
        .describe("Unknown if the pillar of that time cannot be had again"),
      newGrains: flag,
      inexact: flag.describe(
        "The pillar reads the clock, randomness or Python, so the values may not be those of that time",
      ),
      writtenIn: commit.nullable().describe("The commit that wrote the line"),
      file: text.nullable().describe("Where it was then set"),
      line: count.nullable(),
      ...sides,
    }),
  ).describe("Newest first"),
});

export const rollout = z.object({
  rollout: rolloutStatus.nullable(),
  total: count,
  minions: list(
    z.object({
      minion: text,
      stage: count.nullable().describe("Null for the last"),
      commits: texts,
      hasRelease: flag,
      fetched: flag
        .nullable()
        .describe("Like `states`, null if it does not have the release, or asks only in other environments"),
      states: z.enum(["passed", "regressed", "failing", "failed", "silent"]).nullable(),
    }),
  ).describe("Those whose pillar it changes, with those that need a look first"),
});

const destination = z.object({ run: count.nullable(), failed: count.nullable(), ...atCommits });

export const rollbackChoices = z.object({
  release,
  usual: destination.nullable().describe("Where a rollback that names nothing goes"),
  refusal: text.nullable().describe("Why there is no such place"),
  others: list(destination).describe("The other files that it can go to, newest first"),
});

export const event = environment
  .extend({
    at: time,
    action: z.enum([
      "rollback",
      "pin",
      "unpin",
      "release",
      "promote",
      "abort",
      "refresh",
      "reveal",
      "rollout",
      "broke",
      "recovered",
    ]),
    actor: text,
    environments: list(environment).describe(
      "Every environment that it covers, beginning with the one above",
    ),
    summary: text.describe("What happened, in words"),
    commits: texts,
    reason: text.nullable(),
  })
  .meta({ id: "Event" });

export const events = z.object({ events: list(event) });
export const refreshed = event.extend({
  minions: texts,
  skipped: texts.describe("Left out, since they are failing"),
});

const hash = z.unknown().describe("A mapping of text to text");
export const compiled = z.union([
  z
    .object({ record: hash, environment: hash, now: count })
    .describe("With the fields of record format 2. The record is not encrypted"),
  z.object({ needs: text, resume: z.unknown() }).describe("The call that the master must answer first"),
]);

export const heard = z.object({ again_seconds: z.number().describe("When to report the same again") });
export const masterHeard = heard.extend({
  unlisted: texts.describe("The minions that it had and did not mention"),
});
export const inventory = z.record(text, z.record(text, z.unknown()));
export const nothing = z.object({});

export type Commit = z.infer<typeof commit>;
export type Diagnostic = z.infer<typeof diagnostic>;
export type Place = z.infer<typeof place>;
export type Environment = z.infer<typeof environment>;
export type EnvironmentStatus = z.infer<typeof environmentStatus>;
export type Event = z.infer<typeof event>;
export type Failure = z.infer<typeof failure>;
export type Run = z.infer<typeof run>;
export type DiffGroup = z.infer<typeof diff>["groups"][number];
export type PillarKey = z.infer<typeof pillarKey>;
export type Contributor = z.infer<typeof contributor>;
export type Destination = z.infer<typeof destination>;
