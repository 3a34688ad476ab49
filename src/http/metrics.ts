import type { FastifyInstance } from "fastify";
import { Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import type { Service } from "../pipeline/service.js";
import { environmentName } from "../store/keys.js";
import { countRenderers } from "../store/renderers.js";
import { readHistory } from "../store/reporting/history.js";
import { type EnvironmentStatus, readStatus } from "../store/reporting/status.js";

type Facts = EnvironmentStatus & { readonly lastRunMs: number | undefined };

const seconds = (date: string | null) => (date === null ? undefined : Date.parse(date) / 1000);

const ENVIRONMENT_GAUGES: readonly [
  name: string,
  help: string,
  read: (facts: Facts) => number | undefined,
][] = [
  ["minions_compiled", "Minions that have a pillar.", (facts) => facts.compiled],
  ["minions_failed", "Minions that have an error.", (facts) => facts.failed],
  [
    "minions_pending",
    "Minions that are waiting for a run, or for their master's answers.",
    (facts) => facts.pending,
  ],
  ["environment_stale", "1 if newer data could not be published.", (facts) => Number(facts.stale !== null)],
  ["environment_held", "1 if a run is held.", (facts) => Number(facts.held !== null)],
  ["environment_pinned", "1 if it is pinned or rolled back.", (facts) => Number(facts.pin !== null)],
  ["rollout_stage", "The stage of its rollout, or 0 with none.", (facts) => facts.rollout?.stage ?? 0],
  ["rollout_minions", "Minions that the rollout has reached.", (facts) => facts.rollout?.minions],
  ["rollout_minions_waiting", "Minions that it has yet to reach.", (facts) => facts.rollout?.waiting],
  [
    "rollout_minions_regressed",
    "Minions on it that fail a state run which they passed.",
    (facts) => facts.rollout?.states.regressed,
  ],
  [
    "rollout_overdue_seconds",
    "How long its stage has waited for an order, or for states.",
    (facts) => facts.rollout?.overdueSeconds ?? 0,
  ],
  [
    "environment_checked_timestamp_seconds",
    "When the sources last matched.",
    (facts) => seconds(facts.checkedAt),
  ],
  [
    "environment_published_timestamp_seconds",
    "When the last run published.",
    (facts) => seconds(facts.publishedAt),
  ],
  ["last_run_recompiled", "Minions that the last run compiled.", (facts) => facts.recompiled],
  [
    "last_run_duration_seconds",
    "How long the last run took.",
    (facts) => facts.lastRunMs && facts.lastRunMs / 1000,
  ],
];

/** The fleet's figures are read from Redis at each scrape, so they cover every worker. */
export function addMetricsRoute(app: FastifyInstance, service: () => Service): void {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  const gauge = (name: string, help: string, labelNames: string[] = []) =>
    new Gauge({ name: `pillarline_${name}`, help, labelNames, registers });

  const perEnvironment = ENVIRONMENT_GAUGES.map(([name, help, read]) => ({
    metric: gauge(name, help, ["pillarenv", "saltenv"]),
    read,
  }));
  const redisUp = gauge("redis_up", "1 if Redis answered this scrape.");
  const renderers = gauge("render_workers", "Running render workers with this config and version.");
  const problems = gauge("problems", "Problems of running processes, as status lists them.");
  const requests = new Counter({
    name: "pillarline_http_requests_total",
    help: "Requests that this process has answered.",
    labelNames: ["route", "status"],
    registers,
  });
  new Counter({
    name: "pillarline_on_demand_compiles_total",
    help: "Compiles on request in this process, since its config was loaded.",
    registers,
    collect() {
      this.reset();
      this.inc(service().onDemand.compiles);
    },
  });

  app.addHook("onResponse", async (request, reply) => {
    requests.inc({ route: request.routeOptions.url ?? "", status: reply.statusCode });
  });

  app.get("/metrics", async (_request, reply) => {
    const fleet = await readFleet(service()).catch((error: Error) => {
      service().context.log.error({ reason: error.message }, "the fleet's metrics could not be read");
      return undefined;
    });
    redisUp.set(Number(fleet !== undefined));
    renderers.set(fleet?.renderers ?? 0);
    problems.set(fleet?.problems ?? 0);
    for (const { metric, read } of perEnvironment) {
      metric.reset();
      for (const facts of fleet?.environments ?? []) {
        const value = read(facts);
        if (value !== undefined)
          metric.set({ pillarenv: facts.pillarenv ?? "", saltenv: facts.saltenv ?? "" }, value);
      }
    }
    return reply.type(registry.contentType).send(await registry.metrics());
  });
}

async function readFleet({
  context: { store, configDigest },
}: Service): Promise<{ renderers: number; problems: number; environments: Facts[] }> {
  const withLastRun = async (status: EnvironmentStatus): Promise<Facts> => {
    const [last] = await readHistory(store, environmentName(status), 1);
    return { ...status, lastRunMs: last?.durationMs };
  };
  const { environments, problems } = await readStatus(store);
  return {
    renderers: await countRenderers(store, configDigest),
    problems: problems.length,
    environments: await Promise.all(environments.map(withLastRun)),
  };
}
