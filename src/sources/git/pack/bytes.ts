// Bytes that can be read at any place, without all of them being in memory.
import { randomUUID } from "node:crypto";
import { closeSync, fstatSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export interface Bytes {
  readonly length: number;
  /** Shorter than asked if it passes the end. */
  slice(start: number, end: number): Buffer;
  close(): void;
}

export type Take = (chunk: Buffer) => void;

/** More than this is never read, unpacked or held in one piece. */
export const PIECE_BYTES = 2 ** 20;
const WINDOW_BYTES = 2 ** 16;

export class FileBytes implements Bytes {
  readonly length: number;
  private window = Buffer.alloc(0);
  private windowStart = 0;

  constructor(private readonly descriptor: number) {
    this.length = fstatSync(descriptor).size;
  }

  slice(start: number, end: number): Buffer {
    if (start < this.windowStart || Math.min(end, this.length) > this.windowStart + this.window.length) {
      const window = Buffer.allocUnsafe(Math.max(end - start, WINDOW_BYTES));
      this.window = window.subarray(0, readSync(this.descriptor, window, 0, window.length, start));
      this.windowStart = start;
    }
    return this.window.subarray(start - this.windowStart, end - this.windowStart);
  }

  close(): void {
    closeSync(this.descriptor);
  }
}

export function* piecesOf(bytes: Bytes, start: number, end: number): Generator<Buffer> {
  for (let at = start; at < end; at += PIECE_BYTES) yield bytes.slice(at, Math.min(at + PIECE_BYTES, end));
}

/** Keeps the `size` bytes that `produce` gives: in memory if they are few, or else in a nameless file in `scratch`. */
export async function collect(
  size: number,
  scratch: string,
  produce: (take: Take) => Promise<unknown>,
): Promise<Bytes> {
  if (size <= PIECE_BYTES) {
    const whole = await concatenate(produce);
    return { length: whole.length, slice: (start, end) => whole.subarray(start, end), close() {} };
  }
  const path = join(scratch, randomUUID());
  const descriptor = openSync(path, "w+");
  try {
    unlinkSync(path);
    await produce((chunk) => writeFileSync(descriptor, chunk));
    return new FileBytes(descriptor);
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
}

export async function concatenate(produce: (take: Take) => Promise<unknown>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  await produce((chunk) => chunks.push(chunk));
  return Buffer.concat(chunks);
}
