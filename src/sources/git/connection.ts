import { readFile } from "node:fs/promises";
import { reasonOf } from "../../config/user-file.js";

/** One conversation with a remote: its refs and then, at most once, a pack. */
export interface Connection {
  readonly advertisement: Buffer;
  request(body: Buffer): AsyncIterable<Uint8Array>;
}

export interface ConnectOptions {
  /** Aborts on a time-out, and also once the conversation is over. It must release everything. */
  readonly signal: AbortSignal;
  /** Called whenever the remote sends anything. */
  readonly onData: () => void;
  readonly caFile: string | undefined;
  readonly knownHosts: string | undefined;
}

/** So that a server cannot fill the disk. */
const MOST_BYTES = 2 ** 31 - 1;

/** A caller that leaves early leaves the stream open, for the next to go on with. */
export async function* chunksOf(
  stream: AsyncIterator<Uint8Array>,
  options: ConnectOptions,
): AsyncGenerator<Uint8Array> {
  let size = 0;
  for (let next = await stream.next(); !next.done; next = await stream.next()) {
    options.onData();
    size += next.value.length;
    if (size > MOST_BYTES) throw new Error("the repository is over 2 GiB");
    yield next.value;
  }
}

/** Reads until the chunks end or, if given, until `isWhole` is content. */
export async function receive(
  arriving: AsyncIterable<Uint8Array>,
  isWhole?: (received: Buffer) => boolean,
): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of arriving) {
    chunks.push(chunk);
    if (isWhole?.(Buffer.concat(chunks))) break;
  }
  return Buffer.concat(chunks);
}

export function readSettingFile(path: string, what: string): Promise<Buffer> {
  return readFile(path).catch((error: unknown) => {
    throw new Error(`cannot read the ${what} in ${path}: ${reasonOf(error)}`);
  });
}
