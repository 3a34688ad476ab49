/** The built-in checks. docs/checks.md describes each. */
export const WARNING_NAMES = [
  "printed-none",
  "lost-digit",
  "unmatched-target",
  "unread-sls",
  "empty-block",
  "default-only",
  "secret-by-grain",
] as const;

export type WarningName = (typeof WARNING_NAMES)[number];
