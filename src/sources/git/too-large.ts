/** The object was left out when it was fetched, and would be again. */
export class ObjectTooLarge extends Error {
  constructor(id: string, size: number) {
    super(`the object ${id} has ${size} bytes, which is too many to unpack (pillarline.limits.file_bytes)`);
  }
}

/** For a `catch`. */
export function undefinedIfTooLarge(error: unknown): undefined {
  if (!(error instanceof ObjectTooLarge)) throw error;
  return undefined;
}
