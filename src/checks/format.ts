// The fields of a check. deploy/editor/checks.schema.json is made from this.
import { z } from "zod";

const text = z.string().min(1);

export const checkFields = z.strictObject({
  name: text.describe("What must be so, in a few words. Reports show it."),
  level: z
    .enum(["error", "warning"])
    .default("error")
    .describe("An error holds a release. A warning never does."),
  target: text
    .optional()
    .describe("A compound target: the minions that the check is for. Everyone if absent."),
  schema: z
    .union([z.boolean(), z.record(z.string(), z.unknown())])
    .optional()
    .describe("JSON Schema 2020-12. A $ref may name a file in the folder of checks."),
  key: text.optional().describe("Where the schema applies, such as nginx:tls. The whole pillar if absent."),
  assert: text.optional().describe("A Jinja expression over pillar and grains that must be true."),
  unique: text.optional().describe("A key, such as net:address, whose value no two minions may share."),
  file: text.optional().describe("A glob of files that only some minions may read."),
  only: text.optional().describe("A compound target: the minions that may read those files."),
});

export type CheckFields = z.output<typeof checkFields>;

export const KINDS = ["schema", "assert", "unique", "only"] as const;
/** Each field of these needs the one after it. */
export const NEEDS = [
  ["key", "schema"],
  ["file", "only"],
  ["only", "file"],
] as const;

export function editorSchema(): object {
  const { $schema, ...check } = z.toJSONSchema(checkFields, { io: "input" });
  const oneOf = KINDS.map((kind) => ({ required: [kind] }));
  const dependentRequired = Object.fromEntries(NEEDS.map(([field, needed]) => [field, [needed]]));
  return {
    $schema,
    title: "pillarline checks",
    type: "array",
    items: { ...check, oneOf, dependentRequired },
  };
}
