// The helper thread: it owns the Python child, and wakes the compiling thread for each event.
// Plain JavaScript, since a thread loads this file by its path, whether or not the project is built.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { workerData } from "node:worker_threads";

const STDERR_KEPT = 16_384;
const LAST_OUTPUT_MILLISECONDS = 200;
const STOP_MILLISECONDS = 2000;

const { program, args, cwd, env, port, eventCount } = workerData;

// Its standard input carries nothing. When it closes, however this process ends, the child ends too.
const child = spawn(program, args, { cwd, env, stdio: ["pipe", "ignore", "pipe", "pipe"], detached: true });
const channel = child.stdio[3];
let stderr = "";

function report(event) {
  port.postMessage(event);
  Atomics.add(eventCount, 0, 1);
  Atomics.notify(eventCount, 0);
}

function finish(how) {
  report({ how, stderr });
  // In a thread, this ends only the thread.
  process.exit();
}

child.on("error", (error) => finish(`could not be run (${error.code})`));
child.on("exit", (status, signal) => {
  const how = signal === null ? `exited with status ${status}` : `was ended by ${signal}`;
  child.on("close", () => finish(how));
  // A daemon that the code started may hold the pipes open for ever.
  setTimeout(finish, LAST_OUTPUT_MILLISECONDS, how);
});
child.stderr.setEncoding("utf8").on("data", (text) => {
  stderr = (stderr + text).slice(-STDERR_KEPT);
});

// A broken pipe means that the child has gone, which its exit reports.
child.stdin.on("error", () => {});
createInterface({ input: channel })
  .on("line", report)
  .on("error", () => {});

port.on("message", (line) => {
  if (line === null) {
    child.stdin.end();
    setTimeout(() => child.kill("SIGKILL"), STOP_MILLISECONDS);
  } else {
    stderr = "";
    channel.write(`${line}\n`);
  }
});
