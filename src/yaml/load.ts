import { meter } from "../values/meter.js";
import type { Value } from "../values/value.js";
import { Constructor, type LoadOptions } from "./construct.js";
import { parseDocument } from "./parse.js";
import { readSimpleYaml } from "./simple.js";

const CHARACTERS_PER_STEP = 32;

/**
 * Loads one document as Salt does; an empty one is `null`. Throws a `DataError` with an offset into
 * `text`, or a `LimitError`.
 */
export function loadYaml(text: string, options: LoadOptions = {}): Value {
  const simple = readSimpleYaml(text, options.kind ?? "plain", options.series, options);
  if (simple === undefined) return loadWith(new Constructor(options), text);
  chargeFor(text);
  return simple;
}

export function loadWith(builder: Constructor, text: string): Value {
  chargeFor(text);
  const root = parseDocument(text);
  return root ? builder.document(root) : null;
}

function chargeFor(text: string): void {
  meter.step(Math.ceil(text.length / CHARACTERS_PER_STEP));
}
