import type { Redis } from "ioredis";
import { type PrintableResult, printResult } from "../compile/print.js";
import { describeScope, keys, type Scope, scopeName } from "../store/keys.js";
import { type Reading, readRecords } from "../store/read.js";
import {
  type LastGood,
  parseList,
  restoreDiagnostic,
  type StoredDiagnostic,
  type StoredRecord,
} from "../store/record.js";
import { readCheckPromise, stalenessOf } from "../store/status.js";
import { decodeValue } from "../values/codec.js";
import type { Dict } from "../values/dict.js";
import { globMatcher } from "../values/fnmatch.js";
import { UsageError } from "../values/usage-error.js";
import { isRefusal, withStore } from "./redis.js";
import { formatResult } from "./report.js";
import type { PrintFlags } from "./service-options.js";
import { write } from "./output.js";

export type GetFlags = PrintFlags & Scope;

/** Prints the records of one publish, sorted by minion. */
export async function get(glob: string, flags: GetFlags): Promise<void> {
  const { minions, pending, reading, checkWithin } = await withStore(flags, (redis) =>
    read(redis, scopeName(flags), glob),
  );
  const { records, environment, now } = reading;
  const place = describeScope(flags);
  if (!environment.format && (flags.pillarenv || flags.saltenv)) {
    throw new UsageError(`${place} is not published: "pillarline status" lists those that are`);
  }
  const complain = (message: string) => {
    console.error(`pillarline: ${message}`);
    process.exitCode = 1;
  };
  const stale = stalenessOf(environment, now, checkWithin);
  if (stale) complain(`${place} has been stale for ${stale.seconds} s: ${stale.reason}`);
  if (!environment.run) return complain(`nothing has been published for ${place}`);
  if (minions.length === 0) return complain(`no minion in ${place} matches ${glob}`);

  const commits = parseList(environment.commits);
  for (const [n, minion] of minions.entries()) {
    const record = records[n];
    if (!record) {
      complain(`${minion} has no record in ${place}`);
      continue;
    }
    if (record.status !== "ok") process.exitCode = 1;
    const { result, lastGood } = restore(minion, record, reading);
    const labels = { lastGood, stale: stale?.reason, pending: pending.has(minion) || undefined };
    if (flags.format === "jsonl") await write(`${withLabels(printResult(result, commits), labels)}\n`);
    else {
      if (labels.pending) await write(`# ${minion} has new grains, which this result does not have yet.\n`);
      if (lastGood)
        await write(
          `# ${minion} is failing. This is its last good pillar, from ${new Date(lastGood.at).toISOString()}.\n`,
        );
      await write(formatResult(result));
    }
  }
}

async function read(redis: Redis, scope: string, glob: string) {
  let [minions, checkWithin] = [[glob], Number.POSITIVE_INFINITY];
  let pending = new Set<string>();
  try {
    checkWithin = await readCheckPromise(redis);
    pending = new Set(await redis.zrange(keys.of(scope, "pending"), "0", "-1"));
    if (/[*?[]/.test(glob)) {
      const published = await redis.hkeys(keys.of(scope, "index"));
      const matches = globMatcher(glob);
      minions = [...new Set([...pending, ...published])]
        .filter((minion) => minion === glob || matches(minion))
        .sort();
    }
  } catch (error) {
    // A minion's own user cannot list anything, so for it the argument is an id, whatever it looks like.
    if (!isRefusal(error)) throw error;
  }
  return { minions, pending, checkWithin, reading: await readRecords(redis, scope, minions) };
}

function restore(minion: string, record: StoredRecord, { environment }: Reading) {
  const diagnostics = (json: string | undefined) =>
    parseList<StoredDiagnostic>(json).map((stored) => restoreDiagnostic(stored, environment));
  const [errors, warnings] = [diagnostics(record.errors), diagnostics(record.warnings)];
  const result: PrintableResult =
    record.pillar === undefined
      ? { minion, warnings, ok: false, errors }
      : { minion, warnings, ok: true, pillar: decodeValue(record.pillar) as Dict };
  const lastGood =
    record.last_good === undefined ? undefined : { ...(JSON.parse(record.last_good) as LastGood), errors };
  return { result, lastGood };
}

function withLabels(line: string, labels: Record<string, unknown>): string {
  const json = JSON.stringify(labels);
  return json === "{}" ? line : `${line.slice(0, -1)}, ${json.slice(1)}`;
}
