import { PyError, RenderError } from "../../values/errors.js";
import { decodeValue, encodeExactly } from "../../values/json/codec.js";
import { meter } from "../../values/meter.js";
import type { Value } from "../../values/value.js";
import type { Bridges, PythonChannel } from "../bridges.js";
import type { Compilation } from "../compilation.js";
import type { ReadLog } from "../read-log.js";
import { type CodeFile, requireTrust, shownPath } from "./code-folders.js";
import { endedError, type PythonFailure, startError, timeoutError, withFrames } from "./failure.js";

/** A `CodeFile`, as the child knows it. */
export interface FileHandle {
  readonly id: string;
  readonly path: string;
  /** What `__file__` is: the real path where there is one, so that code finds data files beside it. */
  readonly location: string;
}

/** One line in either direction. Data goes in `value` and `changed`, through the lossless codec. */
export interface Message {
  readonly do?: "load" | "call" | "ext_pillar" | "render" | "salt_has";
  readonly ask?: "item" | "items" | "find" | "names" | "native" | "source" | "import";
  readonly name?: string;
  readonly where?: string;
  readonly file?: FileHandle | undefined;
  readonly value?: string | undefined;
  /** The arguments, if the call changed them. */
  readonly changed?: string | undefined;
  readonly failure?: PythonFailure;
}

/** Answers what the child asks in the middle of a request. It may make requests of its own. */
export type Answerer = (question: Message) => Message;

/** Stands in Python as a `KeyError`, which code may catch. If none does, `error` is reported. */
export class MissingKey extends PyError {
  constructor(readonly error: RenderError) {
    super("KeyError", error.message);
  }
}

const NO_RENDER = {};
let lastConversationId = 0;
/** The channels in the middle of a request. A compile that was cut off by force leaves its entry here. */
const busy = new WeakSet<PythonChannel>();

/**
 * One minion's use of Python. As on a master, module globals and `__context__` last this long.
 * Making one costs nothing.
 */
export class PythonConversation {
  private readonly id = ++lastConversationId;
  private readonly files = new Map<string, CodeFile>();
  private readonly handedOver: RenderError[] = [];
  private depth = 0;
  private hasConnected = false;
  private millisecondsUsed = 0;
  private firstRender: object | undefined;
  /** An error that no `except` may hide, since the pillar would then quietly differ from Salt's. */
  private fatal: RenderError | undefined;

  constructor(
    private readonly bridges: Bridges,
    private readonly compilation: Compilation,
  ) {}

  /** The only way for a file to reach the child. */
  handleOf(file: CodeFile): FileHandle {
    requireTrust(file);
    this.bridges.vetCode?.(shownPath(file), file);
    const { tree } = file.folder;
    const id = `${tree.key}/${file.path}`;
    const path = shownPath(file);
    this.files.set(id, file);
    return { id, path, location: tree.kind === "folder" ? `${tree.path}/${file.path}` : path };
  }

  fileOf(handle: FileHandle | undefined): CodeFile {
    return this.files.get(handle?.id ?? "") as CodeFile;
  }

  /** Sends a request and answers the child's questions until it is done. `what` names it in errors. */
  request(what: string, request: Message, answer: Answerer): Message {
    if (request.file === undefined) this.bridges.vetCode?.(what);
    const { reads } = this;
    if (reads.calls.needed !== undefined) {
      reads.notePersonalRead();
      throw new RenderError("not-answered", `${what} waits for the master's answer to an earlier call`);
    }
    // Python keeps what it has loaded, so only the first render that uses it logs all that it depends on.
    this.firstRender ??= reads.probes ?? NO_RENDER;
    if (this.firstRender !== reads.probes) {
      reads.notePersonalRead();
      if (this.firstRender !== NO_RENDER) reads.hasCarriedPython = true;
    }
    try {
      return this.converse(what, request, answer);
    } catch (error) {
      if (!(error instanceof RenderError && error.code === "not-answered")) reads.noteOutsideFault();
      throw error;
    }
  }

  get reads(): ReadLog {
    return this.compilation.reads;
  }

  hasSalt(): boolean {
    return this.bridges.hasSalt();
  }

  private converse(what: string, request: Message, answer: Answerer): Message {
    meter.checkDepth(this.depth);
    const channel = this.bridges.python;
    if (this.depth === 0) this.connect(what, channel);
    this.depth++;
    let finished = false;
    try {
      let message = this.exchange(what, { ...request, conversation: this.id });
      while (message.ask !== undefined) message = this.exchange(what, this.reply(message, answer));
      finished = true;
      if (message.failure !== undefined) throw this.errorFor(what, message.failure);
      if (this.fatal !== undefined) throw this.fatal;
      return message;
    } finally {
      // A child that is still waiting for an answer would take the next minion's request for part of this.
      if (!finished) meter.offTheClock(() => channel.stop());
      if (--this.depth === 0) busy.delete(channel);
    }
  }

  private connect(what: string, channel: PythonChannel): void {
    if (this.millisecondsLeft <= 0) {
      this.compilation.hitLimit = true;
      throw timeoutError(what);
    }
    if (busy.has(channel)) channel.stop();
    if (!this.hasConnected) meter.offTheClock(() => channel.forgetIfGone());
    this.hasConnected = true;
    const ended = meter.offTheClock(() => channel.start());
    if (ended !== undefined) {
      this.compilation.hitLimit ||= ended.timedOut;
      throw startError(what, ended);
    }
    busy.add(channel);
    this.fatal = undefined;
  }

  private get millisecondsLeft(): number {
    return meter.limits.python_seconds * 1000 - this.millisecondsUsed;
  }

  private exchange(what: string, message: object): Message {
    const sent = JSON.stringify(message);
    const started = performance.now();
    const line = meter.offTheClock(() => this.bridges.python.exchange(sent, this.millisecondsLeft));
    this.millisecondsUsed += performance.now() - started;
    if (typeof line === "string") return JSON.parse(line) as Message;
    this.compilation.hitLimit ||= line.timedOut;
    this.fatal ??= endedError(what, line, new Set([...this.files.values()].map(shownPath)));
    throw this.fatal;
  }

  private reply(question: Message, answer: Answerer): object {
    try {
      return answer(question);
    } catch (error) {
      if (!(error instanceof RenderError)) throw error;
      if (!(error instanceof PyError)) this.fatal ??= error;
      const type = error instanceof PyError ? error.type : null;
      return { error: { number: this.handedOver.push(error) - 1, type, message: error.message } };
    }
  }

  private errorFor(what: string, { summary, traceback, frames, cause }: PythonFailure): RenderError {
    const handedOver = cause === null ? undefined : this.handedOver[cause];
    const reason = handedOver === undefined ? "" : `: ${handedOver.message}`;
    const error =
      this.fatal ??
      (handedOver instanceof MissingKey
        ? handedOver.error
        : new RenderError("python-failed", `${what} ${summary}${reason}`));
    return withFrames(error, frames, traceback);
  }
}

export function carrying(value: Value | undefined): Message {
  return value === undefined ? {} : { value: encodeExactly(value) };
}

export function valueOf({ value }: Message): Value {
  if (value === undefined) return null;
  meter.checkText(value.length);
  return decodeValue(value);
}
