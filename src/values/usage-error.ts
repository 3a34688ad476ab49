/** The command cannot run: a bad config, inventory or flag. It exits 2 with this message and no stack. */
export class UsageError extends Error {}
