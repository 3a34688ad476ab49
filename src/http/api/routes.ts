// Every route under /api/v1/. The server, the OpenAPI file and the page all go by this table.
import type { z } from "zod";
import type { Grant } from "../../store/access/tokens.js";
import * as answers from "./answers.js";
import * as requests from "./requests.js";

export interface Route {
  readonly summary: string;
  readonly description?: string;
  /** Besides an admin. */
  readonly roles: readonly Grant["role"][];
  /** A GET has parameters, in its path or its query. A POST has a body. */
  readonly parameters?: z.ZodObject;
  readonly body?: z.ZodType;
  readonly mostBytes?: number;
  /** It is recorded, and then takes effect. */
  readonly isOrder?: boolean;
  readonly answer: z.ZodType;
}

const MEGABYTE = 1024 * 1024;

const look = <Parameters extends z.ZodObject, Answer extends z.ZodType>(
  summary: string,
  parameters: Parameters,
  answer: Answer,
) => ({ summary, roles: ["viewer"], parameters, answer }) as const;

const order = (summary: string, description?: string) =>
  ({
    summary,
    ...(description && { description }),
    roles: [],
    body: requests.orderBody,
    isOrder: true,
    answer: answers.event,
  }) as const;

export const ROUTES = {
  whoami: { summary: "The token's role", roles: ["viewer", "adapter"], answer: answers.caller },
  status: {
    summary: "Each environment, the default one first. Cheap enough to poll for a run's progress",
    roles: ["viewer", "adapter"],
    answer: answers.status,
  },
  failures: look(
    "Failures by cause, in every environment unless one is named",
    requests.failuresQuery,
    answers.failures,
  ),
  runs: look("An environment's runs, newest first", requests.environmentQuery, answers.runs),
  "runs/{run}/diff": look(
    "What a run changed, or a held or staged one would",
    requests.runDiffQuery,
    answers.diff,
  ),
  diff: look(
    "What a revision would change. It runs no changed code, and decrypts nothing unless values are revealed",
    requests.revisionsQuery,
    answers.diff,
  ),
  minions: look("Search an environment's minions, sorted by id", requests.minionsQuery, answers.minions),
  pillar: look("A minion's published pillar, or its errors", requests.pillarQuery, answers.pillar),
  explain: look(
    "Each source that set a key of a minion's published pillar",
    requests.keyQuery,
    answers.explanation,
  ),
  history: look("The runs that set or changed a key of a minion", requests.keyQuery, answers.keyHistory),
  values: look("Each distinct value at a key, with its minions", requests.valuesQuery, answers.values),
  readers: look("The minions whose published result read a file", requests.readersQuery, answers.readers),
  rollout: look("The rollout under way, and who has which release", requests.rolloutQuery, answers.rollout),
  events: look(
    "Who did what and when, and when environments broke and recovered, newest first",
    requests.environmentQuery,
    answers.events,
  ),
  "rollback-choices": look("Where a rollback can go", requests.environmentQuery, answers.rollbackChoices),

  rollback: order(
    "Pin an environment to the files that it had before, or at `run`",
    "With no `run` or `revision`, a held push pins what is published. The answer is then 409 if the config, a refresh or the inventory is held, or if the config was the last thing to change pillars.",
  ),
  pin: order("Pin an environment to what it has now, to `run` or to `revision`"),
  unpin: order("Have an environment follow its sources again"),
  release: order(
    "Publish the run that is held. With `run`, only if that is still the held run",
    "The answer is 409 for a run that is held for its secrets, which only a store key or `none` lets out.",
  ),
  promote: order("Take the rollout to its next stage. With `run` or `stage`, only if it is still there"),
  abort: order(
    "Take every minion back from the rollout. With `run`, only if that is still the one under way",
  ),
  refresh: {
    summary: "Have the engines refresh the minions of a glob or a compound target",
    roles: [],
    body: requests.refreshBody,
    isOrder: true,
    answer: answers.refreshed,
  },

  compile: {
    summary: "Compile one minion now. docs/record-format.md has the details",
    description:
      "The answer is 429 with Retry-After if too many requests are waiting. It is 503 if this server's config is not in force. It is also if the environment has no release with this config: its first run, a config edit or an upgrade is held, lost or still under way after 25 s. And it is if the minion's templates call something outside, and its pillar would lose most keys, or would change while a refresh is held.",
    roles: ["adapter", "minion"],
    body: requests.compileBody,
    // Grains, the incoming pillar and answers are each JSON inside JSON.
    mostBytes: 16 * MEGABYTE,
    answer: answers.compiled,
  },
  served: {
    summary: "Report requests that were answered from Redis",
    roles: ["adapter", "minion"],
    body: requests.servedBody,
    mostBytes: MEGABYTE,
    answer: answers.heard,
  },
  "state-runs": {
    summary: "Report how state runs ended",
    roles: ["adapter"],
    body: requests.stateRunsBody,
    mostBytes: MEGABYTE,
    answer: answers.nothing,
  },
  master: {
    summary: "Report a master's keys, and the environments in its minions' configs",
    roles: ["adapter"],
    body: requests.masterBody,
    // A master lists each of its minions twice.
    mostBytes: 32 * MEGABYTE,
    answer: answers.masterHeard,
  },
  inventory: {
    summary: "Each minion's grains by its id, as an inventory file",
    roles: ["inventory"],
    answer: answers.inventory,
  },
} as const satisfies Record<string, Route>;

export type Path = keyof typeof ROUTES;
export type AnswerOf<P extends Path> = z.infer<(typeof ROUTES)[P]["answer"]>;
export type InputOf<P extends Path> = (typeof ROUTES)[P] extends
  | { parameters: infer Schema }
  | { body: infer Schema }
  ? z.output<Schema>
  : undefined;
