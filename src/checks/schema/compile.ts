import { type AnySchema, MissingRefError, type ValidateFunction } from "ajv/dist/2020.js";
import { Dict } from "../../values/dict.js";
import type { Value } from "../../values/value.js";
import { toJson } from "./json.js";
import { DRAFT, faultOfSchema, newValidator } from "./validator.js";

/** A fault in a check's schema, or in `file` if it is in one that the schema refers to. */
export class SchemaFault extends Error {
  constructor(
    message: string,
    readonly path: readonly string[] = [],
    readonly file?: string,
  ) {
    super(message);
  }
}

/** Only a name: nothing is ever read by it. */
const FOLDER = "file:///_checks/";
const OF_SCHEMAS_BY_NAME = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
const OF_DATA = ["const", "enum", "default", "examples", "required", "dependentRequired"];
/** The specification knows none of these, so they must mean nothing. */
const OF_AJV = ["nullable", "$async", "id"];

/** @param load Gives the content of a file in the folder of checks, if there is one. */
export function compileSchema(schema: Value, load: (file: string) => Value | undefined): ValidateFunction {
  const ajv = newValidator();
  const add = (document: Value, address: string, file?: string) => {
    const declared = document instanceof Dict ? document.get("$schema") : undefined;
    if (declared !== undefined && declared !== DRAFT && declared !== `${DRAFT}#`)
      throw new SchemaFault(`$schema must be ${DRAFT}`, ["$schema"], file);
    const json = toJson(withoutAjvKeywords(document));
    const fault = faultOfSchema(json);
    if (fault) throw new SchemaFault(`${fault.path.at(-1) ?? "a schema"} ${fault.problem}`, fault.path, file);
    ajv.addSchema(json as AnySchema, address);
  };

  const added = new Set([FOLDER]);
  try {
    add(schema, FOLDER);
    for (;;) {
      try {
        return ajv.getSchema(FOLDER) as ValidateFunction;
      } catch (error) {
        if (!(error instanceof MissingRefError)) throw error;
        const { missingSchema: address, missingRef } = error;
        const shown = missingRef.replace(FOLDER, "");
        if (added.has(address) || ajv.refs[address])
          throw new SchemaFault(`the $ref "${shown}" points at nothing`);
        if (!address.startsWith(FOLDER))
          throw new SchemaFault("a $ref can name only a file in the folder of checks");
        const file = decodeURIComponent(address.slice(FOLDER.length));
        const document = load(file);
        if (document === undefined)
          throw new SchemaFault(`the $ref "${shown}" names no file in the folder of checks`);
        added.add(address);
        add(document, address, file);
      }
    }
  } catch (error) {
    // Ajv's own complaints, and those about a pattern, are plain errors.
    const isOfSchema = [Error, SyntaxError, URIError, RangeError].some(
      (kind) => (error as Error).constructor === kind,
    );
    throw isOfSchema ? new SchemaFault((error as Error).message.replaceAll(FOLDER, "")) : error;
  }
}

function withoutAjvKeywords(schema: Value): Value {
  if (Array.isArray(schema)) return schema.map(withoutAjvKeywords);
  if (!(schema instanceof Dict)) return schema;
  const cleaned = (keyword: string, value: Value): Value => {
    if (OF_DATA.includes(keyword)) return value;
    if (!OF_SCHEMAS_BY_NAME.includes(keyword) || !(value instanceof Dict)) return withoutAjvKeywords(value);
    return Dict.from(value.entries().map(([name, inner]) => [name, withoutAjvKeywords(inner)]));
  };
  const kept = schema.entries().filter(([keyword]) => !OF_AJV.includes(keyword as string));
  return Dict.from(kept.map(([keyword, value]) => [keyword, cleaned(keyword as string, value)]));
}
