import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";

/** Kills the daemon's whole process group once its stdin closes, which it also does if the tests are killed. */
const TIED_TO_TESTS = 'exec 3<&0; (trap "" TERM; read -r _ <&3; kill -9 0) & exec "$@" 3<&- </dev/null';
const GRACE_MS = 60_000;

/** A Salt daemon. They fork, and can hang on SIGTERM, so one signal to one process is not enough. */
export class Daemon {
  log = "";
  private readonly child: ChildProcess;
  private readonly closed: Promise<unknown>;

  constructor(program: string, args: string[], options: { cwd: string; env: NodeJS.ProcessEnv }) {
    this.child = spawn("sh", ["-c", TIED_TO_TESTS, "sh", program, ...args], {
      cwd: options.cwd,
      env: { ...process.env, ...options.env },
      detached: true,
      stdio: ["pipe", "ignore", "pipe"],
    });
    this.child.stderr?.setEncoding("utf8").on("data", (text) => (this.log += text));
    this.closed = once(this.child, "close");
  }

  async kill(): Promise<void> {
    this.child.stdin?.destroy();
    await this.closed;
  }

  /** Gives it time to release its locks first. */
  async stop(): Promise<void> {
    this.child.kill();
    const deadline = setTimeout(() => void this.kill(), GRACE_MS);
    await this.closed;
    clearTimeout(deadline);
  }
}
