import type { FastifyInstance, FastifyRequest } from "fastify";
import { planRevisionDiff, planRunDiff } from "../pipeline/inspect/diff-plan.js";
import { noSuchMinion, viewRouted } from "../pipeline/refusal.js";
import type { Service } from "../pipeline/service.js";
import { type Environment, environmentFilter, environmentName } from "../store/keys.js";
import { readPublication } from "../store/published.js";
import { recordEvent } from "../store/reporting/events.js";
import { readDetailedHistory } from "../store/reporting/history.js";
import { readReports } from "../store/reporting/reports.js";
import { listRolloutMinions, rolloutStatusOf } from "../store/reporting/rollouts.js";
import { searchMinions } from "../store/reporting/search.js";
import type { Auth } from "./auth.js";
import { HttpError } from "./http-error.js";
import { listKeys } from "./pillar-keys.js";
import {
  diffQuery,
  explainQuery,
  failuresQuery,
  minionsQuery,
  parse,
  pillarQuery,
  readersQuery,
  revisionsQuery,
  rolloutQuery,
  runParameters,
  environmentQuery,
} from "./schemas.js";

/** The routes that look at pillars, failures and runs. */
export function addInspectionRoutes(app: FastifyInstance, service: () => Service, auth: Auth): void {
  const { store, log } = service().context;
  const viewer = auth.allow("viewer");
  const clones = () => service().clones;

  /** The record comes first, so that nothing is revealed without one. */
  const permitReveal = async (
    request: FastifyRequest,
    query: Environment & { reveal: boolean },
    what: string,
  ) => {
    if (!query.reveal) return;
    const { role, actor } = auth.callerOf(request);
    if (role !== "admin") throw new HttpError(403, "only an admin token reveals values");
    const event = await recordEvent(store, environmentName(query), {
      action: "reveal",
      actor,
      summary: `revealed ${what}`,
    });
    log.info({ ...event, from: request.ip }, "reveal");
  };

  app.get("/api/v1/failures", viewer, async (request) => {
    const query = parse(failuresQuery, request.query);
    const reveal = query.reveal && !query.history;
    await permitReveal(request, { ...query, reveal }, "the excerpts of failures");
    const reports = await readReports(store, { ...query, env: environmentFilter(query) });
    return { failures: reveal ? await service().inspector.unmask(reports) : reports };
  });

  app.get("/api/v1/runs", viewer, async (request) => ({
    runs: await readDetailedHistory(store, environmentName(parse(environmentQuery, request.query))),
  }));

  app.get("/api/v1/runs/:run/diff", viewer, async (request, reply) => {
    const { run } = parse(runParameters, request.params);
    const query = parse(diffQuery, request.query);
    await permitReveal(request, query, `the diff of run ${run}`);
    const plan = await planRunDiff(store, { ...query, env: environmentName(query), clones }, run);
    const json = await service().inspector.diff(plan);
    return reply.type("application/json").send(json);
  });

  app.get("/api/v1/diff", viewer, async (request, reply) => {
    const { from, to, ...query } = parse(revisionsQuery, request.query);
    await permitReveal(request, query, `the diff from ${from ?? "what is published"} to ${to}`);
    const plan = await planRevisionDiff(store, { ...query, env: environmentName(query), clones }, from, to);
    const json = await service().inspector.diff(plan);
    return reply.type("application/json").send(json);
  });

  app.get("/api/v1/rollout", viewer, async (request) => {
    const { offset, limit, ...name } = parse(rolloutQuery, request.query);
    const view = await viewRouted(store, environmentName(name));
    const [rollout, minions] = await Promise.all([
      rolloutStatusOf(store, view),
      listRolloutMinions(store, view),
    ]);
    return { rollout, total: minions.length, minions: minions.slice(offset, offset + limit) };
  });

  app.get("/api/v1/minions", viewer, (request) => {
    const query = parse(minionsQuery, request.query);
    return searchMinions(store, environmentName(query), query);
  });

  app.get("/api/v1/pillar", viewer, async (request) => {
    const { minion, ...query } = parse(pillarQuery, request.query);
    await permitReveal(request, query, `the pillar of ${minion}`);
    const env = environmentName(query);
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
      keys: result.ok ? listKeys(result.pillar, query.reveal) : [],
    };
  });

  app.get("/api/v1/explain", viewer, async (request, reply) => {
    const { minion, key, ...query } = parse(explainQuery, request.query);
    await permitReveal(request, query, `the key ${key} of ${minion}`);
    const json = await service().inspector.explain(environmentName(query), {
      minion,
      key,
      reveal: query.reveal,
    });
    return reply.type("application/json").send(json);
  });

  app.get("/api/v1/readers", viewer, async (request) => {
    const { file, ...env } = parse(readersQuery, request.query);
    return { file, minions: await service().inspector.readersOf(environmentName(env), file) };
  });
}
