import { z } from "zod";

const seconds = z.number().positive().max(2_000_000);
const count = z.int().positive();
const percent = z.number().min(0).max(100).default(50);

const stage = z
  .strictObject({
    target: z.string().min(1).optional(),
    percent: z.number().positive().max(100).optional(),
    wait_seconds: z.number().min(0).max(2_000_000).optional(),
    wait_for_states: z.boolean().optional(),
  })
  .refine(
    ({ target, percent }) => (target === undefined) !== (percent === undefined),
    "needs a target or a percent, and not both",
  )
  .refine(
    ({ wait_for_states, wait_seconds }) => !wait_for_states || wait_seconds !== undefined,
    "needs wait_seconds beside wait_for_states. It may be 0",
  );

/** The keys under `pillarline:` that tune the service. None can change a result. See docs/service.md. */
export const serviceSettings = {
  serve_last_good: z.boolean().default(false),
  batch_size: count.default(250),
  volatile_refresh_seconds: seconds.default(300),
  worker_wait_seconds: seconds.default(10),
  idle_environment_seconds: seconds.default(86_400),
  on_demand_environments: count.default(100),
  on_demand_requests: count.default(4096),
  run_history: count.default(200),
  notify_timeout_seconds: seconds.default(10),
  failure_history: count.default(200),
  kept_versions: z.int().min(2).default(5),
  rollout: z.array(stage).max(100).default([]),
  rollout_abort_percent: z.number().min(0).max(100).default(10),
  requests_per_minute: z
    .strictObject({
      unauthorized: count.default(100),
      minion: count.default(120),
      other: count.default(6000),
    })
    .prefault({}),
  brake: z
    .strictObject({
      enabled: z.boolean().default(true),
      emptied_percent: percent,
      large_fleet: count.default(100),
      failed_percent: percent,
      stripped_percent: percent,
      lost_keys_percent: percent,
    })
    .prefault({}),
};

export type ServiceSettings = z.infer<z.ZodObject<typeof serviceSettings>>;
