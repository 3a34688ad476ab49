import { z } from "zod";

export const getOptions = z.strictObject({
  pillarenv: z.string().optional(),
  saltenv: z.string().optional(),
  exact: z.boolean().optional(),
});

/** JavaScript callers have no type checker, and a misspelt `pillarenv` would give another environment's data. */
export function checkArgument(call: string, schema: z.ZodType, argument: unknown): void {
  const [issue] = schema.safeParse(argument).error?.issues ?? [];
  if (issue) throw new TypeError([call, ...issue.path, issue.message].join(": "));
}
