/** A remote could not be fetched, or a folder changed while it was read. Trying again may work. */
export class SourceError extends Error {}
