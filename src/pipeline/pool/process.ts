import { type ChildProcess, fork } from "node:child_process";
import type { Duplex } from "node:stream";

/** On top of a minion's own time limit. A process that is silent for longer is taken to be frozen. */
const SILENCE_ALLOWANCE_MS = 15_000;
/** For the try after that, in case the cause was a machine under load or a large tree. */
const PATIENT_ALLOWANCE_MS = 120_000;

/** Where a child finds the socket of `Program.serveSocket`. */
export const SOCKET_DESCRIPTOR = 4;

/** What a pool's processes run. The program calls `serveParent`. */
export interface Program {
  readonly entry: URL;
  /** Its first message. A command line would show passwords to other users. */
  readonly start: object;
  /** The longest that one step of a task may take. */
  readonly stepSeconds: number;
  /** Takes the parent's end of a socket to each child, for questions that cannot wait for its event loop. */
  readonly serveSocket?: (socket: Duplex) => void;
}

export type ChildMessage =
  | { readonly kind: "alive" }
  | { readonly kind: "done"; readonly result: unknown }
  | { readonly kind: "failed"; readonly message: string };

/** The process ended during a task, which may be the task's doing. */
export class Crash extends Error {
  constructor(
    how: string,
    /** How long the task had run. */
    readonly seconds: number,
    /** It was ended because it gave no sign of life. */
    readonly wasSilent: boolean,
  ) {
    super(how);
  }
}

const shuttingDown = () => new Error("the renderer is shutting down");

/** A child that takes one task at a time, and is started again when it has ended. */
export class PooledProcess {
  private child: ChildProcess | undefined;
  private started: Promise<ChildProcess> | undefined;
  private isBusy = false;
  private isClosed = false;

  constructor(private readonly program: Program) {}

  start(): Promise<ChildProcess> {
    return (this.started ??= this.launch());
  }

  async run(task: object): Promise<unknown> {
    const attempt = async (allowanceMs: number) => {
      if (this.isClosed) throw shuttingDown();
      return this.exchange(await this.start(), task, allowanceMs);
    };
    return attempt(SILENCE_ALLOWANCE_MS).catch((error: unknown) => {
      if (!(error instanceof Crash && error.wasSilent)) throw error;
      return attempt(PATIENT_ALLOWANCE_MS);
    });
  }

  /** Its task fails with a `Crash`. */
  interrupt(): void {
    this.child?.kill("SIGKILL");
    this.child = this.started = undefined;
  }

  close(): void {
    this.isClosed = true;
    // One that is compiling would not notice until its task is done. Its Python and gpg end with it.
    if (this.isBusy) this.child?.kill("SIGKILL");
    else if (this.child?.connected) this.child.disconnect();
  }

  private async launch(): Promise<ChildProcess> {
    const { entry, serveSocket } = this.program;
    const child = fork(entry, {
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "inherit", "ipc", serveSocket ? "pipe" : "ignore"],
    });
    // A child that could not be started may have none.
    const socket = child.stdio?.[SOCKET_DESCRIPTOR];
    if (socket) serveSocket?.(socket as Duplex);
    this.child = child;
    const forget = () => {
      if (this.child === child) this.child = this.started = undefined;
    };
    child.on("exit", forget).on("error", forget);
    try {
      await this.exchange(child, this.program.start, PATIENT_ALLOWANCE_MS);
      return child;
    } catch (error) {
      forget();
      child.kill("SIGKILL");
      throw new Error(`a render process could not start: ${(error as Error).message}`);
    }
  }

  private async exchange(child: ChildProcess, message: object, allowanceMs: number): Promise<unknown> {
    const started = performance.now();
    let wasSilent = false;
    const giveUp = () => {
      wasSilent = true;
      child.kill("SIGKILL");
    };
    const watchdog = setTimeout(giveUp, Math.min(this.program.stepSeconds * 1000 + allowanceMs, 2 ** 31 - 1));
    let stopListening = () => {};
    this.isBusy = true;
    try {
      return await new Promise((resolve, reject) => {
        const onMessage = (reply: ChildMessage) => {
          if (reply.kind === "alive") watchdog.refresh();
          else if (reply.kind === "done") resolve(reply.result);
          else reject(new Error(reply.message));
        };
        const onExit = (code: number | null, signal: string | null) => {
          const seconds = (performance.now() - started) / 1000;
          reject(
            this.isClosed ? shuttingDown() : new Crash(signal ?? `exit status ${code}`, seconds, wasSilent),
          );
        };
        child.on("message", onMessage).on("exit", onExit).on("error", reject);
        stopListening = () => child.off("message", onMessage).off("exit", onExit).off("error", reject);
        // A send fails only when the child has gone, which `onExit` reports.
        child.send(message, () => {});
      });
    } finally {
      this.isBusy = false;
      clearTimeout(watchdog);
      stopListening();
    }
  }
}
