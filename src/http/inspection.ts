import { planRevisionDiff, planRunDiff } from "../pipeline/inspect/diff-plan.js";
import { describeKeyChanges, planKeyHistory, printKeyChange } from "../pipeline/inspect/key-history.js";
import { noSuchMinion, Refusal, readKnownReports, viewRouted } from "../pipeline/refusal.js";
import type { Service } from "../pipeline/service.js";
import { environmentFilter, environmentName } from "../store/keys.js";
import { readPublication } from "../store/published.js";
import { readDetailedHistory } from "../store/reporting/history.js";
import { listRolloutMinions, rolloutStatusOf } from "../store/reporting/rollouts.js";
import { searchMinions } from "../store/reporting/search.js";
import { readStatus } from "../store/reporting/status.js";
import type { Store } from "../store/store.js";
import type { Router } from "./api/router.js";
import type { AnswerOf, InputOf } from "./api/routes.js";
import { listKeys } from "./pillar-keys.js";
import { Reveals } from "./reveals.js";

/** The routes that look at pillars, failures and runs. */
export function addInspectionRoutes(router: Router, service: () => Service): void {
  const { store } = service().context;
  const reveals = new Reveals(service().context, router.auth);
  const clones = () => service().clones;

  router.add("status", () => readStatus(store));

  router.add("failures", (query, request, signal) => {
    const reveal = query.reveal && !query.history;
    return reveals.guard(request, { ...query, reveal }, "the excerpts of failures", async () => {
      const reports = await readKnownReports(store, { ...query, env: environmentFilter(query) });
      return { failures: reveal ? await service().inspector.unmask(reports, signal) : reports };
    });
  });

  router.add("runs", async (query) => ({ runs: await readDetailedHistory(store, environmentName(query)) }));

  router.add("runs/{run}/diff", ({ run, ...query }, request, signal) =>
    reveals.guard(request, query, `the diff of run ${run}`, async () =>
      service().inspector.diff(
        await planRunDiff(store, { ...query, env: environmentName(query), clones }, run),
        signal,
      ),
    ),
  );

  router.add("diff", ({ from, to, ...query }, request, signal) =>
    reveals.guard(request, query, `the diff from ${from ?? "what is published"} to ${to}`, async () =>
      service().inspector.diff(
        await planRevisionDiff(store, { ...query, env: environmentName(query), clones }, from, to),
        signal,
      ),
    ),
  );

  router.add("rollout", async ({ offset, limit, ...name }) => {
    const view = await viewRouted(store, environmentName(name));
    const [rollout, minions] = await Promise.all([
      rolloutStatusOf(store, view),
      listRolloutMinions(store, view),
    ]);
    return { rollout, total: minions.length, minions: minions.slice(offset, offset + limit) };
  });

  router.add("minions", (query) => searchMinions(store, environmentName(query), query));

  router.add("pillar", (query, request) =>
    reveals.guard(request, query, `the pillar of ${query.minion}`, () => readPillar(store, query)),
  );

  router.add("explain", ({ minion, key, ...query }, request, signal) =>
    reveals.guard(request, query, `the key ${key} of ${minion}`, () =>
      service().inspector.explain(environmentName(query), { minion, key, reveal: query.reveal }, signal),
    ),
  );

  router.add("history", ({ minion, key, ...query }, request, signal) =>
    reveals.guard(request, query, `the history of ${key} on ${minion}`, async () => {
      const question = await planKeyHistory(
        store,
        environmentName(query),
        { minion, key, reveal: query.reveal },
        clones,
      );
      const changes = await describeKeyChanges(
        store,
        question.env,
        clones(),
        await service().inspector.ask({ topic: "history", ...question }, signal),
      );
      return `{"changes": [${changes.map((change) => printKeyChange(change, true)).join(", ")}]}`;
    }),
  );

  router.add("values", ({ glob, key, target, ...query }, request, signal) =>
    reveals.guard(request, query, `the key ${key} of the minions ${glob}`, async () => {
      const question = {
        topic: "values",
        name: environmentName(query),
        glob,
        key,
        target,
        reveal: query.reveal,
      } as const;
      await viewRouted(store, question.name);
      const answer = await service().inspector.ask(question, signal);
      if ("refusal" in answer) throw new Refusal("conflict", answer.refusal);
      return answer.json;
    }),
  );

  router.add("readers", async ({ file, tree, ...env }) => {
    const trees = await service().inspector.readersOf(environmentName(env), file, tree);
    return { file, minions: [...new Set(trees.flatMap(({ minions }) => minions))].sort(), trees };
  });
}

async function readPillar(
  store: Store,
  { minion, reveal, ...name }: InputOf<"pillar">,
): Promise<AnswerOf<"pillar">> {
  const env = environmentName(name);
  const publication = await readPublication(store, env, minion, { glob: false });
  const published = publication.resultAt(0);
  if (!published) throw noSuchMinion(env, minion);
  const { result, lastGood, pending, outside } = published;
  return {
    minion,
    status: lastGood ? "last-good" : result.ok ? "ok" : published.awaits ? "pending" : "failed",
    commits: published.commits,
    stale: publication.stale?.reason ?? null,
    pending,
    outside: outside ?? null,
    errors: result.ok ? (lastGood?.errors ?? []) : result.errors,
    warnings: result.warnings,
    keys: result.ok ? listKeys(result.pillar, reveal) : [],
  };
}
