/** Writes to stdout. Once it resolves, the bytes may be changed. A failure is for stdout's error handler. */
export function write(text: string | Uint8Array): Promise<void> {
  return new Promise((resolve) => process.stdout.write(text, () => resolve()));
}
