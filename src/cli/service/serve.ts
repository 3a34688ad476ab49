import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { Server as TlsServer } from "node:tls";
import type { Logger } from "pino";
import { followRenewals, readCertificate } from "../../http/tls.js";
import { InventoryFile } from "../../pipeline/fetch/inventory-file.js";
import { within } from "../../pipeline/lifecycle.js";
import { keepCurrent } from "../../pipeline/reload.js";
import { startService } from "../../pipeline/service.js";
import { loadSetup } from "../../pipeline/setup.js";
import { cipherFromEnvironment } from "../../pipeline/store-key.js";
import { prepareDataDir } from "../../sources/data-folder.js";
import { newToken } from "../../store/access/tokens.js";
import { explainRedisError } from "../../store/redis/errors.js";
import { UsageError } from "../../values/usage-error.js";
import { DEFAULT_DATA_DIR, DEFAULT_LISTEN } from "../commands/options.js";
import { openStore } from "../redis.js";
import { createLog, defaultJobs, parseAddress } from "./daemon.js";

export interface ServeOptions {
  readonly config: string;
  readonly inventory?: string | undefined;
  readonly listen?: string | undefined;
  readonly tlsCert?: string | undefined;
  readonly tlsKey?: string | undefined;
  readonly trustProxy?: string | undefined;
  readonly dataDir?: string | undefined;
  readonly jobs?: number | undefined;
}

export interface Serving {
  readonly url: string;
  readonly redisUrl: string;
  readonly adminToken: string;
  readonly stop: () => Promise<void>;
}

/** Beyond it a new connection is tried again only after seconds, when an adapter has given up. The kernel may cap it. */
const LISTEN_BACKLOG = 65_535;
const REQUEST_DRAIN_MS = 3000;
const LOOPBACK = /^(?:127\.|::1$|localhost$)/;

/** Starts every role, and resolves once the server is listening. */
export async function serve(options: ServeOptions): Promise<Serving> {
  const { dataDir = DEFAULT_DATA_DIR, listen = DEFAULT_LISTEN, jobs = defaultJobs() } = options;
  const { env } = process;
  const address = parseAddress(listen);
  const tls = openTls(options);
  const log = createLog();
  const cipher = cipherFromEnvironment();
  const setup = loadSetup(options.config, cipher);
  const inventory = options.inventory === undefined ? undefined : new InventoryFile(options.inventory);
  prepareDataDir(dataDir);
  const adminToken = env.PILLARLINE_API_TOKEN || savedAdminToken(adminTokenFile(dataDir), log);

  const { close, ...opened } = await openStore(env.REDIS_URL, cipher, dataDir, (message) =>
    log.error(message),
  );
  const stops = [close];
  const stop = async () => {
    for (const next of stops.splice(0).reverse()) await next();
  };
  try {
    const service = await keepCurrent({ ...setup, ...opened, log }, (context) =>
      startService(context, { dataDir, inventory, renderers: jobs }),
    );
    stops.push(service.stop);
    // Loaded last, while the render processes start and the first fetch runs.
    const { createServer } = await import("../../http/server.js");
    const app = await createServer(service.current, {
      tokens: {
        admin: adminToken,
        adapter: env.PILLARLINE_ADAPTER_TOKEN,
        viewer: env.PILLARLINE_VIEWER_TOKEN,
      },
      webhookSecret: env.PILLARLINE_WEBHOOK_SECRET,
      certificate: tls?.certificate,
      trustProxy: options.trustProxy,
    });
    if (tls && app.server instanceof TlsServer) {
      const stopFollowing = followRenewals(app.server, tls.files, tls.certificate, service.current().context);
      stops.push(async () => stopFollowing());
    }
    stops.push(() => within(REQUEST_DRAIN_MS, app.close()));
    const url = await app.listen({ ...address, backlog: LISTEN_BACKLOG }).catch((error: Error) => {
      throw new UsageError(`cannot listen on ${listen}: ${error.message}`);
    });
    log.info({ url, webhooks: Boolean(env.PILLARLINE_WEBHOOK_SECRET) }, "listening");
    if (!tls && !LOOPBACK.test(address.host)) {
      log.warn("this is plain HTTP beyond loopback: give --tls-cert and --tls-key, or put TLS in front");
    }
    return { url, redisUrl: opened.redisUrl, adminToken, stop };
  } catch (error) {
    const explained = explainRedisError(opened.store.redis, error);
    await stop();
    throw explained;
  }
}

function openTls({ tlsCert: certFile, tlsKey: keyFile }: ServeOptions) {
  if (certFile === undefined && keyFile === undefined) return undefined;
  if (!certFile || !keyFile) throw new UsageError("give both --tls-cert and --tls-key");
  return { files: { certFile, keyFile }, certificate: readCertificate({ certFile, keyFile }) };
}

export function adminTokenFile(dataDir = DEFAULT_DATA_DIR): string {
  return resolve(dataDir, "admin-token");
}

function savedAdminToken(file: string, log: Logger): string {
  if (!existsSync(file)) writeFileSync(file, `${newToken()}\n`, { mode: 0o600 });
  log.info({ file }, "PILLARLINE_API_TOKEN is not set, so the admin token is the one in this file");
  return readFileSync(file, "utf8").trim();
}
