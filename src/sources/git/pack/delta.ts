// A delta is the sizes of its base and of its result, and then instructions to copy from the base or to insert.
import { giveWay } from "../give-way.js";
import { type Bytes, piecesOf, type Take } from "./bytes.js";
import { damaged, sizeBytes } from "./entries.js";

const COPY = 0x80;
const LONGEST_INSERT = 0x7f;
/** What a copy with a length of zero stands for. */
const DEFAULT_COPY = 0x10000;
const LONGEST_SIZES = 20;

export function sizesIn(delta: Bytes): { baseSize: number; size: number; end: number } {
  const head = delta.slice(0, LONGEST_SIZES);
  let end = 0;
  const read = (): number => {
    const byte = head[end++];
    if (byte === undefined) throw damaged();
    return byte < 128 ? byte : (byte & 0x7f) + 128 * read();
  };
  return { baseSize: read(), size: read(), end };
}

export async function applyDelta(delta: Bytes, base: Bytes, take: Take): Promise<void> {
  const { baseSize, size, end } = sizesIn(delta);
  if (baseSize !== base.length) throw damaged();
  let left = size;
  for (let at = end; at < delta.length; await giveWay()) {
    const instruction = delta.slice(at, at + 8);
    const code = instruction[0] as number;
    let used = 1;
    /** Each bit of `present` says whether that byte of the number is given. */
    const operand = (present: number): number =>
      present === 0 ? 0 : (present & 1 ? (instruction[used++] ?? 0) : 0) + 256 * operand(present >> 1);
    const [source, start, length] =
      code & COPY
        ? [base, operand(code & 15), operand((code >> 4) & 7) || DEFAULT_COPY]
        : [delta, at + 1, code];
    left -= length;
    if (length === 0 || left < 0 || start + length > source.length) throw damaged();
    for (const piece of piecesOf(source, start, start + length)) take(piece);
    at += code & COPY ? used : 1 + length;
  }
  if (left !== 0) throw damaged();
}

/**
 * Copies the start and the end that both have, which is all that one edit leaves. Gives undefined if that is
 * less than half. Neither may be as long as 16 MiB.
 */
export function makeDelta(base: Buffer, result: Buffer): Buffer | undefined {
  const most = Math.min(base.length, result.length);
  let [before, after] = [0, 0];
  while (before < most && base[before] === result[before]) before++;
  while (before + after < most && base[base.length - 1 - after] === result[result.length - 1 - after])
    after++;
  if (before + after < result.length / 2) return undefined;

  const parts: Buffer[] = [Buffer.from([...sizeBytes(base.length), ...sizeBytes(result.length)])];
  if (before > 0) parts.push(copy(0, before));
  const middle = result.subarray(before, result.length - after);
  for (let at = 0; at < middle.length; at += LONGEST_INSERT) {
    const inserted = middle.subarray(at, at + LONGEST_INSERT);
    parts.push(Buffer.of(inserted.length), inserted);
  }
  if (after > 0) parts.push(copy(base.length - after, after));
  return Buffer.concat(parts);
}

function copy(start: number, length: number): Buffer {
  const withEveryByte = Buffer.alloc(8, 0xff);
  withEveryByte.writeUInt32LE(start, 1);
  withEveryByte.writeUIntLE(length, 5, 3);
  return withEveryByte;
}
