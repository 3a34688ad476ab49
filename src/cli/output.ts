import { once } from "node:events";

/** Writes to stdout, waiting while its reader is behind. */
export async function write(text: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}
