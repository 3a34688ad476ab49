import { z } from "zod";
import { isValidName, NO_EXTRA } from "../../store/inventory.js";
import { Dict } from "../../values/dict.js";
import { RenderError } from "../../values/errors.js";
import { decodeValue, encodeValue } from "../../values/json/codec.js";
import { SALT_VERSIONS } from "../../values/salt-version.js";
import { HttpError } from "../http-error.js";

const name = z.string().refine(isValidName, "must be text of 1 to 1024 characters");

/** A name can stand for `__env__` in a path or a ref, so it must not lead anywhere else. */
const environment = z
  .string()
  .refine(
    (text) => text === "" || (isValidName(text) && !/^[-/]|\.\.|\p{Cc}/u.test(text)),
    "cannot name an environment",
  )
  .nullish()
  .transform((text) => text || undefined);

/** Encoded afresh, so that equal values are equal text. */
const mapping = z.string().transform((text, context) => {
  let cause = "";
  try {
    const value = decodeValue(text);
    if (value instanceof Dict) return encodeValue(value);
  } catch (error) {
    if (!(error instanceof RenderError)) throw error;
    cause = `: ${error.message}`;
  }
  context.addIssue(`must hold an encoded mapping${cause}`);
  return z.NEVER;
});

const encoded = z.string().min(1);
const answer = z.object({ call: encoded, result: encoded });

export const compileBody = z.object({
  minion: name,
  grains: mapping,
  extra: mapping.nullish().transform((extra) => extra ?? NO_EXTRA),
  pillarenv: environment,
  saltenv: environment,
  learn: z.boolean().default(true),
  master: name.nullish(),
  pillar: mapping.optional(),
  override: z.boolean().default(false),
  salt_version: z.literal(SALT_VERSIONS).nullish(),
  answers: z
    .array(answer.extend({ result: encoded.nullable() }))
    .optional()
    .describe("Not with a minion's token"),
  resume: z
    .object({
      run: z.int(),
      chance: z.object({ now: z.int(), seed: z.string().regex(/^[0-9a-f]{64}$/) }),
      own: z.array(answer),
    })
    .optional(),
});

export const servedBody = z.object({
  master: name.nullish(),
  requests: z.array(
    z.object({
      minion: name,
      pillarenv: environment,
      saltenv: environment,
      learn: z.boolean().default(true),
      inputs: z
        .string()
        .regex(/^[0-9a-f]{32}$/)
        .nullish(),
      rollout: z.int().nullish(),
    }),
  ),
});

export const stateRunsBody = z.object({
  runs: z.array(
    z.object({
      minion: name,
      pillarenv: environment,
      saltenv: environment,
      what: z.string().min(1).max(64),
      passed: z.boolean(),
      started_seconds_ago: z.number().min(0),
    }),
  ),
});

export const masterBody = z.object({
  master: name,
  accepted: z.array(name),
  deleted: z.array(name).default([]),
  homes: z
    .array(z.object({ pillarenv: environment, saltenv: environment, minions: z.array(name) }))
    .default([]),
});

export const refreshBody = z.strictObject({
  target: z.string().min(1).max(4096),
  reason: z.string().max(500).optional(),
});

export const environmentQuery = z.object({ pillarenv: environment, saltenv: environment });

const flag = z.stringbool().default(false);
const whole = z.coerce.number().int().min(0);
const revealQuery = environmentQuery.extend({
  reveal: flag.describe("Admin only"),
  view: z
    .string()
    .max(64)
    .optional()
    .describe("The same reveal with the same text here is recorded once an hour"),
});
const key = z.string().min(1).describe('Such as db:replicas:0, or exactly, as in ["db", "replicas", 0]');

export const failuresQuery = revealQuery.extend({
  minion: name.optional(),
  warnings: flag.describe("List warnings too"),
  history: flag.describe(
    "List the causes that each run in the history brought in, newest first. They stay masked",
  ),
});
export const pillarQuery = revealQuery.extend({ minion: name });
export const keyQuery = pillarQuery.extend({ key });
export const valuesQuery = revealQuery.extend({
  key,
  glob: name.default("*"),
  target: z
    .string()
    .min(1)
    .max(4096)
    .optional()
    .describe("A compound target. It may ask about the pillar only with reveal"),
});
export const readersQuery = environmentQuery.extend({
  file: z.string().min(1).describe("Relative to its tree"),
  tree: z.string().optional().describe("A treeId, for that tree alone"),
});

const diffQuery = revealQuery.extend({
  limit: whole.min(1).default(500).describe("The most minions to compare"),
});
export const runDiffQuery = diffQuery.extend({ run: whole });
export const revisionsQuery = diffQuery.extend({
  from: name.optional().describe("A branch, tag or commit. What is published, if absent"),
  to: name,
});

export const minionsQuery = environmentQuery.extend({
  search: z
    .string()
    .max(256)
    .default("")
    .describe("Part of an id, or a glob if it holds * ? or [. In any case"),
  status: z.enum(["ok", "failed", "pending"]).optional(),
  offset: whole.default(0),
  limit: whole.max(1000).default(100),
});

export const rolloutQuery = minionsQuery.omit({ search: true, status: true });

export const orderBody = z.strictObject({
  ...environmentQuery.shape,
  run: z.int().positive().optional(),
  stage: z.int().positive().optional(),
  revision: name.optional(),
  seen: z
    .string()
    .max(64)
    .optional()
    .describe("The `release` of the status. The order is refused if that has changed"),
  reason: z.string().max(500).optional(),
});

export function parse<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input, {
    error: (issue) => (issue.input === undefined ? "must be given" : undefined),
  });
  if (result.success) return result.data;
  const problems = result.error.issues.map(
    ({ path, message }) => `${path.join(".") || "the body"}: ${message}`,
  );
  throw new HttpError(400, problems.join("; "));
}
