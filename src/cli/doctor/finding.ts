import { UsageError } from "../../values/usage-error.js";

/** What one check saw. Whatever is wrong comes with a way to mend it. */
export type Finding =
  | { readonly status: "ok" | "skipped"; readonly message: string; readonly fix?: never }
  | { readonly status: "warning" | "failed"; readonly message: string; readonly fix: string };

export const ok = (message: string): Finding => ({ status: "ok", message });
export const skipped = (message: string): Finding => ({ status: "skipped", message });
export const warning = (message: string, fix: string): Finding => ({ status: "warning", message, fix });
export const failed = (message: string, fix: string): Finding => ({ status: "failed", message, fix });

/** What would have stopped another command, as a finding. */
export function refused(error: unknown, fix: string): Finding {
  if (!(error instanceof UsageError)) throw error;
  return failed(error.message, fix);
}
