import { connect } from "../../store/redis/connection.js";
import { loadSetup } from "../setup.js";
import { Renderer } from "./renderer.js";
import type { ChildMessage, StartMessage, Task, TaskResult } from "./task.js";

const ALIVE_EVERY_MS = 1000;

/** Answers a `RenderPool` until it hangs up. */
export function serveParent(): void {
  let renderer: Renderer | undefined;
  const handle = async (message: StartMessage | Task): Promise<TaskResult<Task> | undefined> => {
    if (message.kind === "batch") return renderer?.renderBatch(message);
    if (message.kind === "single") return renderer?.renderSingle(message);
    if (message.kind === "question") return renderer?.answer(message.question);
    renderer = await start(message);
    return undefined;
  };

  process.on("message", (message: StartMessage | Task) => {
    handle(message).then(
      (result) => send({ kind: "done", result }),
      (error: Error) => send({ kind: "failed", message: error.message }),
    );
  });
  // These reach a whole process group. The parent decides when its renders stop.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
  process.on("disconnect", () => {
    renderer?.close();
    process.exit();
  });
}

function send(message: ChildMessage): void {
  process.send?.(message, undefined, undefined, () => {});
}

async function start({ configPath, configSources, identity, redisUrl }: StartMessage): Promise<Renderer> {
  const setup = loadSetup(configPath, configSources);
  if (setup.identity !== identity)
    throw new Error("another version of pillarline is on disk: restart this process");
  let aliveAt = 0;
  return new Renderer(await connect(redisUrl), setup.config, () => {
    if (performance.now() - aliveAt < ALIVE_EVERY_MS) return;
    aliveAt = performance.now();
    send({ kind: "alive" });
  });
}
