import { listEnvironments } from "../store/environments.js";
import type { Clones } from "./archive.js";
import { type FetchWorker, type FetchWorkerOptions, startFetchWorker } from "./fetch-worker.js";
import { Inspector } from "./inspect/inspector.js";
import { within } from "./lifecycle.js";
import { OnDemand } from "./on-demand.js";
import { openQueue, requestFetches } from "./queues.js";
import { RenderPool } from "./render/pool.js";
import { startRenderWorker } from "./render/worker.js";
import { sourcesOf } from "./fetch/sources.js";
import type { Context } from "./setup.js";

export interface ServiceOptions extends FetchWorkerOptions {
  /** Zero leaves runs to `worker render` processes elsewhere. */
  readonly renderers: number;
}

/** Every role of `serve`, for one config. */
export interface Service extends FetchWorker {
  readonly context: Context;
  readonly clones: Clones;
  readonly inspector: Inspector;
  readonly onDemand: OnDemand;
  /** Queues a fetch of every source. */
  readonly fetchAll: () => Promise<void>;
}

export async function startService(context: Context, options: ServiceOptions): Promise<Service> {
  const { store, config } = context;
  // Render processes take a while to load, so they start first.
  const pool = new RenderPool(context, options.renderers);
  const renderer = options.renderers > 0 ? startRenderWorker(context, options.renderers, pool) : undefined;
  const fetcher = await startFetchWorker(context, options).catch(async (error: unknown) => {
    await renderer?.stop();
    throw error;
  });
  const queue = openQueue(context, "fetch");
  const onDemand = new OnDemand(context, pool, (sources) => requestFetches(context, queue, sources));
  const inspector = new Inspector(context, pool, options.dataDir);
  return {
    context,
    clones: { config, dataDir: options.dataDir },
    inspector,
    onDemand,
    isPrimed: fetcher.isPrimed,
    fetchAll: async () => requestFetches(context, queue, sourcesOf(config, await listEnvironments(store))),
    async stop() {
      await Promise.all([fetcher.stop(), renderer?.stop(), within(1000, queue.close())]);
      pool.close();
    },
  };
}
