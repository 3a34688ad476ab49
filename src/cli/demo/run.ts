import { rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { prepareDataDir } from "../../sources/data-folder.js";
import { newToken } from "../../store/access/tokens.js";
import { freePort } from "../../pipeline/private-redis/free-port.js";
import { shellWord } from "../../values/shell-word.js";
import { DEFAULT_DATA_DIR, DEFAULT_LISTEN } from "../commands/options.js";
import { runUntilStopped } from "../service/daemon.js";
import { type Serving, serve } from "../service/serve.js";
import { installWebhook, prepareDemo } from "./repository.js";

export interface DemoFlags {
  readonly listen?: string;
  readonly dataDir: string;
}

const PROGRAM = fileURLToPath(new URL("../main.js", import.meta.url));
const FIRST_PUBLISH_MS = 60_000;

export function runDemo(flags: DemoFlags): Promise<never> {
  const folder = resolve(flags.dataDir);
  const { env } = process;
  // Routine logs would push the instructions off the screen.
  env.PILLARLINE_LOG_LEVEL ||= "error";
  const secret = (env.PILLARLINE_WEBHOOK_SECRET ||= newToken());

  return runUntilStopped(async () => {
    prepareDataDir(folder);
    const demo = prepareDemo(folder);
    const listen = flags.listen ?? `127.0.0.1:${await freePort(Number(DEFAULT_LISTEN.split(":")[1]))}`;
    // With the service's data in the default place, commands typed in the demo's folder need no flags.
    const dataDir = join(folder, DEFAULT_DATA_DIR);
    const service = await serve({ config: demo.config, inventory: demo.inventory, listen, dataDir });
    installWebhook(demo, service.url, secret);
    rmSync(join(folder, "pillarline"), { force: true });
    symlinkSync(PROGRAM, join(folder, "pillarline"));
    await firstPublish(service);
    console.log(instructions(folder, service));
    return service;
  });
}

/** So that the first command that the user pastes has something to show. */
async function firstPublish({ url, adminToken }: Serving): Promise<void> {
  for (const deadline = Date.now() + FIRST_PUBLISH_MS; Date.now() < deadline; await sleep(200)) {
    const response = await fetch(`${url}/api/v1/status`, {
      headers: { authorization: `Bearer ${adminToken}` },
    });
    const { environments = [] } = (await response.json()) as { environments?: { commits: string[] }[] };
    if (environments.length > 0 && environments.every(({ commits }) => commits.length > 0)) return;
  }
  console.error("pillarline: the demo has not published yet; `status` says why.");
}

function instructions(folder: string, { url, adminToken }: Serving): string {
  const { REDIS_URL, PILLARLINE_API_TOKEN } = process.env;
  const token = PILLARLINE_API_TOKEN ? "$PILLARLINE_API_TOKEN" : `$(cat ${DEFAULT_DATA_DIR}/admin-token)`;
  const page = PILLARLINE_API_TOKEN
    ? `${url} (sign in with $PILLARLINE_API_TOKEN)`
    : `${url}/#token=${adminToken}`;
  return `
The pillarline demo is running at ${url}: 20 minions, and the branches main and staging.
Open the web page: ${page}

Ctrl-C stops it. In another terminal${REDIS_URL ? ", with the same REDIS_URL" : ""}:

  cd ${shellWord(folder)}

Read a minion's pillar, and see why db-03 has none:

  ./pillarline get web-01
  ./pillarline get web-01 --pillarenv staging
  ./pillarline failures

Push a change. A webhook starts the compile at once:

  echo "motd: Hello at $(date +%T)" > pillar/motd.sls
  git -C pillar commit -qam "Change the greeting" && git -C pillar push -q
  ./pillarline get web-01

Push a mistake. A check holds it, and every minion keeps its pillar:

  printf 'memcached:\\n  port: "11211"\\n  memory_mb: 64\\n' > pillar/cache.sls
  git -C pillar commit -qam "Quote the port" && git -C pillar push -q
  ./pillarline failures
  git -C pillar revert --no-edit HEAD && git -C pillar push -q

Then see what is published, here or over HTTP:

  ./pillarline status
  curl -H "Authorization: Bearer ${token}" ${url}/api/v1/status

To serve your own pillar: npm start -- --config /etc/salt/master, or pillarline serve.
`;
}
