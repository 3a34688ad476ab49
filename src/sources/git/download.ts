import { once } from "node:events";
import { open } from "node:fs/promises";
import type { GitAccess } from "../../config/git-address.js";
import { localNames } from "../../config/refspec.js";
import { reasonOf } from "../../config/user-file.js";
import type { Connection, ConnectOptions } from "./connection.js";
import { countIn, HEADER_BYTES } from "./pack/entries.js";
import { INFINITE_DEPTH, type PackRequest, packIn, parseAdvertisement, printRequest } from "./protocol.js";
import { connectOverSsh, connectToDaemon, connectToFolder } from "./stream-connection.js";

export interface TransportSettings extends Pick<ConnectOptions, "caFile" | "knownHosts"> {
  readonly timeoutSeconds: number;
  readonly deadlineSeconds: number;
}

/**
 * Which commits to get: that of each ref; those that lead from the clone's to each ref; all that the clone
 * lacks; or all, with no word of being shallow.
 */
export type Extent = "tips" | "new" | "history" | "whole";

export interface Need {
  readonly held: {
    readonly tips: readonly string[];
    readonly shallow: readonly string[];
    has(id: string): boolean;
  };
  readonly extent: Extent;
  /** Where a pack is to be written. */
  readonly packPath: () => Promise<string>;
}

export interface Download {
  /** The remote's refs that the refspecs select, under the remote's own names. */
  readonly refs: ReadonlyMap<string, string>;
  readonly hasPack: boolean;
}

const DEPTHS = { tips: 1, new: undefined, history: INFINITE_DEPTH };
/** A commit that starts from before a shallow clone would bring the whole history, and its push would wait for that. */
const MOST_NEW = { objects: 5000, bytes: 32 * 2 ** 20 };

/** Ends a conversation that another must follow. */
class AskInstead extends Error {
  constructor(readonly extent: Extent) {
    super();
  }
}

/** Lists a remote's refs, and gets a pack if they need one. */
export async function download(
  access: GitAccess,
  need: Need,
  settings: TransportSettings,
  signal: AbortSignal | undefined,
  began = performance.now(),
): Promise<Download> {
  signal?.throwIfAborted();
  const watch = watchConversation(settings, signal, began);
  let extent: Extent;
  try {
    const stopped = once(watch.signal, "abort").then(() => Promise.reject(watch.signal.reason));
    const talked = connect(access, { ...settings, ...watch }).then((connection) =>
      talk(connection, access, need),
    );
    return await Promise.race([stopped, talked]);
  } catch (error) {
    if (watch.signal.aborted) throw watch.signal.reason;
    if (!(error instanceof AskInstead)) throw error;
    extent = error.extent;
  } finally {
    watch.end();
  }
  return download(access, { ...need, extent }, settings, signal, began);
}

async function talk(connection: Connection, access: GitAccess, need: Need): Promise<Download> {
  const { refs: offered, capabilities } = parseAdvertisement(connection.advertisement);
  const refs = new Map([...offered].filter(([name]) => localNames(name, access.refspecs).length > 0));
  const tips = new Set(refs.values());
  const head = offered.get("HEAD");
  if (head !== undefined && tips.has(head)) refs.set("HEAD", head);

  const request = requestFor([...tips], need, capabilities.includes("shallow"));
  if (request.wants.length === 0) return { refs, hasPack: false };
  const isShallow = request.depth !== undefined || request.shallow.length > 0;
  const isBounded = isShallow && request.depth === undefined;
  const body = printRequest(request, capabilities);
  const file = await open(await need.packPath(), "w");
  let [header, size] = [Buffer.alloc(0), 0];
  try {
    for await (const piece of packIn(connection.request(body))) {
      if (size < HEADER_BYTES) header = Buffer.concat([header, piece]);
      size += piece.length;
      if (isBounded && size >= HEADER_BYTES && (countIn(header) > MOST_NEW.objects || size > MOST_NEW.bytes))
        throw new AskInstead("tips");
      await file.appendFile(piece);
    }
  } catch (error) {
    // Some servers offer it and then refuse. One that has served this clone before has more likely just failed.
    const mayBeRefusal = request.haves.length === 0 || /shallow|deepen/i.test(reasonOf(error));
    throw isShallow && size === 0 && mayBeRefusal ? new AskInstead("whole") : error;
  } finally {
    await file.close();
  }
  return { refs, hasPack: true };
}

function requestFor(tips: readonly string[], { held, extent }: Need, offersShallow: boolean): PackRequest {
  const wants = extent === "history" || extent === "whole" ? tips : tips.filter((id) => !held.has(id));
  if (offersShallow && extent !== "whole")
    return { wants, haves: held.tips, shallow: held.shallow, depth: DEPTHS[extent] };
  // The server would take each commit that we have to come with its whole history.
  return { wants, haves: held.shallow.length > 0 ? [] : held.tips, shallow: [], depth: undefined };
}

async function connect(access: GitAccess, options: ConnectOptions): Promise<Connection> {
  const { address } = access;
  if (address.kind === "local") return connectToFolder(address.path, options);
  if (address.kind === "http")
    return (await import("./http-connection.js")).connectOverHttp(address.url, access, options);
  return address.kind === "ssh"
    ? connectOverSsh(address, access, options)
    : connectToDaemon(address, options);
}

function watchConversation(
  settings: TransportSettings,
  outer: AbortSignal | undefined,
  began: number,
): Pick<ConnectOptions, "signal" | "onData"> & { end(): void } {
  const controller = new AbortController();
  const stop = (reason: string): void => controller.abort(new Error(reason));
  const cancel = (): void => stop("the fetch was cancelled");
  outer?.addEventListener("abort", cancel);

  let verdict: NodeJS.Immediate | undefined;
  // After a long task timers run before sockets are read, so data that is waiting gets one turn first.
  const silence = setTimeout(() => {
    verdict = setImmediate(
      stop,
      `no answer for ${settings.timeoutSeconds} s (pillarline.git.timeout_seconds)`,
    );
  }, settings.timeoutSeconds * 1000);
  const deadline = setTimeout(
    stop,
    Math.max(began + settings.deadlineSeconds * 1000 - performance.now(), 0),
    `not done after ${settings.deadlineSeconds} s (pillarline.git.deadline_seconds)`,
  );

  return {
    signal: controller.signal,
    onData() {
      if (controller.signal.aborted) return;
      clearImmediate(verdict);
      silence.refresh();
    },
    end() {
      clearTimeout(silence);
      clearTimeout(deadline);
      outer?.removeEventListener("abort", cancel);
      controller.abort();
    },
  };
}
