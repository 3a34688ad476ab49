// Git's upload-pack conversation, version 0. isomorphic-git's own `fetch` is not used: it makes a path of
// each branch name, moves refs before the pack is stored, and stores the pack unchecked.
import { createHash } from "node:crypto";
import { damaged } from "./pack/entries.js";

export interface Advertisement {
  /** Full ref name, or `HEAD`, to object id. */
  readonly refs: ReadonlyMap<string, string>;
  readonly capabilities: readonly string[];
}

export const FLUSH = "0000";
/** As `git fetch --unshallow` asks for it. */
export const INFINITE_DEPTH = 2 ** 31 - 1;
const WANTED_CAPABILITIES = ["multi_ack_detailed", "side-band-64k", "ofs-delta", "shallow", "no-progress"];
const PACK_BAND = 1;
const ERROR_BAND = 3;
const CHECKSUM_BYTES = 20;

export function packet(text: string): string {
  return (Buffer.byteLength(text) + 4).toString(16).padStart(4, "0") + text;
}

/** Whether a server that speaks over a stream has finished listing its refs. */
export function endsWithFlush(bytes: Buffer): boolean {
  if (bytes.toString("latin1", bytes.length - 4) !== FLUSH) return false;
  return [...packetsIn(bytes)].includes(null);
}

export function parseAdvertisement(bytes: Buffer): Advertisement {
  const packets = [...packetsIn(bytes)];
  // A list cut short must not pass for one whose branches were deleted.
  const isOnlyHeading = packets.length === 2 && packets[0]?.toString().startsWith("# service=");
  if (packets.at(-1) !== null || isOnlyHeading) throw new Error("the list of refs was cut short");

  const refs = new Map<string, string>();
  let capabilities: string[] = [];
  for (const payload of packets) {
    const [line = "", offered] = payload?.toString().replace(/\n$/, "").split("\0") ?? [];
    if (offered !== undefined) capabilities = offered.split(" ");
    const [, id, name] = /^([0-9a-f]{40}) (HEAD|refs\/[^^]+)$/.exec(line) ?? [];
    if (id !== undefined && name !== undefined) refs.set(name, id);
  }
  if (capabilities.includes("object-format=sha256"))
    throw new Error("SHA-256 repositories are not supported");
  return { refs, capabilities };
}

export interface PackRequest {
  readonly wants: readonly string[];
  readonly haves: readonly string[];
  /** The commits whose parents the server must not take us to have. */
  readonly shallow: readonly string[];
  /** How many commits to send from each of `wants`. Without it, all down to those that we have. */
  readonly depth: number | undefined;
}

export function printRequest(
  { wants, haves, shallow, depth }: PackRequest,
  offered: readonly string[],
): Buffer {
  if (!offered.includes("side-band-64k")) throw new Error("the server lacks git's side-band-64k capability");
  const capabilities = WANTED_CAPABILITIES.filter((name) => offered.includes(name)).join(" ");
  const wanted = [
    ...wants.map((id, index) => (index === 0 ? `want ${id} ${capabilities}` : `want ${id}`)),
    ...shallow.map((id) => `shallow ${id}`),
    ...(depth === undefined ? [] : [`deepen ${depth}`]),
  ];
  const had = [...haves.map((id) => `have ${id}`), "done"];
  return Buffer.from(
    [wanted, had].map((lines) => lines.map((line) => packet(`${line}\n`)).join("")).join(FLUSH),
  );
}

/** The pack in a server's answer, as it arrives. At its end it is checked against its own checksum. */
export async function* packIn(answer: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  const hash = createHash("sha1");
  let [unread, unhashed] = [Buffer.alloc(0), Buffer.alloc(0)];
  for await (const chunk of answer) {
    unread = Buffer.concat([unread, chunk]);
    const parts: Buffer[] = [];
    for (const payload of packetsIn(unread)) {
      unread = unread.subarray(4 + (payload?.length ?? 0));
      if (payload?.[0] === ERROR_BAND) throw new Error(`the server said: ${payload.toString("utf8", 1)}`);
      if (payload?.[0] === PACK_BAND) parts.push(payload.subarray(1));
    }
    const arrived = Buffer.concat([unhashed, ...parts]);
    hash.update(arrived.subarray(0, -CHECKSUM_BYTES));
    if (arrived.length > unhashed.length) yield arrived.subarray(unhashed.length);
    unhashed = arrived.subarray(-CHECKSUM_BYTES);
  }
  if (!hash.digest().equals(unhashed)) throw damaged();
}

/** Each whole packet's payload, and `null` for a flush. */
function* packetsIn(bytes: Buffer): Generator<Buffer | null> {
  for (let at = 0; at + 4 <= bytes.length; ) {
    const header = bytes.toString("latin1", at, at + 4);
    if (!/^[0-9a-f]{4}$/i.test(header)) throw new Error("the answer is not in git's protocol");
    const length = Number.parseInt(header, 16);
    if (at + length > bytes.length) return;
    const payload = length < 4 ? null : bytes.subarray(at + 4, at + length);
    if (payload?.toString("latin1", 0, 4) === "ERR ")
      throw new Error(`the server said: ${payload.toString("utf8", 4)}`);
    yield payload;
    at += Math.max(length, 4);
  }
}
